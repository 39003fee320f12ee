"""Writes the index of each package of families. An install runs this, and names any module that holds further ones."""

import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from irtool.opdefs.families import Families, built_in_dialects, families_of
from irtool.opdefs.parts import Part


def index_text(families: Families) -> str:
    families.import_all()
    entries: dict[str, set[str]] = defaultdict(set)
    for part in Part.all:
        for op, homes in part.homes.items():
            places = [home.rpartition(".") for home in homes]
            entries[op] |= {f"{part.name}={family}" for package, _, family in places if package == families.package}
    rows = [f"{op}\t{' '.join(sorted(found))}\n" for op, found in sorted(entries.items()) if found]
    return f"# Generated from sources with the stamp {families.stamp}\n" + "".join(rows)


def write_indexes(further_modules: list[str]) -> None:
    packages = [*filter(None, map(families_of, sorted(built_in_dialects())))]
    packages += [import_module(name).FAMILIES for name in further_modules]
    for families in packages:
        Path(families.index.path).unlink(missing_ok=True)  # An op may have moved in an edit that the stamp misses.
    for families in packages:
        Path(families.index.path).write_text(index_text(families), "utf-8")


if __name__ == "__main__":
    write_indexes(sys.argv[1:])
