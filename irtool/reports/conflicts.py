"""Tracing the sizes that conflict at an op back to where they part."""

from collections import Counter
from typing import NamedTuple

from irtool.opdefs.definition import Trait
from irtool.reports.causes import CauseFinder
from irtool.reports.flow import Flow, Role, Step
from irtool.reports.probing import Part
from irtool.shapes import Element, Expr, content


class Size(NamedTuple):
    """One size of a value, or one of its elements, or with no `axis` its rank. A variable has those of its content."""

    flow: Flow
    axis: int | None
    is_element: bool = False

    @property
    def number(self) -> Element | None:
        fact = content(self.flow.fact)
        if self.axis is None:
            return fact.rank
        sizes = (fact.value if self.is_element else fact.shape) or ()
        return sizes[self.axis] if self.axis < len(sizes) else None


class Side(NamedTuple):
    """`sizes` goes from an operand of `step` back to where the sides part, or else to where this one is set."""

    step: Step
    operand: int
    sizes: list[Size]


class Conflict(NamedTuple):
    """`fork` is the last size from which all sides follow, if there is one."""

    sides: list[Side]
    fork: Size | None


_MOST_SIDES = 8


def trace_conflict(finder: CauseFinder, step: Step) -> Conflict:
    step, parts = (not step.outputs and _asserted_comparison(step)) or (step, _conflicting_parts(finder, step))
    starts = [_size_of(step, part) for part in parts]
    trees = [_ancestors(finder, start) for start in starts]
    shared = [size for size in trees[0] if all(size in tree for tree in trees)] if len(trees) > 1 else []
    made = [size for size in shared if size.flow.step.role is not Role.FORWARD]
    fork = max(made, key=lambda size: size.flow.step.index, default=None)
    sides = []
    for part, start, tree in zip(parts, starts, trees, strict=True):
        sizes = [fork or _source(finder, start)]
        while later := tree[sizes[-1]]:
            sizes.append(later)
        sides.append(Side(step, part.operand, sizes[::-1]))
    return Conflict(sides, fork)


def _conflicting_parts(finder: CauseFinder, step: Step) -> list[Part]:
    """Leave out the parts that do not differ: an axis to work on, and the sizes that both sides of a reshape have."""
    parts = finder.probe(step, step.op).conflicting_parts() if step.op else []
    numbers = Counter(_size_of(step, part).number for part in parts)

    def differs(part: Part) -> bool:
        size = _size_of(step, part)
        is_option = part.is_element and size.flow.fact.shape == () and isinstance(size.number, int)
        return not is_option and numbers[size.number] == 1

    differing = list(filter(differs, parts))
    return (differing if len(differing) > 1 else parts)[:_MOST_SIDES]


def _asserted_comparison(step: Step) -> tuple[Step, list[Part]] | None:
    """For an assertion, the comparison that fails, and the two numbers that it is given."""
    verdict = None
    while failed := [flow for flow in step.inputs[:2] if _may_be_false(flow) and flow.step.index < step.index]:
        verdict, step = failed[0], failed[0].step
    values = [flow.fact.value for flow in step.inputs]
    if verdict is None or len(values) != 2 or not all(values):
        return None
    index = next(index for index, truth in enumerate(verdict.fact.value or ()) if truth != 1)
    return step, [Part(operand, index % len(value or ()), is_element=True) for operand, value in enumerate(values)]


def _may_be_false(flow: Flow) -> bool:
    return flow.fact.dtype == "i1" and any(truth != 1 for truth in flow.fact.value or ())


def _size_of(step: Step, part: Part) -> Size:
    return Size(step.inputs[part.operand], part.axis, part.is_element)


def _ancestors(finder: CauseFinder, start: Size) -> dict[Size, Size | None]:
    """Each size that `start` follows from, with the next one on the way to it."""
    tree: dict[Size, Size | None] = {start: None}
    pending = [start]
    for size in pending:
        for earlier in _earlier(finder, size):
            if earlier not in tree:
                tree[earlier] = size
                pending.append(earlier)
    return tree


def _source(finder: CauseFinder, size: Size) -> Size:
    """Where a size is set. Of several operands that it follows from, take the first."""
    while earlier := _earlier(finder, size):
        size = earlier[0]
    return size


def _earlier(finder: CauseFinder, size: Size) -> list[Size]:
    step = size.flow.step
    if step.role is not Role.OP or step.op is None:
        found = [size._replace(flow=flow) for flow in step.inputs]
    elif size.axis is None:
        found = [Size(flow, None) for flow in step.inputs if content(flow.fact).rank == size.number]
    elif size.is_element:
        found = _alike(step, size, in_shapes=step.has_trait(Trait.READS_SHAPE))
    else:
        parts = finder.probe(step, step.op).sources(size.flow.value.index, size.axis)
        found = [_size_of(step, part) for part in parts] or _alike(step, size, in_shapes=False)
        if not found and any(flow.is_handle for flow in step.inputs):
            found = [each for each in _alike(step, size, in_shapes=True) if each.flow.is_handle]
    found = [each for each in found if each.flow.step.index < step.index and each.number is not None]
    return sorted(found, key=lambda each: each.number != size.number)


def _alike(step: Step, size: Size, in_shapes: bool) -> list[Size]:
    """The sizes or the elements of the operands that equal this one, or else those that share a symbol with it."""
    candidates = []
    for flow in step.inputs:
        fact = content(flow.fact)
        count = len((fact.shape if in_shapes else fact.value) or ())
        candidates += [Size(flow, axis, not in_shapes) for axis in range(count)]
    number = size.number
    equal = sorted([each for each in candidates if each.number == number], key=lambda each: each.axis != size.axis)
    if equal or not isinstance(number, Expr):
        return equal[:1]
    return [each for each in candidates if isinstance(each.number, Expr) and each.number.symbols & number.symbols]
