"""What a format is, and what its reader is given."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irtool import ir


class Selection(NamedTuple):
    """The part of a file to read. `outputs` name what is fetched, and `tags` pick one of a SavedModel's graphs.

    `with_state` adds the code that loads a model's variables and tables, and sets the module's `stored`.
    """

    outputs: Sequence[str] = ()
    tags: Sequence[str] | None = None
    with_state: bool = False

    @staticmethod
    def of(outputs: Sequence[str] | str, tags: Sequence[str] | str | None, with_state: bool = False) -> "Selection":
        """From what users give: one name, a list of them, or tags with commas between them."""
        if isinstance(tags, str):
            tags = tags.replace(",", " ").split()
        return Selection(list(dict.fromkeys([outputs] if isinstance(outputs, str) else outputs)), tags, with_state)


class Content(NamedTuple):
    """All of a file: the text of `source` for a text format, and otherwise `data`."""

    source: ir.Source
    data: bytes = b""


class Format(NamedTuple):
    """`recognises` is given the first bytes of a file. `suffixes` count only where no format recognises those.

    `read` gives the module, and the selection's outputs unless it has applied them itself. A format that is only
    named has no reader: `refusal` says what the file is, and what to do.
    """

    recognises: Callable[[bytes], object]
    read: Callable[[Content, Selection], tuple[ir.Module, Sequence[str]]] | None = None
    suffixes: tuple[str, ...] = ()
    is_text: bool = False
    refusal: str = ""


class UnknownOutput(ir.Error):
    """The file has no node or result of this `name`."""

    def __init__(self, file: str, name: str, hint: str) -> None:
        super().__init__([ir.Diagnostic("error", f"no node or output is named '{name}'{hint}", file)])
        self.name = name


class NotAModel(ir.Error):
    """The file has a model's suffix, and is plainly something else."""


def file_error(name: str, message: str) -> ir.Error:
    return ir.Error([ir.Diagnostic("error", message, name)])
