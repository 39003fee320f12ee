"""Putting output in place, whole or not at all. `-` stands for standard output."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from irtool import ir
from irtool.formats.format import Piece

# Text is encoded a slice at a time, so that a huge model is not held a second time as bytes.
_SLICE = 1 << 20

Inspector = Callable[[str | None], None]
"""Called with the path of the finished output before that is put in place, which it may prevent by raising.

For a stream it gets None, before anything is written.
"""


def write_pieces(path: str, pieces: Iterable[Piece], inspect: Inspector | None = None) -> None:
    """A file is replaced whole or not at all; a device or a pipe is written in place."""
    with _reporting(path):
        existing = os.stat(path) if path != "-" and os.path.exists(path) else None
        is_standard = path == "-" or (existing and os.path.samestat(existing, os.fstat(1)))
        is_stream = is_standard or (existing and not stat.S_ISREG(existing.st_mode))
        if inspect and is_stream:
            inspect(None)
        if is_standard:
            sys.stdout.flush()
            with open(1, "wb", closefd=False) as stream:
                _write(stream, pieces)
        elif is_stream:
            with open(path, "wb") as stream:
                _write(stream, pieces)
        else:
            _replace_file(os.path.realpath(path), pieces, existing, inspect)


def write_folder(
    path: str, fill: Callable[[str], None], outdated: Collection[str], inspect: Inspector | None = None
) -> None:
    """`fill` writes into an empty folder. An existing folder loses the `outdated` entries, and keeps its others.

    Old entries are removed in the order given, and new ones are added in reverse. So list first the entry that makes
    the folder a model.
    """
    from shutil import rmtree

    with _reporting(path):
        target = os.path.realpath(path)
        exists = os.path.isdir(target)
        scratch = _scratch_name(target if exists else os.path.dirname(target))
        new, old = os.path.join(scratch, "new"), os.path.join(scratch, "old")
        try:
            for folder in (scratch, new, old):
                os.mkdir(folder)
            fill(new)
            if inspect:
                inspect(new)
            if not exists:
                os.rename(new, target)
                return
            names = list(dict.fromkeys([*outdated, *os.listdir(new)]))
            _move_all([*((target, old, name) for name in names), *((new, target, name) for name in reversed(names))])
        finally:
            rmtree(scratch, ignore_errors=True)


def _move_all(moves: Iterable[tuple[str, str, str]]) -> None:
    """Each move has a folder, another and a name. If one fails or is interrupted, all are undone."""
    paths = [(os.path.join(source, name), os.path.join(target, name)) for source, target, name in moves]
    started: list[tuple[str, str]] = []
    try:
        for source, target in paths:
            if os.path.lexists(source):
                started.append((source, target))
                os.rename(source, target)
    except BaseException:
        for source, target in reversed(started):
            if not os.path.lexists(source):
                os.rename(target, source)
        raise


@contextmanager
def _reporting(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ir.Error(f"cannot write {'the output' if path == '-' else repr(path)}: {error.strerror}") from None


def _scratch_name(folder: str) -> str:
    return os.path.join(folder, f".irtool-{os.urandom(6).hex()}")


def _replace_file(
    path: str, pieces: Iterable[Piece], existing: os.stat_result | None, inspect: Inspector | None
) -> None:
    temporary = _scratch_name(os.path.dirname(path))
    try:
        with open(temporary, "xb") as stream:
            if existing:
                os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            _write(stream, pieces)
        if inspect:
            inspect(temporary)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


def _write(stream: BinaryIO, pieces: Iterable[Piece]) -> None:
    for piece in pieces:
        if isinstance(piece, str):
            for start in range(0, len(piece), _SLICE):
                stream.write(piece[start : start + _SLICE].encode("utf-8", "surrogateescape"))
        else:
            stream.write(piece)
