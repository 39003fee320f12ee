"""Saying where users' code failed."""

import os
import sys
from collections.abc import Callable

from irtool import ir
from irtool.ir.diagnostics import printable

FAILURES = (Exception, SystemExit)
"""What to catch around users' code. A plugin that exits with 0 must not pass for a clean check."""

_OUR_PACKAGES = frozenset({"irtool", "google", "lark", "numpy", *sys.stdlib_module_names})
_SHOWN_FRAMES = 20
LOADED: list[str] = []


def describe_crash(context: str, error: BaseException) -> ir.Diagnostic:
    """An exception as a diagnostic at the innermost line of users' code, with a note for each frame of that code."""
    from linecache import getline
    from traceback import walk_tb

    notes = []
    for frame, line in walk_tb(error.__traceback__):
        package, file = frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename
        if package not in _OUR_PACKAGES and os.path.isfile(file):
            excerpt = printable(f"  {getline(file, line).strip():.200}")
            notes.append(ir.Diagnostic("note", f"in {frame.f_code.co_name}", file, line, 1, excerpt))
    crash = ir.Diagnostic("error", f"{context}: {type(error).__name__}: {error}", notes=tuple(notes[-_SHOWN_FRAMES:]))
    return crash._replace(file=notes[-1].file, line=notes[-1].line, column=1) if notes else crash


def fault_in(function: Callable[..., object], complaint: str) -> ir.Error:
    """An error that names a user's function, at the line that defines it."""
    code = getattr(function, "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
    name = getattr(function, "__name__", type(function).__name__)
    return ir.Error([ir.Diagnostic("error", f"'{name}' {complaint}", file, line, 1)])


def misbehaved(function: Callable[..., object], outcome: object, duty: str) -> ir.Error:
    return fault_in(function, f"returned {outcome!r:.60}, but it must {duty}")


def diagnostics_of(error: BaseException) -> list[ir.Diagnostic]:
    """What a command says of any exception that reaches it."""
    if isinstance(error, ir.Error):
        return error.diagnostics
    if isinstance(error, MemoryError):
        return [ir.Diagnostic("error", "out of memory")]
    crash = describe_crash("a plugin exited" if isinstance(error, SystemExit) else "a plugin crashed", error)
    if crash.file:
        return [crash]
    return [describe_crash("internal error", error)._replace(notes=suspects())]


def suspects() -> tuple[ir.Diagnostic, ...]:
    """A note for each loaded plugin, since one can break irtool or end the process without showing in a traceback."""
    return tuple(ir.Diagnostic("note", f"the plugin '{plugin}' may be the cause") for plugin in dict.fromkeys(LOADED))
