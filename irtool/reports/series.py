"""Lines that differ only in the numbers within their names, written once: `past_k{0..79}`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

LEAST_COUNT = 4
_MAX_COUNTERS = 4
_NUMBER = "(0|[1-9][0-9]{0,8})"
_IN_NAME = re.compile(_NUMBER)
_IN_EXPRESSION = re.compile(f"(?<=[A-Za-z_]){_NUMBER}")  # A number on its own is a size, and no part of a name.


class Line(NamedTuple):
    """A name, such as an input's or a node's, and an expression that goes with it. `times` counts a series."""

    name: str
    expression: str
    times: int = 1


class _Member(NamedTuple):
    numbers: tuple[int, ...]
    position: int


def folded(lines: Sequence[Line]) -> list[Line]:
    return [line for line, _ in series_in(lines)]


def series_in(lines: Sequence[Line]) -> list[tuple[Line, list[int]]]:
    """The series, each with the positions of its lines, in the order of their first lines.

    All the ranges in one line advance together.
    """
    alike: dict[tuple[tuple[str, ...], ...], list[_Member]] = {}
    for position, line in enumerate(lines):
        name, expression = _IN_NAME.split(line.name), _IN_EXPRESSION.split(line.expression)
        numbers = tuple(map(int, name[1::2] + expression[1::2]))
        alike.setdefault((tuple(name[::2]), tuple(expression[::2])), []).append(_Member(numbers, position))
    shown: dict[int, tuple[Line, list[int]]] = {}
    for (name_parts, expression_parts), members in alike.items():
        orders = _orders(members, in_name=len(name_parts) - 1)
        for run in min((list(_runs(order)) for order in orders), key=len):
            ranges = map(_range, zip(*[member.numbers for member in run], strict=True))
            texts = [_filled(parts, ranges) for parts in (name_parts, expression_parts)]
            positions = [member.position for member in run]
            shown[min(positions)] = Line(texts[0], texts[1], len(run)), positions
    return [shown[position] for position in sorted(shown)]


def _orders(members: list[_Member], in_name: int) -> Iterator[list[_Member]]:
    """In `past_3_1`, either number may count the layers. For each, sort the members by the other numbers."""
    yield sorted(members)
    for counter in range(min(in_name - 1, _MAX_COUNTERS)):
        yield sorted(members, key=lambda each: (each.numbers[:counter], each.numbers[counter + 1 : in_name], each))


def _runs(members: list[_Member]) -> Iterator[list[_Member]]:
    """Long stretches in which each number changes by a fixed step, and the other members one by one."""
    steps = [[y - x for x, y in zip(a.numbers, b.numbers, strict=True)] for a, b in pairwise(members)]
    start = 0
    while start < len(members):
        last = start
        while last < len(steps) and steps[last] == steps[start]:
            last += 1
        count = last + 1 - start if last + 1 - start >= LEAST_COUNT else 1
        yield members[start : start + count]
        start += count


def _range(numbers: Sequence[int]) -> str:
    first, last = numbers[0], numbers[-1]
    if first == last:
        return str(first)
    step = abs(numbers[1] - first)
    return f"{{{first}..{last}}}" if step == 1 else f"{{{first}..{last}..{step}}}"


def _filled(parts: Sequence[str], numbers: Iterator[str]) -> str:
    return parts[0] + "".join([next(numbers) + part for part in parts[1:]])
