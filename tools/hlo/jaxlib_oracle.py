"""What jaxlib says of a module."""

from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo


def complaint(text: str) -> str:
    """Empty if the module is valid."""
    with make_ir_context():
        try:
            ir.Module.parse(text)
        except ir.MLIRError as error:
            return next((diagnostic.message for diagnostic in error.error_diagnostics), str(error))
    return ""


def refined(text: str, argument_types: list[str]) -> str:
    """The module after StableHLO's own refinement for these arguments, with its locations."""
    stablehlo.register_stablehlo_passes()
    pipeline = f"stablehlo-refine-arguments{{types='{','.join(argument_types)}'}},stablehlo-refine-shapes"
    with make_ir_context():
        module = ir.Module.parse(text)
        passmanager.PassManager.parse(f"builtin.module({pipeline})").run(module.operation)
        return str(module.operation.get_asm(enable_debug_info=True))
