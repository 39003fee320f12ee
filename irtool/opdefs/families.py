"""Importing only the modules that the ops in a file need.

A dialect's ops live in its package `ops`, a module for each family. An install writes an index of that package, which
says where each function of an op is. It only saves time: if it is missing or out of date, every family is imported.
"""

import os
from binascii import crc32
from functools import cache, cached_property
from importlib import import_module

from irtool.opdefs.op_table import OpTable

DIALECTS_PACKAGE = "irtool.dialects"
DIALECTS_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "dialects")


class Families:
    """A package of modules that register functions when they are imported."""

    def __init__(self, package: str, folder: str) -> None:
        self.package = package
        self.folder = folder
        self.index = OpTable(os.path.join(folder, "index.tsv"))
        self._is_complete = False

    @cached_property
    def _source_sizes(self) -> list[tuple[str, int]]:
        return sorted([(file.name, file.stat().st_size) for file in os.scandir(self.folder) if file.name[-3:] == ".py"])

    @property
    def stamp(self) -> str:
        """A string that changes when the sources do.

        It uses the files' sizes, since reading them would slow each start.
        """
        return f"{crc32(repr(self._source_sizes).encode()):08x}"

    @cached_property
    def _is_indexed(self) -> bool:
        return os.path.exists(self.index.path) and self.index.heading.endswith(self.stamp)

    def import_for(self, op: str, part: str) -> None:
        """Import the families that register this part of the op, such as its `rule`."""
        if not self._is_indexed:
            self.import_all()
            return
        for entry in (self.index.row(op) or "").split():
            listed_part, _, family = entry.partition("=")
            if listed_part == part:
                import_module(f"{self.package}.{family}")

    def import_all(self) -> None:
        if not self._is_complete:
            for name, _ in self._source_sizes:
                if name != "__init__.py":
                    import_module(f"{self.package}.{name[:-3]}")
            self._is_complete = True


@cache
def built_in_dialects() -> frozenset[str]:
    return frozenset(name for name in os.listdir(DIALECTS_FOLDER) if name.isidentifier() and name[0] != "_")


def families_of(dialect: str) -> Families | None:
    return _built_in_families().get(dialect)


@cache
def _built_in_families() -> dict[str, Families]:
    folders = {name: os.path.join(DIALECTS_FOLDER, name, "ops") for name in built_in_dialects()}
    return {
        name: Families(f"{DIALECTS_PACKAGE}.{name}.ops", folder)
        for name, folder in folders.items()
        if os.path.isdir(folder)
    }
