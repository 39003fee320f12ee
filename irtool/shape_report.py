"""What `irtool shapes` and `irtool explain` show, for Python."""

from collections.abc import Sequence
from typing import cast

from irtool import api
from irtool.pass_registry import passes_module
from irtool.reports.records import Explanation, ShapeReport


@api.collector_paused()
def shapes_of(module: api.Module | str, inputs: Sequence[str] = ()) -> ShapeReport:
    """Run `-refine-shapes` on a module, in place, or on MLIR text, and describe every value.

    `inputs` are as for `--input`. Contradictions raise `Error`; warnings are left in the module's `diagnostics`.
    """
    return cast(ShapeReport, passes_module("refine.report").report_shapes(_verified(module), _listed(inputs)))


@api.collector_paused()
def explain(
    module: api.Module | str, target: str | None = None, inputs: Sequence[str] = (), function: str | None = None
) -> Explanation:
    """Refine as `shapes_of` does, and find the root causes of what stays unknown.

    `target` is a node name, a `%value` or a line number, looked for in `function` or in all of them.
    """
    explanation = passes_module("refine.explanation").explain(_verified(module), _listed(inputs), target, function)
    return cast(Explanation, explanation)


def _verified(module: api.Module | str) -> api.Module:
    if isinstance(module, str):
        return api.parse(module)
    module.verify()
    return module


def _listed(inputs: Sequence[str]) -> Sequence[str]:
    return [inputs] if isinstance(inputs, str) else inputs
