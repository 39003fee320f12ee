"""How a graph spells the tensors that a node takes."""

import re

from irtool.formats.graphdef.messages import GraphError

CONTROL_PORT = -1

TensorId = tuple[str, int]
"""A node or an argument, and the position of one of its outputs, or `CONTROL_PORT`."""

_SUFFIX = re.compile(r"(?::([^:0-9][^:]*))?(?::([0-9]{1,18}))?")


def parse_reference(text: str) -> tuple[str, str, int | None]:
    """The node, the name of its output if one is given, and the position, which is None for the whole output.

    The forms are `^node`, `node`, `node:1`, and in functions `node:output` and `node:output:1`.
    """
    if text.startswith("^"):
        return text[1:], "", CONTROL_PORT
    node, colon, _ = text.partition(":")
    if not colon:
        return node, "", 0
    suffix = _SUFFIX.fullmatch(text, len(node))
    if suffix is None:
        raise GraphError(f"'{text}' is not a reference to a tensor")
    return node, suffix[1] or "", int(suffix[2]) if suffix[2] else None
