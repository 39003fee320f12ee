"""Ranks that flow from a use back to the definition. Sizes need no such help: they are symbols."""

from collections.abc import Iterable

from irtool import ir
from irtool.dialects.tf.rules.common import unchanged
from irtool.opdefs.binding import bind
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of
from irtool.shapes import Requirements, ShapeError, unknown_dims
from irtool.structure.queries import forwarded_from, scope_of

from .declared import with_symbols
from .frame import Frame

_TRIED_RANKS = 8  # Beyond the result's own. An op may drop axes, so its operand can have more.


def learn_ranks(frame: Frame, op: ir.Operation, ranks: Iterable[tuple[ir.Value, int]]) -> bool:
    """Give operands of `op` the ranks that it requires. Says whether that was news."""
    if not frame.is_certain(op):
        return False
    scope = scope_of(op)
    known = len(frame.late_ranks)
    for operand, rank in ranks:
        demand: tuple[ir.Value, int] | None = operand, rank
        while demand and (first := _give_rank(frame, scope, *demand)):
            demand = _demand_behind(frame, first, demand[1])
    return len(frame.late_ranks) > known


def _give_rank(frame: Frame, scope: ir.Block | None, last: ir.Value, rank: int) -> ir.Value | None:
    """Give it to `last` and to the values that it has its shape from. Returns the first that was unranked."""
    facts = frame.facts
    chain: list[ir.Value] = []
    value: ir.Value | None = last
    while value and facts[value].shape is None and not is_ref(value.type) and scope_of(value.owner) is scope:
        chain.append(value)
        value = _same_shape_source(value)
    if not chain:
        return None
    first = chain[-1]
    shape = with_symbols(facts[first]._replace(shape=unknown_dims(rank)), first).shape
    for link in chain:
        facts[link] = facts[link]._replace(shape=shape)
    frame.late_ranks += chain
    if frame.is_root and first in frame.context.premises.given:
        frame.context.premises.given[first] = facts[first]
    return first


def _same_shape_source(value: ir.Value) -> ir.Value | None:
    owner = value.owner
    if not isinstance(owner, ir.Operation):
        return None
    if owner.operands and not value.index and definition_of(owner.name).infer is unchanged:
        return owner.operands[0]
    return forwarded_from(value)


def _demand_behind(frame: Frame, value: ir.Value, rank: int) -> tuple[ir.Value, int] | None:
    """The rank that the op which gives `value` must have been given. The next round works out its sizes."""
    op = value.owner
    if not isinstance(op, ir.Operation) or not (rule := (definition := definition_of(op.name)).infer):
        return None
    if "declared" in bind(op.name, rule).keywords:
        frame.context.needs_another_round = True
    if Trait.SHIFTS_RANK not in definition.traits or not op.operands:
        return None
    operand, *others = frame.read(op.operands)
    for tried in range(rank + _TRIED_RANKS) if operand.shape is None else ():
        node = frame.context.inferrer.node(op, (operand._replace(shape=unknown_dims(tried)), *others))
        try:
            with Requirements():
                result = apply_rule(rule, node._replace(declared=()))[value.index]
        except ShapeError:
            continue
        if result.rank is None and tried:
            return None
        if result.rank == rank and tried:
            frame.context.needs_another_round = True
            return op.operands[0], tried
    return None
