"""Declared types that a run can contradict. The types after them were worked out from them, so they go too."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import forwarded_to, has_trait, is_control_flow, route_of

from .context import Context
from .frame import Frame


def values_after(context: Context[Frame], doubted: Iterable[ir.Value]) -> list[ir.Value]:
    """The doubted values, and those computed from them. What callers and embedded modules declare stands."""
    premises = context.premises
    fixed = {*premises.given}
    fixed.update(formal for each in premises.analysis.embedded.values() for formal in each.function.body.arguments)
    targets: dict[ir.Value, list[ir.Value]] = {}
    for target, sources in context.sources.items():
        for source in sources if target not in fixed else ():
            targets.setdefault(source, []).append(target)
    values = list(doubted)
    seen: set[ir.Value | ir.Operation] = set(values)
    for value in values:
        following = [*forwarded_to(value), *targets.get(value, ())]
        for user in value.users:
            if user not in seen and not _only_hands_on(user):
                seen.add(user)
                following += user.results
        for each in following:
            if each not in seen and isinstance(each.type, ir.TensorType):
                seen.add(each)
                values.append(each)
    return values


def _only_hands_on(op: ir.Operation) -> bool:
    """`Context.sources` says exactly where the operands of these ops go."""
    return is_control_flow(op) or bool(route_of(op)) or has_trait(op, Trait.TERMINATOR)
