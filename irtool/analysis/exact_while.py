"""The bounds that an analysis assumed for one entry function, as the few conditions that a person would write."""

from collections.abc import Iterator
from typing import NamedTuple

from irtool import ir
from irtool.analysis.names import symbols_in
from irtool.analysis.result import Analysis, Entry
from irtool.shapes import Condition, Dim, Expr, maximum, plain, product
from irtool.shapes.conditions import Relation
from irtool.shapes.dims import is_at_least_unless_empty
from irtool.shapes.magnitude import MAX_ELEMENTS
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import constant_term
from irtool.structure.queries import forwarded_from

Bound = tuple[Condition, ir.Operation]

_MAX_TRACED_VALUES = 64
_MAX_COMPARED_BOUNDS = 16


class Need(NamedTuple):
    """A Python boolean expression over the inputs' names, for sizes of at least 1, and the op that asks for it."""

    condition: str
    node: str | None
    op: str


def exact_while(analysis: Analysis, entry: Entry) -> list[Bound]:
    """The assumed bounds, each with the op whose arithmetic wraps around or rounds beyond it."""
    inputs = {symbol for fact in entry.inputs.values() for symbol in symbols_in(fact.shape)}
    bounds = [
        (condition, op or entry.function)
        for condition, op in analysis.bounds.conditions.items()
        if condition.symbols <= inputs and not (op and _counts_elements(analysis, condition, op))
    ]
    if not bounds:
        return []
    from irtool.shapes.solving.normal_form import NormalForm  # Most models assume nothing, and need no solver.
    from irtool.shapes.solving.simplest import simplest_conditions

    form = NormalForm(inputs.__contains__, _without_weaker(bounds))
    return bounds if form.is_impossible else _without_weaker(simplest_conditions(form))


def stated_bounds(analysis: Analysis, entry: Entry) -> list[Need]:
    return [
        Need(spell_condition(condition, analysis.names), analysis.node_name(op), op.name)
        for condition, op in exact_while(analysis, entry)
    ]


def spell_bounds(analysis: Analysis, entry: Entry) -> str:
    """One Python expression, or nothing if there is no bound."""
    texts = [need.condition for need in stated_bounds(analysis, entry)]
    return " and ".join(f"({text})" if " or " in text else text for text in texts)


def _as_limit(condition: Condition) -> tuple[Dim, int] | None:
    """`(size, number)` for `size <= number`."""
    if isinstance(condition, Relation) and condition.operator == "<=" and isinstance(condition.right, int):
        offset = constant_term(condition.left)
        return condition.left - offset, condition.right - offset
    return None


def _is_never_above(a: Dim, b: Dim) -> bool:
    """For sizes of at least 1."""
    return is_at_least_unless_empty(b - a, 0)


def _without_weaker(bounds: list[Bound]) -> list[Bound]:
    def implies(strong: Condition, weak: Condition) -> bool:
        known, wanted = _as_limit(strong), _as_limit(weak)
        if not known or not wanted or min(known[1], wanted[1]) <= 0:
            return False
        return _is_never_above(wanted[0] * known[1], known[0] * wanted[1])

    kept: list[Bound] = []
    for bound in bounds:
        older, recent = kept[:-_MAX_COMPARED_BOUNDS], kept[-_MAX_COMPARED_BOUNDS:]
        if not any(implies(other, bound[0]) for other, _ in recent):
            kept = [*older, *[each for each in recent if not implies(bound[0], each[0])], bound]
    return kept


def _counts_elements(analysis: Analysis, condition: Condition, op: ir.Operation) -> bool:
    """Whether the bound follows from the limit on all tensors, applied to one that `op` took its sizes from."""
    limit = _as_limit(condition)
    if limit is None or limit[1] < MAX_ELEMENTS:
        return False
    return any(_is_never_above(limit[0], count) for count in _counts_behind(analysis, op))


def _counts_behind(analysis: Analysis, op: ir.Operation) -> Iterator[Dim]:
    """The number of elements of each tensor from whose shape the operands of `op` were computed."""
    values = list(op.operands)
    for value in values:
        fact, inner = analysis[value], forwarded_from(value)
        if fact.value is None:
            if isinstance(count := product([maximum(plain(size), 1) for size in fact.shape or ()]), Expr):
                yield count
        elif len(values) < _MAX_TRACED_VALUES and isinstance(value.owner, ir.Operation):
            values += [each for each in ([inner] if inner else value.owner.operands) if each not in values]
