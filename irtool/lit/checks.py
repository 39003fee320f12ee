"""Choosing a prefix for each function of each output, and the place of its checks in the test."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from irtool import ir
from irtool.lit.directives import FUNCTION_HEAD, Directives, Line
from irtool.lit.run_lines import Checked

_MARKER = "// -----"
_Key = tuple[int, str, int]
"""A section of an output: the number of its piece, its function's name or "", and how often that has come before."""


class Block(NamedTuple):
    """`place` is the index of the line that the checks go above."""

    place: int
    lines: list[str]


def check_blocks(test: Sequence[str], runs: Sequence[Checked], only_types: bool) -> list[Block]:
    """The blocks of checks, in the order that they take in the file. `test` is the text without its old checks."""
    prefixes = list(dict.fromkeys(prefix for run in runs for prefix in run.prefixes))
    outputs = [_sections(run.text) for run in runs]
    for run, sections in zip(runs, outputs, strict=True):
        if not sections:
            raise ir.Error(f"a RUN line gives FileCheck no text for the prefix {run.prefixes[0]}")
    blocks, unused = [], dict.fromkeys(prefixes)
    for members in _groups(runs):
        keys = _merged([list(outputs[index]) for index in members])
        has_functions = any(name for _, name, _ in keys)
        for key, place in zip(keys, _places(test, keys), strict=True):
            for prefix, run, lines in _choices({runs[index]: outputs[index].get(key) for index in members}):
                writer = Directives(prefix, run, prefixes)
                if directives := list(writer.types(lines) if only_types and has_functions else writer.whole(lines)):
                    blocks.append(Block(place, directives))
                    unused.pop(prefix, None)
    blocks.sort(key=lambda block: block.place)
    # LLVM's FileCheck refuses a prefix that has no directive.
    fillers = [f"// {prefix}-NOT: (this prefix needs no checks of its own)" for prefix in unused]
    return [*blocks, Block(blocks[-1].place if blocks else len(test), fillers)]


def _sections(text: str) -> dict[_Key, list[Line]]:
    """An output, cut at each function and at each piece of a split file. Blank sections are left out."""
    sections: dict[_Key, list[Line]] = {}
    counts: Counter[tuple[int, str]] = Counter()
    key = (0, "", 0)
    for line in text.split("\n"):
        if line.strip() == _MARKER:
            key = (key[0] + 1, "", 0)
            continue
        if head := FUNCTION_HEAD.match(line):
            counts[key[0], head["name"]] += 1
            key = (key[0], head["name"], counts[key[0], head["name"]])
        if line.strip() or key in sections:
            sections.setdefault(key, []).append(line)
    return sections


def _groups(runs: Sequence[Checked]) -> list[list[int]]:
    """The runs that are linked by the prefixes that they share."""
    groups: list[list[int]] = []
    for index, run in enumerate(runs):
        linked = [group for group in groups if any({*run.prefixes} & {*runs[other].prefixes} for other in group)]
        groups = [group for group in groups if group not in linked] + [sorted(sum(linked, [index]))]
    return sorted(groups)


def _merged(orders: Sequence[list[_Key]]) -> list[_Key]:
    merged = orders[0]
    for order in orders[1:]:
        places = {key: place for place, key in enumerate(merged)}
        if (shared := [places[key] for key in order if key in places]) != sorted(shared):
            raise ir.Error("RUN lines that share a prefix print their functions in different orders")
        after: dict[_Key | None, list[_Key]] = {}
        previous = None
        for key in order:
            if key in places:
                previous = key
            else:
                after.setdefault(previous, []).append(key)
        merged = [*after.get(None, ()), *(each for key in merged for each in (key, *after.get(key, ())))]
    return merged


def _choices(sections: dict[Checked, list[Line] | None]) -> Iterator[tuple[str, Checked, list[Line]]]:
    """For each run that has the section, the first of its prefixes on which all the runs with that prefix agree.

    If none does, a prefix gets the lines that its runs have in common.
    """
    covered: set[Checked] = set()
    for must_agree in (True, False):
        for run, lines in sections.items():
            for prefix in run.prefixes if lines else ():
                sharing = {other: sections[other] or [] for other in sections if prefix in other.prefixes}
                if covered.isdisjoint(sharing) and (not must_agree or all(each == lines for each in sharing.values())):
                    covered.update(sharing)
                    yield prefix, run, _common(list(sharing.values()))


def _common(versions: list[list[Line]]) -> list[Line]:
    common = versions[0]
    for version in versions[1:]:
        matches = (
            SequenceMatcher(None, common, version, autojunk=False).get_matching_blocks() if version != common else ()
        )
        common = [line for start, _, size in matches for line in (*common[start : start + size], None)] or common
    return common


def _places(test: Sequence[str], keys: Sequence[_Key]) -> Iterator[int]:
    """The line of the test above which each section's checks go.

    That is the function of the same name. A section without one follows the checks before it, or opens its piece.
    """
    starts = [0, *(index + 1 for index, line in enumerate(test) if _MARKER in line)]
    if not any(piece for piece, _, _ in keys):
        starts = [0]
    definitions: dict[str, list[int]] = {}
    for index, line in enumerate(test):
        if head := FUNCTION_HEAD.match(line):
            definitions.setdefault(head["name"], []).append(index)
    place = 0
    for piece, name, _ in keys:
        start, stop = [*starts[min(piece, len(starts) - 1) :], len(test)][:2]
        code = next((index for index in range(start, stop) if re.match(r"\s*(?!//)\S", test[index])), stop)
        place = max(place, min(code, stop - 1) if stop < len(test) else code)
        place = next((index for index in definitions.get(name, ()) if place <= index < stop), place)
        yield place
