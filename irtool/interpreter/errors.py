"""Why a run gave no results, as diagnostics."""

from collections import Counter
from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.interpreter.programs import Site
from irtool.interpreter.summaries import summary
from irtool.opdefs.arrays import dtype_of_value
from irtool.syntax.locations import creation_notes
from irtool.values import Array

_SHOWN_OPERANDS = 8


class RunError(ir.Error):
    """The model fails on these inputs, as it would in its own runtime."""

    place: tuple[Site, ir.Operation] | None = None


class NoValuesError(ir.Error):
    """irtool cannot tell what the model gives. `ops` names those that it has no values for."""

    exit_status = 3
    ops: Sequence[str] = ()


class LimitError(NoValuesError):
    """The run would take more memory or steps than it may."""


def diagnose(
    site: Site, op: ir.Operation, severity: ir.Severity, message: str, notes: Sequence[ir.Diagnostic] = ()
) -> ir.Diagnostic:
    """A diagnostic at the op, or at the one that carries its module, with the line of the user's code that made it."""
    creation = creation_notes(site.program.module, op)
    while site.program.is_embedded and site.parent and site.call:
        op = site.call
        site = site.parent
    return ir.diagnose(site.program.module.source, op.position, severity, message, [*creation, *notes])


def operand_notes(op: ir.Operation, operands: Sequence[Array]) -> list[ir.Diagnostic]:
    pairs = list(zip(op.operands, operands, strict=False))[:_SHOWN_OPERANDS]
    return [
        ir.Diagnostic("note", f"operand {position} is {summary(array, dtype_of_value(value))}")
        for position, (value, array) in enumerate(pairs)
    ]


def failure(site: Site, op: ir.Operation, message: str, operands: Sequence[Array] = ()) -> RunError:
    notes = operand_notes(op, operands)
    error = RunError([diagnose(site, op, "error", f"{site.describe(op)} fails: {message}", notes)])
    error.place = site, op
    return error


def past_limit(site: Site, op: ir.Operation, message: str) -> LimitError:
    return LimitError([diagnose(site, op, "error", f"stopped at {site.describe(op)}: {message}")])


def lack_of_values(site: Site, op: ir.Operation, circumstance: str) -> NoValuesError:
    """It also lists the other ops that have no values, so that one run tells all that is missing."""
    message = f"irtool has no values for {site.describe(op)} {circumstance}".rstrip()
    others = Counter(each.name for each in _ops_without_values(site) if each.name != op.name)
    listing = ", ".join(f"{name} ({count})" for name, count in sorted(others.items()))
    notes = [ir.Diagnostic("note", f"nor for these ops, which the function may also run: {listing}")] if others else []
    error = NoValuesError([diagnose(site, op, "error", message, notes)])
    error.ops = sorted({op.name, *others})
    return error


def _ops_without_values(site: Site) -> Iterator[ir.Operation]:
    while site.parent:
        site = site.parent
    return site.program.ops_without_values(site.function)
