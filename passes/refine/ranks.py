"""Ranks that flow from a use back to the definition. Sizes need no such help: they are symbols."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.shapes import unknown_dims
from irtool.structure.queries import forwarded_from, scope_of

from .declared import with_symbols
from .frame import Frame
from .worklist import OpWorklist

_EXTRA_RANKS = 8  # An op may drop axes, so ranks this far above its result's are tried for its operand.


def require_ranks(frame: Frame, op: ir.Operation, ranks: Iterable[tuple[ir.Value, int]]) -> bool:
    """Says whether an operand of `op` gets a rank that it lacked. `op` is then retried once the rank has reached it.

    A rank goes to the earliest value that it follows for, so that the values after that one get their sizes from it.
    """
    worklist = frame.worklist
    if worklist is None or not frame.is_certain(op):
        return False
    earliest: dict[ir.Value, int] = {}
    for operand, rank in ranks:
        step = (operand, rank) if _is_own_unranked(frame, worklist, op, operand) else None
        while step:
            source = _source_of_rank(frame, *step)
            if source is None or not _is_own_unranked(frame, worklist, op, source[0]):
                earliest.setdefault(*step)
                break
            step = source
    for value, rank in earliest.items():
        frame.facts[value] = with_symbols(frame.facts[value]._replace(shape=unknown_dims(rank)), value)
        if value in frame.context.inputs and frame.is_root:
            frame.context.inputs[value] = frame.facts[value]
        worklist.wake_readers(value)
    if earliest:
        worklist.retry()
    return bool(earliest)


def _is_own_unranked(frame: Frame, worklist: OpWorklist, user: ir.Operation, value: ir.Value) -> bool:
    """What `user` requires holds only in its own region. A ref variable's rank may change between reads."""
    owner = value.owner
    is_own = worklist.holds(owner) if isinstance(owner, ir.Operation) else owner is scope_of(user)
    return is_own and frame.facts[value].shape is None and not is_ref(value.type)


def _source_of_rank(frame: Frame, value: ir.Value, rank: int) -> tuple[ir.Value, int] | None:
    """The value whose rank decides that of `value`, and the rank that it must have."""
    op = value.owner
    if inner := forwarded_from(value):
        return inner, rank
    if not isinstance(op, ir.Operation) or not op.operands:
        return None
    definition = definition_of(op.name)
    if definition.infer is unchanged and not value.index:
        return op.operands[0], rank
    if Trait.SHIFTS_RANK not in definition.traits:
        return None
    inferrer = frame.premises.analysis.inferrer
    operand, *others = frame.read(op.operands)
    for tried in range(1, rank + _EXTRA_RANKS) if operand.shape is None else ():
        node = inferrer.node(op, (operand._replace(shape=unknown_dims(tried)), *others))
        results = inferrer.apply(node._replace(declared=())).results
        if results and results[value.index].rank in (None, rank):
            return (op.operands[0], tried) if results[value.index].rank == rank else None
    return None
