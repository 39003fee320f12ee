"""`-tf-shape-inference`: the types that TensorFlow's own pass gives, without its faults.

The solver refines types, and starts again when a guess proves wrong. Casts and signatures are written afterwards.
"""

from irtool import ir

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

    `input_arg_shapes` gives the shapes of `main`'s arguments, as in `1,?,3:8`. The other options are accepted and
    ignored: there is no cap on iterations, and `tf.XlaCallModule` keeps its declared types.
    """
    solver = solve(module, visitor_of, argument_types(module, input_arg_shapes))
    write_back(solver)
    for (op, severity), message in solver.reports.items():
        module.report(severity, op, message)
