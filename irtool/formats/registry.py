"""Telling which format a file has, and reading it. Each family of formats is imported only if no earlier one fits."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from importlib import import_module
from io import BytesIO, TextIOWrapper
from typing import BinaryIO, NamedTuple

from irtool import ir
from irtool.formats.format import Content, Format, Selection, file_error
from irtool.formats.mlir import TEXT

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
LEAST_MAPPED = 32 << 20

# Each of these modules has a tuple `FORMATS`.
_FAMILIES = ("mlir", "unsupported", "jax_export", "graphdef")
_HEAD_BYTES = 1 << 16


class Input(NamedTuple):
    format: Format
    content: Content

    def read(self, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
        """The module, not yet verified, and the outputs that are still to be picked from it."""
        if self.format.read is None:
            raise file_error(self.content.source.name, self.format.refusal)
        return self.format.read(self.content, selection)


def text_input(source: ir.Source) -> Input:
    return Input(TEXT, Content(source))


def all_formats() -> Iterator[Format]:
    for family in _FAMILIES:
        yield from import_module(f"irtool.formats.{family}").FORMATS


def format_by_suffix(name: str) -> Format | None:
    return next((each for each in all_formats() if name.lower().endswith(each.suffixes)), None)


def saved_model_file(folder: str) -> str | None:
    return next((path for name in SAVED_MODEL_FILES if os.path.exists(path := os.path.join(folder, name))), None)


def open_path(path: str) -> Input:
    """Open a file, or the graph of the SavedModel in a folder."""
    file = saved_model_file(path) if os.path.isdir(path) else path
    if file is None:
        raise file_error(path, "the folder is not a SavedModel: it has no saved_model.pb or saved_model.pbtxt")
    return _open(file, file)


def open_standard_input() -> Input:
    return _open(0, "<stdin>")


def _open(file: str | int, name: str) -> Input:
    try:
        with open(file, "rb", closefd=isinstance(file, str)) as stream:
            return _input_of(stream if stream.seekable() else BytesIO(stream.read()), name)
    except OSError as error:
        raise file_error(name, f"cannot open input file: {error.strerror}") from None


def _input_of(stream: BinaryIO, name: str) -> Input:
    start = stream.tell()
    head = stream.read(_HEAD_BYTES).removeprefix(BOM_UTF8)
    stream.seek(start)
    format = next((each for each in all_formats() if each.recognises(head)), None) or format_by_suffix(name) or TEXT
    if format.is_text:
        with TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
            return Input(format, Content(ir.Source(name, text.read())))
    return Input(format, Content(ir.Source(name, ""), _bytes_of(stream) if format.read else b""))


def _bytes_of(stream: BinaryIO) -> bytes | memoryview:
    """A large file is mostly weights, which take no memory until something looks at them."""
    if isinstance(stream, BytesIO) or os.fstat(stream.fileno()).st_size < LEAST_MAPPED:
        return stream.read()
    import mmap

    return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))[stream.tell() :]
