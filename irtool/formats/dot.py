"""Graphviz text, in one style for every drawing."""

from collections.abc import Iterable
from html import escape
from textwrap import wrap

from irtool.ir import printable

UNRESOLVED_COLOUR = "#c62828"
SYMBOLIC_COLOUR = "#1565c0"
NOTE_STYLE = 'shape=note, style=filled, fillcolor="#fff8e1"'

_MAX_LINE = 80
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " "})


def label(*lines: str) -> str:
    """A quoted label in which nothing is markup."""
    return '"' + "\\n".join(printable(_shortened(line)).translate(_ESCAPES) for line in lines if line) + '"'


def rich_label(title: str, *details: str, colour: str = "#555555") -> str:
    """A label with a bold first line and small further ones, in which nothing else is markup."""
    heading, *rest = [escape(printable(_shortened(line))).replace("\\", "\\\\") for line in (title, *details)]
    lines = [
        f"<B>{heading or ' '}</B>",
        *[f'<FONT POINT-SIZE="9" COLOR="{colour}">{line}</FONT>' for line in rest if line],
    ]
    rows = "".join(f"<TR><TD>{line}</TD></TR>" for line in lines)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{rows}</TABLE>>'


def _shortened(line: str) -> str:
    return line if len(line) <= _MAX_LINE else f"{line[: _MAX_LINE // 2]}…{line[-_MAX_LINE // 2 :]}"


def edge_style(status: str, unresolved: str = UNRESOLVED_COLOUR) -> str:
    """Unresolved edges differ in line as well as in colour, so that they show in print too."""
    if status in ("unknown", "unranked"):
        return f', color="{unresolved}", fontcolor="{unresolved}", style=dashed, penwidth=2'
    return f', fontcolor="{SYMBOLIC_COLOUR}"' if status == "symbolic" else ""


def legend(lines: Iterable[str], identifier: str = "legend") -> list[str]:
    """The statement for a note that stands by itself, if there is anything to say."""
    wrapped = [piece for line in lines for piece in wrap(line, _MAX_LINE, subsequent_indent="    ")]
    return [f"{identifier} [label={label(*wrapped)}, {NOTE_STYLE}, fontsize=9]"] if wrapped else []


def digraph(statements: Iterable[str]) -> str:
    defaults = [
        'graph [fontname="Helvetica"]',
        'node [shape=box, style=rounded, fontname="Helvetica", fontsize=11]',
        'edge [fontname="Helvetica", fontsize=10]',
    ]
    return "digraph G {\n" + "".join(f"  {statement}\n" for statement in [*defaults, *statements]) + "}\n"
