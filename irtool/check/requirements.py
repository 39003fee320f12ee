"""Finding the values that are less resolved than `--require` asks."""

from collections.abc import Iterator
from typing import Literal

from irtool import ir
from irtool.reports.records import FunctionShapes, Row, ShapeReport

Requirement = Literal["ranked", "static"]

_REFUSED_STATUSES = {"ranked": ("unranked",), "static": ("unranked", "unknown", "symbolic")}


def unresolved(
    module: ir.Module, report: ShapeReport, requirement: Requirement, results_only: bool
) -> Iterator[ir.Diagnostic]:
    entries = [function for function in report.functions if ir.is_public(function.operation)] or report.functions
    for function in entries if results_only else _with_callees(entries, report):
        for row in function.results if results_only else [*function.arguments, *function.values]:
            if row.status in _REFUSED_STATUSES[requirement]:
                subject = f"result {row.port}" if results_only else _name(row)
                message = f"{subject} of @{function.name} is not {requirement}: {row.type}"
                yield ir.diagnose(module.source, row.position, "error", message)


def _with_callees(entries: list[FunctionShapes], report: ShapeReport) -> list[FunctionShapes]:
    """What nothing calls does not count, or the function that restores a checkpoint would fail every SavedModel."""
    reached = list(entries)
    unreached = {function.name: function for function in report.functions}
    for function in entries:
        unreached.pop(function.name, None)
    for function in reached:
        for attributes in dict.fromkeys(op.attributes for op in function.operation.walk()):
            for mention in ir.symbol_references(attributes):
                if callee := unreached.pop((mention.name, *mention.nested)[-1], None):
                    reached.append(callee)
    return reached


def _name(row: Row) -> str:
    if row.op is None:
        return f"argument '{row.node}'"
    return f"'{row.node}:{row.port}' ({row.op})" if row.node else f"result {row.port} of '{row.op}' in the body"
