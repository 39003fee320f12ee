"""What one row or one box says of a folded scope."""

from collections.abc import Mapping, Sequence

from irtool.reports.flow import Flow, Role, Step
from irtool.reports.labels import kind_of, short_op_name
from irtool.reports.outline import Scope
from irtool.reports.plumbing import is_listed, weight_count

_LONGEST_SUMMARY = 30


def op_summary(scope: Scope, weights: Mapping[Step, Sequence[Flow]]) -> str:
    """Its kinds of op in their order. If they do not all fit, those with the most weights stay."""
    if scope.level.kind == "control":
        return short_op_name(scope.level.op)
    steps = scope.steps()
    totals: dict[str, int] = {}
    for step in [step for step in steps if step.role not in (Role.STATE, Role.INPUT)] or steps:
        kind = kind_of(step)
        totals[kind] = totals.get(kind, 0) + sum(map(weight_count, weights.get(step, ())))
    kept: list[str] = []
    for kind in sorted(totals, key=lambda kind: -totals[kind]):
        if kept and len(", ".join([*kept, kind])) > _LONGEST_SUMMARY:
            break
        kept.append(kind)
    text = ", ".join(kind for kind in totals if kind in kept)
    return text if len(kept) == len(totals) else f"{text} +{len(totals) - len(kept)}"


def results_of(steps: Sequence[Step], exits: Sequence[Flow]) -> Sequence[Flow]:
    """What others read of these steps, or else what the last of them gives."""
    return exits or [flow for flow in steps[-1].outputs if is_listed(flow)][:1]
