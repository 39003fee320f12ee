"""Importing the modules that register users' rules and passes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import RLock

from irtool import ir
from irtool.plugins.faults import FAILURES, LOADED, describe_crash

ENTRY_POINT_GROUP = "irtool.plugins"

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
        # Registering something calls this function again, from inside the plugin that is being loaded.
        if _has_loaded_installed or _is_loading_installed:
            return
        _is_loading_installed = True
        try:
            if any(ENTRY_POINT_GROUP.encode() in text for text in _entry_point_files()):
                from importlib.metadata import entry_points

                for entry_point in entry_points(group=ENTRY_POINT_GROUP):
                    _import(entry_point.module)
            # A failure skips this, so that later calls fail too instead of running without the plugin.
            _has_loaded_installed = True
        finally:
            _is_loading_installed = False


def _entry_point_files() -> Iterator[bytes]:
    """The installed packages' lists of entry points. Reading them takes 1 ms, where `importlib.metadata` takes 40."""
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
        LOADED.append(plugin)
    except FAILURES as error:
        raise ir.Error([describe_crash(f"cannot load '{plugin}'", error)]) from error
