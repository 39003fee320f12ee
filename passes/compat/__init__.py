"""`-tf-shape-inference`: the types that TensorFlow's own pass gives, without its faults.

The solver refines types, and starts again when a guess proves wrong. Casts and signatures are written afterwards.
"""

from irtool import ir
from irtool.opdefs.interfaces import EmbeddedCall
from irtool.structure.queries import interface_of

from .arguments import argument_types
from .solver import solve
from .visitors import visitor_of
from .writing import write_back


def run(
    module: ir.Module,
    *,
    input_arg_shapes: str = "",
    max_iterations: int = 10,
    enable_stablehlo_propagation: bool = False,
) -> None:
    """Refine types as TensorFlow's pass does.

    `input_arg_shapes` gives the shapes of `main`'s arguments, as in `1,?,3:8`. `max_iterations` is ignored, as
    there is no cap. `enable_stablehlo_propagation` only warns that embedded modules are not rewritten.
    """
    solver = solve(module, visitor_of, argument_types(module, input_arg_shapes))
    write_back(solver)
    for (op, severity), message in solver.reports.items():
        module.report(severity, op, message)
    for op in module.walk() if enable_stablehlo_propagation else ():
        if isinstance(interface_of(op), EmbeddedCall):
            module.report("warning", op, "enable-stablehlo-propagation: irtool does not rewrite the module in this op")
