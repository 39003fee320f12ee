"""Facts that were learned after a value was defined: applying them, and asking whether earlier ops would gain."""

from collections.abc import Callable, Iterable

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.registry import definition_of
from irtool.shapes import UNKNOWN, Element, Expr, Requirements, ShapeError, Tensor, Unknown
from irtool.shapes.polynomial import Symbol
from irtool.shapes.requirements import Equality
from irtool.structure.queries import forwarded_to, has_trait, is_wrapper, scope_of

from .declared import with_symbols
from .frame import Frame
from .variables import variable_role

_MAX_REVISITED_OPERANDS = 8  # A wider op would be worked out again for each of them.
_MAX_REVISITS = 4  # Each may teach equalities that call for the next.
_WITH_OWN_SYMBOLS = frozenset({Trait.INPUT, Trait.NAMES_ELEMENTS})


def revisit_users(frame: Frame, improved: Iterable[ir.Value], scope: ir.Block | None) -> None:
    """Pass a late fact on to the plain ops that have had their turn. That mostly spares the module another round."""
    if frame.is_in_loop or frame.has_routes:  # There, an op may have the facts of an earlier pass, or another guard.
        return
    facts = frame.facts
    pending = list(improved)
    for value in pending:
        changes = [(result, facts[value]) for result in forwarded_to(value) if result in facts]
        for user in value.users:
            has_had_turn = bool(user.results) and user.results[0] in facts
            if has_had_turn and _is_plain(frame, user) and len(user.operands) <= _MAX_REVISITED_OPERANDS:
                derivation = frame.derivation_of(user) if scope_of(user) is scope else None
                if derivation and not derivation.failure:
                    if derivation.stated:
                        frame.assume(user, derivation.stated)
                    frame.learn(user, _renamed_sizes(frame.read(user.results), derivation.results))
                    changes += zip(user.results, derivation.results, strict=True)
        for result, fact in changes:
            (old,) = frame.read([result])
            if _knows_more(fact, old) or (fact.value is not None and old.value is None):
                facts[result] = with_symbols(_keeping_symbols(fact, old), result)
                frame.improved.append(result)
                pending.append(result)


def _renamed_sizes(before: Tensors, now: Tensors) -> list[Equality]:
    """The symbols that an op's results were given for want of better, each with what is now known of that size."""
    return [
        (old, new)
        for earlier, later in zip(before, now, strict=True)
        if earlier.rank == later.rank
        for old, new in zip(earlier.shape or (), later.shape or (), strict=True)
        if isinstance(old, Expr) and isinstance(new, Expr) and isinstance(old.atom, Symbol)
    ]


def _keeping_symbols(new: Tensor, old: Tensor) -> Tensor:
    """Later ops may have been given the old symbols, so these give way only to numbers."""
    if new.shape is None or old.shape is None or len(new.shape) != len(old.shape):
        return new._replace(shape=old.shape) if new.shape is None else new
    sizes = zip(new.shape, old.shape, strict=True)
    return new._replace(shape=tuple([size if isinstance(size, int) else before for size, before in sizes]))


def _is_plain(frame: Frame, op: ir.Operation) -> bool:
    """Whether its rule is all there is to it."""
    if op.next is None or op.regions or op in frame.program.call_graph.holder:
        return False
    definition = definition_of(op.name)
    return (definition.interface is None or variable_role(op) == "read") and not definition.traits & _WITH_OWN_SYMBOLS


def apply_late_facts(frame: Frame, region: ir.Region, values: Callable[[], Iterable[ir.Value]], known: int) -> None:
    """Apply the equalities past the first `known` to the values of a region that has been walked.

    Asks for another round if an op would still gain from one.
    """
    facts, equalities = frame.facts, frame.equalities
    revisits = 0
    while len(equalities.learned) > known:
        known = len(equalities.learned)
        improved = []
        for value in values():
            if (fact := facts.get(value)) and (resolved := equalities.resolve(fact)) != fact:
                facts[value] = resolved
                if _knows_more(resolved, fact):
                    improved.append(value)
        frame.improved += improved
        revisits += 1
        if revisits <= _MAX_REVISITS and len(region.blocks) == 1:
            revisit_users(frame, improved, region.blocks[0])
    improved, frame.improved = frame.improved, []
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
    if has_trait(user, Trait.RETURN):  # Its operands have yet to be read.
        return False
    if not _is_plain(frame, user) and variable_role(user) != "assign":
        return True
    results, _, stated, ranks, failure = frame.derivation_of(user)
    if failure or ((ranks or stated) and frame.is_certain(user) and (ranks or _would_teach(frame, stated))):
        return True
    return any(map(_knows_more, results, frame.read(user.results)))


def _would_teach(frame: Frame, stated: Requirements | None) -> bool:
    """An equality of two products, for one, pins no symbol down."""
    known = len(frame.equalities.learned)
    try:
        frame.equalities.learn(stated.equalities if stated else ())
    except ShapeError:
        frame.equalities.undo(known)
        return True
    return bool(frame.equalities.undo(known))


def _knows_more(new: Tensor, old: Tensor) -> bool:
    """Whether `new` has a rank, a number or a handle's content that `old` lacks."""
    if new.shape is not None and old.shape is None:
        return True
    pairs: list[tuple[Element, Element]] = [*zip(new.shape or (), old.shape or (), strict=False)]
    pairs += zip(new.value or (), old.value or (UNKNOWN,) * len(new.value or ()), strict=False)
    return new.handle != old.handle or any(a != b and not isinstance(a, Unknown | Expr) for a, b in pairs)
