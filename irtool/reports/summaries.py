"""What one row or one box says of an op's weights, or of a folded scope."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf

from irtool.reports.flow import Flow, Role, Step
from irtool.reports.labels import kind_of, short_op_name
from irtool.reports.layers import is_listed, weight_count
from irtool.reports.outline import Scope
from irtool.shapes import content

Weights = Mapping[Step, Sequence[Flow]]

_MOST_WEIGHT_SHAPES = 2


def op_summary(scope: Scope, weights: Weights, longest: int = 30) -> str:
    """Its kinds of op in their order. If they do not all fit, loops, branches and those with weights come first."""
    if scope.level.kind == "control":
        return short_op_name(scope.level.op)
    totals = dict.fromkeys(_control_ops(scope), inf)
    steps = scope.steps()
    for step in [step for step in steps if step.role not in (Role.STATE, Role.INPUT)] or steps:
        totals[kind_of(step)] = totals.get(kind_of(step), 0) + weight_total([step], weights)
    kept = list(totals)
    if len(", ".join(kept)) > longest:
        first, *others = sorted([kind for kind in totals if totals[kind]] or kept, key=lambda kind: -totals[kind])
        kept = [first]
        for kind in others:
            kept += [kind] if len(", ".join([*kept, kind])) <= longest else []
    text = ", ".join(kind for kind in totals if kind in kept)
    return text if len(kept) == len(totals) else f"{text} +{len(totals) - len(kept)}"


def _control_ops(scope: Scope) -> Iterator[str]:
    for child in scope.children:
        if isinstance(child, Scope):
            yield from [short_op_name(child.level.op)] if child.level.kind == "control" else _control_ops(child)


def weight_total(steps: Iterable[Step], weights: Weights) -> int:
    return sum(weight_count(flow) for step in steps for flow in weights.get(step, ()))


def weight_text(step: Step, weights: Weights) -> str:
    """The shapes of an op's weights, as in `3x3x8x16`, or their total if there are many."""
    flows = weights.get(step, ())
    if len(flows) > _MOST_WEIGHT_SHAPES:
        return f"{weight_total([step], weights):,}"
    return ", ".join("x".join(map(str, content(flow.fact).shape or (1,))) for flow in flows)


def results_of(steps: Sequence[Step], exits: Sequence[Flow]) -> Sequence[Flow]:
    """What others read of these steps, or else what the last of them gives."""
    return exits or [flow for flow in steps[-1].outputs if is_listed(flow)][:1]
