"""Facts that were learned after a value was defined: applying them, and asking whether earlier ops would gain."""

from collections.abc import Iterable

from irtool import ir
from irtool.shapes import UNKNOWN, Element, Expr, Tensor

from .frame import Frame
from .steps import outcome_of
from .structure import WRAPPERS, forwarded_to


def settle(frame: Frame, values: Iterable[ir.Value]) -> None:
    """Apply the equalities known now to `values`. Asks for another round if an op that has had its turn needs one."""
    improved, frame.late_ranks = frame.late_ranks, []
    facts, resolve = frame.facts, frame.equalities.resolve
    for value in values:
        if (fact := facts.get(value)) and (resolved := resolve(fact)) != fact:
            facts[value] = resolved
            if _knows_more(resolved, fact):
                improved.append(value)
    solver = frame.solver
    uses = ((value, user) for value in improved for user in value.users)
    solver.needs_another_round = solver.needs_another_round or any(_would_gain(frame, *use) for use in uses)


def _would_gain(frame: Frame, value: ir.Value, user: ir.Operation) -> bool:
    parent = user.parent
    if user.next is None and parent and parent.name in WRAPPERS:
        return any(_knows_more(frame.facts[value], frame.facts[result]) for result in forwarded_to(value))
    if user.name == "func.return":
        return parent in frame.solver.call_graph.references
    if user.next is None or user.name.startswith("tf_executor.") or not frame.solver.is_plain(user):
        return True
    results, _, equalities, ranks, failure = outcome_of(frame, user)
    resolve = frame.equalities.resolve_dim
    if failure or (frame.is_certain(user) and (ranks or any(resolve(a) != resolve(b) for a, b in equalities))):
        return True
    return any(map(_knows_more, results, frame.read(user.results)))


def _knows_more(new: Tensor, old: Tensor) -> bool:
    """Whether `new` has a rank, a number or a handle's content that `old` lacks."""
    if new.shape is not None and old.shape is None:
        return True
    pairs: list[tuple[Element, Element]] = [*zip(new.shape or (), old.shape or (), strict=False)]
    pairs += zip(new.value or (), old.value or (UNKNOWN,) * len(new.value or ()), strict=False)
    return new.handle != old.handle or any(a != b and a is not UNKNOWN and not isinstance(a, Expr) for a, b in pairs)
