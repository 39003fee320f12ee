"""Checks that a module is well formed. Passes run only on verified IR, and rely on its structure."""

from irtool import ir
from irtool.verifier.checks import InvalidOpError
from irtool.verifier.faults import diagnostics_of
from irtool.verifier.traversal import check_all


def verify(module: ir.Module) -> None:
    """Raise `ir.Error` for the first fault in `module`."""
    try:
        check_all(module)
    except InvalidOpError as fault:
        raise ir.Error(diagnostics_of(module, fault)) from None
