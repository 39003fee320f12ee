"""Dialects and definitions by name. A built-in dialect is imported when its prefix is first seen."""

from functools import cache
from importlib import import_module
from typing import Final

from irtool import plugins
from irtool.opdefs.definition import OpDef
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.families import DIALECTS_PACKAGE, built_in_dialects

_MAX_REMEMBERED: Final = 8192
_plugin_dialects: Final[dict[str, Dialect]] = {}
# In compiled code, a look-up in a plain dictionary takes half the time of an `lru_cache`.
_definitions: Final[dict[str, OpDef]] = {}


def register_dialect(dialect: Dialect) -> Dialect:
    """Add a plugin's dialect. It displaces a built-in one of the same name."""
    plugins.load_installed()
    _plugin_dialects[dialect.name] = dialect
    _definitions.clear()
    return dialect


def find_dialect(name: str) -> Dialect | None:
    plugins.load_installed()
    if name in _plugin_dialects or name not in built_in_dialects():
        return _plugin_dialects.get(name)
    return _built_in_dialect(name)


@cache
def _built_in_dialect(name: str) -> Dialect:
    dialect: Dialect = import_module(f"{DIALECTS_PACKAGE}.{name}").DIALECT
    return dialect


def dialect_of(op: str) -> Dialect | None:
    return find_dialect(op.partition(".")[0])


def definition_of(op: str) -> OpDef:
    """The definition of an op by its name in the IR. One that no dialect defines has no traits, and any effect."""
    definition = _definitions.get(op)
    if definition is None:
        dialect = dialect_of(op)
        definition = (dialect.definition(op) if dialect else None) or OpDef(op, is_defined=False)
        if len(_definitions) >= _MAX_REMEMBERED:
            _definitions.clear()
        _definitions[op] = definition
    return definition
