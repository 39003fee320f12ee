"""Checks that a module is well formed. Passes run only on verified IR, and rely on its structure."""

from irtool import ir
from irtool.syntax.locations import node_name
from irtool.verifier.checks import InvalidOpError
from irtool.verifier.traversal import ancestors, check_all


def verify(module: ir.Module) -> None:
    """Raise `ir.Error` for the first fault in `module`."""
    try:
        check_all(module.operation)
    except InvalidOpError as fault:
        notes = [ir.diagnose(module.source, op.position, "note", text) for op, text in fault.notes]
        if fault.op.position < 0:
            notes += _whereabouts(module, fault.op)
        raise ir.Error([ir.diagnose(module.source, fault.op.position, "error", fault.message, notes)]) from None


def _whereabouts(module: ir.Module, op: ir.Operation) -> list[ir.Diagnostic]:
    """An op that was imported, or that a pass made, has no line to point at."""
    node = node_name(module, op)
    symbol = next(filter(None, map(ir.symbol_name, ancestors(op))), None)
    parts = [*([f"at node '{node}'"] if node else []), *([f"in @{symbol}"] if symbol else [])]
    return [ir.Diagnostic("note", f"the op is {' '.join(parts)}", module.source.name)] if parts else []
