"""What a format is, and what its reader and its writer are given."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from irtool import ir

if TYPE_CHECKING:
    from irtool.syntax.printer import PrintOptions

Piece = str | bytes | memoryview
"""Part of a file that is being written. Text is stored as UTF-8."""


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
    """All of a file: the text of `source` for a text format, and otherwise `data`. A large file is mapped."""

    source: ir.Source
    data: bytes | memoryview = b""


class WriteOptions(NamedTuple):
    """`printing` is for MLIR text, and `target_version` for a StableHLO portable artifact."""

    printing: "PrintOptions | None" = None
    target_version: str | None = None


class Format(NamedTuple):
    """`recognises` is given the first bytes of a file. `suffixes` count only where no format recognises those.

    `read` gives the module, and the selection's outputs unless it has applied them itself. A format that is only
    named has no reader: `refusal` says what the file is, and what to do.

    `write` gives a file in pieces, and raises any error before the first. `write_folder` fills an empty folder.
    A format that `keeps_state` is written from a module that was read with its state.
    """

    recognises: Callable[[bytes], object]
    read: Callable[[Content, Selection], tuple[ir.Module, Sequence[str]]] | None = None
    suffixes: tuple[str, ...] = ()
    is_text: bool = False
    refusal: str = ""
    write: Callable[[ir.Module, WriteOptions], Iterable[Piece]] | None = None
    write_folder: Callable[[ir.Module, str], None] | None = None
    keeps_state: bool = False


class CannotWrite(ir.Error):
    """The model may be sound, but the format that was asked for cannot hold it. The diagnostic says why."""

    exit_status = 3


class UnknownOutput(ir.Error):
    """The file has no node or result of this `name`."""

    def __init__(self, file: str, name: str, hint: str) -> None:
        super().__init__([ir.Diagnostic("error", f"no node or output is named '{name}'{hint}", file)])
        self.name = name


class NotAModel(ir.Error):
    """The file has a model's suffix, and is plainly something else."""


def file_error(name: str, message: str) -> ir.Error:
    return ir.Error([ir.Diagnostic("error", message, name)])
