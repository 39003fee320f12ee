"""Folding the scopes of an outline, so that each is one row or one box."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from irtool.reports.flow import Flow, Level, Step
from irtool.reports.outline import Feeders, Item, Scope, main_scope, steps_of

_MOST_PIECES = 2
_MANY_LAYERS = 60
_LONGEST_GAP_IN_BLOCK = 4


def fold(root: Scope, depth: int) -> None:
    """Fold the scopes at this depth. The prefix that the whole model shares does not count."""
    top = root
    while (main := main_scope(top)) and any(isinstance(child, Scope) for child in main.children):
        top = main
    _fold(top, depth)


def _fold(scope: Scope, depth: int) -> None:
    scope.is_folded = depth == 0
    if len(scope.children) > _MANY_LAYERS and scope.level.kind != "block":
        scope.children = _in_blocks(scope.children)
    if depth == 1:
        scope.children = _rejoined(scope.children)
    inner = [child for child in scope.children if isinstance(child, Scope)] if depth else []
    heads = Counter(map(_head, inner))
    for child in inner:
        _fold(child, depth if child.level.kind == "body" else depth - 1)
        if child.is_folded and heads[_head(child)] == 1:
            child.level = child.level._replace(name=_head(child))


def _head(scope: Scope) -> str:
    return scope.level.name.partition("/")[0]


def _rejoined(items: list[Item]) -> list[Item]:
    """A scope that takes turns with another again and again, as a gradient's does, is shown where it starts."""
    heads = [_head(item) if isinstance(item, Scope) and item.level.kind == "scope" else None for item in items]
    counts = Counter(heads)
    wholes: dict[str, Scope] = {}
    joined: list[Item] = []
    for item, head in zip(items, heads, strict=True):
        if head is None or counts[head] <= _MOST_PIECES:
            joined.append(item)
        elif head in wholes:
            wholes[head].children.append(item)
        else:
            joined.append(wholes.setdefault(head, Scope(Level(head), [item])))
    return joined


def _in_blocks(items: list[Item]) -> list[Item]:
    """Keras has no scopes but its layers, so models name their blocks in the layers' names: `block_3_expand`.

    A block also takes the layers between its own, which have default names such as `re_lu_7`.
    """
    stems = [_block_name(item.level.name) if isinstance(item, Scope) else None for item in items]
    grouped: list[Item] = []
    start = 0
    while start < len(items):
        stem, last = stems[start], start
        while stem and stem in (window := stems[last + 1 : last + 2 + _LONGEST_GAP_IN_BLOCK]):
            last += 1 + window.index(stem)
        members = items[start : last + 1]
        grouped += [Scope(Level(f"{stem}*", "block"), members)] if last > start else members
        start = last + 1
    return grouped


def _block_name(name: str) -> str | None:
    """The name up to its first number, unless all that follows is the counter that makes a name unique."""
    words = name.partition("/")[0].split("_")
    lead = list(takewhile(lambda word: not re.search(r"\d", word), words))
    rest = words[len(lead) + 1 :]
    if len(lead) == len(words) or re.fullmatch(r"(conv|pooling|padding|sampling|cropping)\dd", words[len(lead)]):
        return None
    return None if rest and all(word.isdigit() for word in rest) else "_".join(words[: len(lead) + 1])


def exits(units: Sequence[Item], feeders: Feeders) -> dict[Item, list[Flow]]:
    """For each unit, the values that another one reads."""
    unit_of = units_by_step(units)
    found: dict[Item, dict[Flow, None]] = {unit: {} for unit in units}
    for step, flows in feeders.items():
        for flow in flows:
            if flow.step in unit_of and unit_of[flow.step] is not unit_of.get(step):
                found[unit_of[flow.step]][flow] = None
    return {unit: sorted(flows, key=lambda flow: flow.step.index) for unit, flows in found.items()}


def units_by_step(units: Sequence[Item]) -> dict[Step, Item]:
    return {step: unit for unit in units for step in steps_of(unit)}
