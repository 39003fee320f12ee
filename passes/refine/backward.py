"""Ranks that flow from a use back to the definition. Sizes need no such help: they are symbols."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.binding import bind
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of
from irtool.shapes import Dims, Requirements, ShapeError, Tensor, unknown_dims
from irtool.structure.queries import forwarded_from, scope_of

from .declared import with_symbols
from .frame import Frame
from .late_facts import revisit_users

_EXTRA_RANKS = 8  # An op may drop axes, so ranks this far above its result's are tried for its operand.


def learn_ranks(frame: Frame, op: ir.Operation, ranks: Iterable[tuple[ir.Value, int]]) -> bool:
    """Give operands of `op` the ranks that it requires. Says whether that was news."""
    if not frame.is_certain(op):
        return False
    scope = scope_of(op)
    known = len(frame.improved)
    for operand, rank in ranks:
        # The earliest value comes first, so that the others get their sizes from it.
        for chain, chain_rank in reversed(_demands(frame, scope, operand, rank)):
            unranked = [value for value in chain if frame.facts[value].shape is None]
            if unranked:
                _give_rank(frame, unranked, chain_rank)
                revisit_users(frame, unranked, scope)
    return len(frame.improved) > known


def _demands(frame: Frame, scope: ir.Block | None, last: ir.Value, rank: int) -> list[tuple[list[ir.Value], int]]:
    """Chains of unranked values of one shape, each with its rank, from `last` backward."""
    demands = []
    chain: list[ir.Value] = []
    value: ir.Value | None = last
    while value and frame.facts[value].shape is None and not is_ref(value.type) and scope_of(value.owner) is scope:
        if not chain:
            demands.append((chain, rank))
        chain.append(value)
        if source := _same_shape_source(value):
            value = source
        else:
            value, rank = _shifted_source(frame, value, rank)
            chain = []
    return demands


def _same_shape_source(value: ir.Value) -> ir.Value | None:
    owner = value.owner
    if not isinstance(owner, ir.Operation):
        return None
    if owner.operands and not value.index and definition_of(owner.name).infer is unchanged:
        return owner.operands[0]
    return forwarded_from(value)


def _shifted_source(frame: Frame, value: ir.Value, rank: int) -> tuple[ir.Value | None, int]:
    """The operand whose rank decides that of `value`, and the rank that it must have. The op's rule is asked."""
    op = value.owner
    if not isinstance(op, ir.Operation) or not op.operands:
        return None, 0
    definition = definition_of(op.name)
    rule = definition.infer
    if rule is None or Trait.SHIFTS_RANK not in definition.traits:
        return None, 0
    operand, *others = frame.read(op.operands)
    for tried in range(1, rank + _EXTRA_RANKS) if operand.shape is None else ():
        node = frame.context.inferrer.node(op, (operand._replace(shape=unknown_dims(tried)), *others))
        try:
            result = apply_rule(rule, node._replace(declared=()))[value.index]
        except ShapeError:
            continue
        if result.rank is None:
            break
        if result.rank == rank:
            return op.operands[0], tried
    return None, 0


def _give_rank(frame: Frame, chain: list[ir.Value], rank: int) -> None:
    facts, first = frame.facts, chain[-1]
    shape = with_symbols(facts[first]._replace(shape=_sizes_at_rank(frame, first, rank)), first).shape
    for value in chain:
        facts[value] = facts[value]._replace(shape=shape)
    frame.improved += chain
    premises = frame.context.premises
    if frame.is_root and first in premises.given:
        premises.given_unranked.setdefault(first, premises.given[first])
        premises.given[first] = facts[first]


def _sizes_at_rank(frame: Frame, value: ir.Value, rank: int) -> Dims:
    """A rule that looks at its declared results may know more of them now, as a decoder does of an image."""
    op, sizes = value.owner, unknown_dims(rank)
    rule = definition_of(op.name).infer if isinstance(op, ir.Operation) and len(op.results) == 1 else None
    if rule is None or not isinstance(op, ir.Operation) or "declared" not in bind(op.name, rule).keywords:
        return sizes
    node = frame.context.inferrer.node(op, frame.operands(op))
    try:
        with Requirements() as stated:
            (result,) = apply_rule(rule, node._replace(declared=[Tensor(sizes, node.result_dtypes[0])]))
    except ShapeError:
        return sizes
    frame.assume(op, stated)
    return result.shape if result.shape is not None and len(result.shape) == rank else sizes
