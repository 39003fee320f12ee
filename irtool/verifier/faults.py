"""A fault as diagnostics."""

from irtool import ir
from irtool.syntax.locations import node_name
from irtool.verifier.checks import InvalidOpError
from irtool.verifier.traversal import ancestors


def diagnostics_of(module: ir.Module, fault: InvalidOpError) -> list[ir.Diagnostic]:
    op, source = fault.op, module.source
    notes = [ir.diagnose(source, other.position, "note", text) for other, text in fault.notes]
    if op.position < 0:
        notes += _whereabouts(module, op)
    first = ir.diagnose(source, op.position, "error", fault.message, notes)
    if not fault.sequel:
        return [first]
    return [first, ir.diagnose(source, op.position, "error", f"'{op.name}' op {fault.sequel}")]


def _whereabouts(module: ir.Module, op: ir.Operation) -> list[ir.Diagnostic]:
    """An op that was imported, or that a pass made, has no line to point at."""
    node = node_name(module, op)
    symbol = next(filter(None, map(ir.symbol_name, ancestors(op))), None)
    parts = [*([f"at node '{node}'"] if node else []), *([f"in @{symbol}"] if symbol else [])]
    return [ir.Diagnostic("note", f"the op is {' '.join(parts)}", module.source.name)] if parts else []
