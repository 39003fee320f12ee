"""The analysis of a module, and what `irtool shapes`, `explain` and `signature` show of it, for Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from irtool import api, ir
from irtool.analysis import Analysis
from irtool.pipeline.registry import passes_module
from irtool.reports.records import Explanation, ShapeReport
from irtool.reports.signature_ports import result_facts

if TYPE_CHECKING:
    from irtool.reports.signature import ModelSignature


@api.collector_paused()
def analyze(module: ir.Module | str, inputs: Sequence[str] = ()) -> Analysis:
    """What `-refine-shapes` proves, without changing the module. Contradictions are among its `diagnostics`."""
    return cast(Analysis, passes_module("refine").analyze(verified(module), _listed(inputs)))


def analyze_verified(module: ir.Module, inputs: Sequence[str] = ()) -> Analysis:
    """The analysis for a report, of a module that has not been edited since it was verified.

    It holds only within the bounds that `exact_while` gives, so no rewrite or proof may use it.
    """
    analysis = cast(Analysis, passes_module("refine").analyze_for_report(module, _listed(inputs)))
    for entry in analysis.exported:  # Every command shows the results, so their sizes are numbered first.
        for fact in result_facts(entry):
            analysis.names.name_all(fact.shape)
    return analysis


@api.collector_paused()
def shapes_of(module: api.Module | str, inputs: Sequence[str] = ()) -> ShapeReport:
    """Run `-refine-shapes` on a module, in place, or on MLIR text, and describe every value.

    `inputs` are as for `--input`. Contradictions raise `Error`; warnings are left in the module's `diagnostics`.
    """
    from irtool.reports.rows import Reporter

    return Reporter(_refined(module, inputs)).report()


@api.collector_paused()
def explain(
    module: api.Module | str, target: str | None = None, inputs: Sequence[str] = (), function: str | None = None
) -> Explanation:
    """Refine as `shapes_of` does, and find the root causes of what stays unknown.

    `target` is a key, a node name, a `%value` or a line number, looked for in `function` or in all of them.
    """
    from irtool.reports import explanation

    return explanation.explain(_refined(module, inputs), target, function)


@api.collector_paused()
def signature_of(module: ir.Module | str, inputs: Sequence[str] = ()) -> list[ModelSignature]:
    """What each public function takes, gives and requires. Leaves the module as it is; contradictions raise `Error`."""
    from irtool.reports.fetched_ranks import analyze_for_signature
    from irtool.reports.signature import signatures_in

    analysis = analyze_for_signature(verified(module), _listed(inputs), analyze_verified)
    if analysis.has_errors:
        raise ir.Error(analysis.diagnostics)
    return signatures_in(analysis)


def _refined(module: api.Module | str, inputs: Sequence[str]) -> Analysis:
    analysis = cast(Analysis, passes_module("refine").refine(verified(module), _listed(inputs)))
    if analysis.has_errors:
        raise ir.Error(analysis.diagnostics)
    return analysis


def verified(module: ir.Module | str) -> ir.Module:
    if isinstance(module, str):
        return api.parse(module)
    if isinstance(module, api.Module):
        module.verify()
    return module


def _listed(inputs: Sequence[str]) -> Sequence[str]:
    return [inputs] if isinstance(inputs, str) else inputs
