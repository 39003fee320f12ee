"""Graphviz text, in one style for every drawing."""

from collections.abc import Iterable
from textwrap import wrap

from irtool.ir import printable

UNRESOLVED_COLOUR = "#c62828"
SYMBOLIC_COLOUR = "#1565c0"
NOTE_STYLE = 'shape=note, style=filled, fillcolor="#fff8e1"'

_MAX_LINE = 80
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " "})


def label(*lines: str) -> str:
    """A quoted label in which nothing is markup."""
    cut = [line if len(line) <= _MAX_LINE else f"{line[: _MAX_LINE // 2]}…{line[-_MAX_LINE // 2 :]}" for line in lines]
    return '"' + "\\n".join(printable(line).translate(_ESCAPES) for line in cut if line) + '"'


def edge_style(status: str) -> str:
    """Unresolved edges differ in line as well as in colour, so that they show in print too."""
    if status in ("unknown", "unranked"):
        return f', color="{UNRESOLVED_COLOUR}", fontcolor="{UNRESOLVED_COLOUR}", style=dashed, penwidth=2'
    return f', fontcolor="{SYMBOLIC_COLOUR}"' if status == "symbolic" else ""


def legend(lines: Iterable[str]) -> list[str]:
    """The statement for a note that stands by itself, if there is anything to say."""
    wrapped = [piece for line in lines for piece in wrap(line, _MAX_LINE, subsequent_indent="    ")]
    return [f"legend [label={label(*wrapped)}, {NOTE_STYLE}]"] if wrapped else []


def digraph(statements: Iterable[str]) -> str:
    defaults = [
        'graph [fontname="Helvetica"]',
        'node [shape=box, style=rounded, fontname="Helvetica", fontsize=11]',
        'edge [fontname="Helvetica", fontsize=10]',
    ]
    return "digraph G {\n" + "".join(f"  {statement}\n" for statement in [*defaults, *statements]) + "}\n"
