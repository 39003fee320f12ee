"""Where each node is: in the text of a `.pbtxt`, and in the program that built it."""

import re
from functools import reduce

from irtool import ir
from irtool.formats.graphdef.messages import Message
from irtool.syntax.strings import quote

NO_LOCATION = "unknown"

# The search is for a plain word first: one for all of these fields at once takes longer than parsing the weights.
_NAME = re.compile(r"""name\s*+:\s*+(["']([^"'\n]*+))""")
_OPENING = re.compile(r"\b(node|node_def|signature)\s*+:?\s*+[{<]\s*+\Z")
_LONGEST_OPENING = 80
_KEPT_FRAMES = 50


class Places:
    """The top-level graph counts as a function whose name is empty."""

    def __init__(self, source: ir.Source, debug_info: Message) -> None:
        self.source = source
        self._debug_info = debug_info
        self._has_traces = bool(debug_info.name_to_trace_id or debug_info.traces)
        self._positions: dict[tuple[str, str], int] = {}
        function = ""
        for match in _NAME.finditer(source.text):
            opening = _OPENING.search(source.text, max(match.start() - _LONGEST_OPENING, 0), match.start())
            if opening is None:
                continue
            field, name = opening[1], match[2]
            if field == "signature":
                function, name = name, ""
            self._positions.setdefault(("" if field == "node" else function, name), match.start(1))

    def position(self, function: str, node: str = "") -> int:
        return self._positions.get((function, node), -1)

    def location(self, function: str, node: str, op: str) -> str:
        """The location that TensorFlow gives a node: its op, its name, and its stack trace if the file has that."""
        place = quote(f"{node}@{function}" if function else node)
        if self._has_traces and (frames := self._frames(f"{node}@{function}") or self._frames(node)):
            frames[0] = f"{place}({frames[0]})"
            place = reduce(lambda caller, callee: f"callsite({callee} at {caller})", reversed(frames))
        return f"fused[{quote(f'{op}:')}, {place}]"

    def _frames(self, key: str) -> list[str]:
        """Innermost first, which is the order of TensorFlow's older format and the reverse of its newer one."""
        info = self._debug_info
        if key in info.name_to_trace_id:
            ids = info.traces_by_id[info.name_to_trace_id[key]].frame_id[-_KEPT_FRAMES:]
            frames = [info.frames_by_id[id] for id in reversed(ids)]
        else:
            frames = info.traces[key].file_line_cols[:_KEPT_FRAMES] if key in info.traces else []
        return [
            f"{quote(info.files[frame.file_index])}:{max(frame.line, 0)}:{max(frame.col, 0)}"
            for frame in frames
            if 0 <= frame.file_index < len(info.files)
        ]


def about_node(function: str, node: str, message: str) -> str:
    return f"node '{node}' in function '{function}': {message}" if function else f"node '{node}': {message}"
