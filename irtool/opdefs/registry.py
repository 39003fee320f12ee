"""Dialects and definitions by name. A built-in dialect is imported when its prefix is first seen."""

from functools import cache, lru_cache
from importlib import import_module

from irtool import plugins
from irtool.opdefs.definition import OpDef
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.families import DIALECTS_PACKAGE, built_in_dialects

_plugin_dialects: dict[str, Dialect] = {}


def register_dialect(dialect: Dialect) -> Dialect:
    """Add a plugin's dialect. It displaces a built-in one of the same name."""
    plugins.load_installed()
    _plugin_dialects[dialect.name] = dialect
    definition_of.cache_clear()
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


@lru_cache(maxsize=8192)
def definition_of(op: str) -> OpDef:
    """The definition of an op by its name in the IR. One that no dialect defines has no traits, and any effect."""
    dialect = dialect_of(op)
    return (dialect and dialect.definition(op)) or OpDef(op, is_defined=False)
