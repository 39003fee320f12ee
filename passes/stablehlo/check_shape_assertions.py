"""`-stablehlo-check-shape-assertions`."""

from irtool import ir
from irtool.dialects.stablehlo.rewrites.assertions import holds, is_shape_assertion
from irtool.shapes import ShapeError


def run(module: ir.Module, *, enable_shape_assertions: bool = True) -> None:
    """Remove the shape assertions that hold, and report those that fail. Those that are undecided stay."""
    for op in [*filter(is_shape_assertion, module.walk())]:
        try:
            if not enable_shape_assertions or holds(op):
                op.erase()
        except ShapeError as error:
            module.report("error", op, str(error))
