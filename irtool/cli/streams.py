"""What the commands read and write. `-` stands for standard input or output."""

import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from irtool import ir
from irtool.formats import registry
from irtool.formats.mlir import TEXT

# Text is encoded a slice at a time, so that a huge model is not held a second time as bytes.
_SLICE = 1 << 20
_SHOWN_DIAGNOSTICS = 50


def read_input(path: str) -> registry.Input:
    return registry.open_standard_input() if path == "-" else registry.open_path(path)


def report(diagnostics: Iterable[ir.Diagnostic]) -> None:
    """One fault can repeat in every layer of a model, so only the first errors and warnings are shown."""
    counts: Counter[str] = Counter()
    for diagnostic in diagnostics:
        if diagnostic.severity in ("error", "warning"):
            counts[diagnostic.severity] += 1
        if counts[diagnostic.severity] <= _SHOWN_DIAGNOSTICS:
            print(_inert(str(diagnostic)), file=sys.stderr)
    for severity, count in counts.items():
        if count > _SHOWN_DIAGNOSTICS:
            print(f"note: only the first {_SHOWN_DIAGNOSTICS} of {count:,} {severity}s are shown", file=sys.stderr)


def write_output(path: str, *texts: str) -> None:
    """Write a report. IR and workflow commands go through `write_pieces`, which changes nothing."""
    write_pieces(path, [_inert("".join(texts))])


def _inert(text: str) -> str:
    """GitHub Actions obeys a line of a log that starts with `::`, and a model's own names can start a line."""
    return re.sub(r"(?m)^([^\S\n]*+)::", r"\1\\::", text) if "::" in text else text


def require_mlir_name(path: str) -> None:
    """Text under a name such as `model.pb` would pass for a graph, and might replace one."""
    if path != "-" and registry.format_by_suffix(path) not in (None, TEXT):
        raise ir.Error(f"cannot write '{path}': the output is MLIR text, so name it .mlir")


def write_pieces(path: str, texts: Iterable[str]) -> None:
    """A file is replaced whole or not at all; a device or a pipe is written in place."""
    try:
        existing = os.stat(path) if path != "-" and os.path.exists(path) else None
        if path == "-" or (existing and os.path.samestat(existing, os.fstat(1))):
            sys.stdout.flush()
            with open(1, "wb", closefd=False) as stream:
                _write(stream, texts)
        elif existing and not stat.S_ISREG(existing.st_mode):
            with open(path, "wb") as stream:
                _write(stream, texts)
        else:
            _replace(os.path.realpath(path), texts, existing)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ir.Error(f"cannot write {'the output' if path == '-' else repr(path)}: {error.strerror}") from None


def _replace(path: str, texts: Iterable[str], existing: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(path), f".irtool-{os.urandom(6).hex()}")
    try:
        with open(temporary, "xb") as stream:
            if existing:
                os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            _write(stream, texts)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


def _write(stream: BinaryIO, texts: Iterable[str]) -> None:
    for text in texts:
        for start in range(0, len(text), _SLICE):
            stream.write(text[start : start + _SLICE].encode("utf-8", "surrogateescape"))
