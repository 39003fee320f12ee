"""A comparison as the diagnostics of a gate."""

from collections.abc import Iterator

from irtool import ir
from irtool.comparing.comparison import Comparison
from irtool.comparing.report import findings, headline


def diagnostics_of(comparison: Comparison, module: ir.Module, unknown: ir.Severity) -> Iterator[ir.Diagnostic]:
    """Each stands where the versions part in the new `module`. `unknown` is the severity of that verdict."""
    for function in comparison.functions:
        if function.verdict in ("differs", "unknown"):
            notes = tuple(ir.Diagnostic("note", text.strip()) for text, style in findings(function) if style != "faint")
            parting = function.parting
            line = parting.line if parting and parting.kind != "removed" else None
            severity = "error" if function.verdict == "differs" else unknown
            yield ir.Diagnostic(severity, headline(function), module.source.name, line or 0, 1, notes=notes)
        else:
            for warning in function.warnings:
                yield ir.Diagnostic("warning", f"@{function.name}: {warning}", module.source.name)
