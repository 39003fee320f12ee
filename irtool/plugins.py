"""Users' own code: importing the modules that register rules and passes, and saying where it failed."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import RLock

from irtool import ir
from irtool.ir.diagnostics import printable

ENTRY_POINT_GROUP = "irtool.plugins"

FAILURES = (Exception, SystemExit)
"""What to catch around users' code. A plugin that exits with 0 must not pass for a clean check."""

_OUR_PACKAGES = frozenset({"irtool", "google", "lark", "numpy", *sys.stdlib_module_names})
_SHOWN_FRAMES = 20
_loaded: list[str] = []
_lock = RLock()
_has_loaded_installed = _is_loading_installed = False


def load(plugin: str) -> None:
    """Import a Python file, or a module by its name, unless that has been done."""
    load_installed()
    # For a module, this is the current folder. It comes last, so that nothing installed is displaced.
    sys.path.append(os.path.abspath(os.path.dirname(plugin)))
    if not plugin.endswith(".py") and os.sep not in plugin:
        _import(plugin)
    elif not os.path.isfile(plugin):
        raise ir.Error(f"cannot load '{plugin}': no such file")
    else:
        _import_file(plugin)


def load_installed() -> None:
    """Import the modules that installed packages name as entry points, once."""
    global _has_loaded_installed, _is_loading_installed
    if _has_loaded_installed:
        return
    with _lock:
        if _has_loaded_installed or _is_loading_installed:  # A plugin that registers something comes here too.
            return
        _is_loading_installed = True
        try:
            if any(ENTRY_POINT_GROUP.encode() in text for text in _entry_point_files()):
                from importlib.metadata import entry_points

                for entry_point in entry_points(group=ENTRY_POINT_GROUP):
                    _import(entry_point.module)
            _has_loaded_installed = True  # Not after a failure: no later call may go on quietly without the plugin.
        finally:
            _is_loading_installed = False


def _entry_point_files() -> Iterator[bytes]:
    """Reading these takes a millisecond, while `importlib.metadata` takes forty to say that there is no plugin."""
    for folder in filter(os.path.isdir, (entry or os.curdir for entry in sys.path)):
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                        yield file.read()


def _import(name: str) -> None:
    with _loading(name):
        import_module(name)


def _import_file(path: str) -> None:
    from importlib.machinery import SourceFileLoader
    from types import ModuleType

    # Named after its path, so that a plugin called `types.py` displaces nothing.
    name = f"plugin:{os.path.realpath(path)}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        with _loading(path):
            SourceFileLoader(name, path).exec_module(module)


@contextmanager
def _loading(plugin: str) -> Iterator[None]:
    try:
        yield
        _loaded.append(plugin)
    except FAILURES as error:
        raise ir.Error([describe_crash(f"cannot load '{plugin}'", error)]) from error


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
    """A note for each plugin. One can break our code or end the process without leaving a frame of its own."""
    return tuple(ir.Diagnostic("note", f"the plugin '{plugin}' may be the cause") for plugin in dict.fromkeys(_loaded))
