"""What jaxlib says of a module."""

from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir


def complaint(text: str) -> str:
    """Empty if the module is valid."""
    with make_ir_context():
        try:
            ir.Module.parse(text)
        except ir.MLIRError as error:
            return next((diagnostic.message for diagnostic in error.error_diagnostics), str(error))
    return ""
