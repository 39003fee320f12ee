"""Checks that a module is well formed. Passes run only on verified IR, and rely on its structure."""

from irtool import ir
from irtool.dialects.verifier.checks import InvalidOpError
from irtool.dialects.verifier.traversal import check_all


def verify(module: ir.Module) -> None:
    """Raise `ir.Error` for the first fault in `module`."""
    try:
        check_all(module.operation)
    except InvalidOpError as fault:
        notes = [ir.diagnose(module.source, op.position, "note", text) for op, text in fault.notes]
        raise ir.Error([ir.diagnose(module.source, fault.op.position, "error", fault.message, notes)]) from None
