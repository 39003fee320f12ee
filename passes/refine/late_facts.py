"""Facts that were learned after a value was defined: applying them, and asking whether earlier ops would gain."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.shapes import UNKNOWN, Element, Expr, Tensor, Unknown
from irtool.structure.queries import forwarded_to, has_trait, is_control_flow, is_wrapper, route_of

from .frame import Frame
from .plain_ops import derivation_of


def apply_late_facts(frame: Frame, values: Iterable[ir.Value]) -> None:
    """Apply the equalities known now to `values`. Asks for another round if an op that has had its turn needs one."""
    improved, frame.late_ranks = frame.late_ranks, []
    facts, resolve = frame.facts, frame.equalities.resolve
    for value in values:
        if (fact := facts.get(value)) and (resolved := resolve(fact)) != fact:
            facts[value] = resolved
            if _knows_more(resolved, fact):
                improved.append(value)
    if not frame.context.needs_another_round:
        frame.context.needs_another_round = _would_any_gain(frame, improved)


def _would_any_gain(frame: Frame, improved: list[ir.Value]) -> bool:
    asked: set[ir.Operation] = set()
    for value in improved:
        for user in value.users:
            if user.next is None and is_wrapper(user.parent):
                if any(_knows_more(frame.facts[value], frame.facts[result]) for result in forwarded_to(value)):
                    return True
            elif user not in asked:
                asked.add(user)
                if _would_gain(frame, user):
                    return True
    return False


def _would_gain(frame: Frame, user: ir.Operation) -> bool:
    call_graph = frame.program.call_graph
    if has_trait(user, Trait.RETURN):
        return user.parent in call_graph.references
    if user.next is None or user.regions or user in call_graph.holder or route_of(user) or is_control_flow(user):
        return True
    if user in frame.context.premises.analysis.embedded:
        return True
    results, _, stated, ranks, failure = derivation_of(frame, user)
    resolve = frame.equalities.resolve_dim
    teaches = ranks or (stated and any(resolve(a) != resolve(b) for a, b in stated.equalities))
    if failure or (teaches and frame.is_certain(user)):
        return True
    return any(map(_knows_more, results, frame.read(user.results)))


def _knows_more(new: Tensor, old: Tensor) -> bool:
    """Whether `new` has a rank, a number or a handle's content that `old` lacks."""
    if new.shape is not None and old.shape is None:
        return True
    pairs: list[tuple[Element, Element]] = [*zip(new.shape or (), old.shape or (), strict=False)]
    pairs += zip(new.value or (), old.value or (UNKNOWN,) * len(new.value or ()), strict=False)
    return new.handle != old.handle or any(a != b and not isinstance(a, Unknown | Expr) for a, b in pairs)
