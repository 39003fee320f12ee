"""Ops that a refined operand shows to be ill-shaped, as in a branch that is never taken.

TensorFlow's verifier then refuses the pass's output. We give such an op its old operand types, and warn.
"""

from collections.abc import Sequence

from irtool import ir
from irtool.verifier.checks import InvalidOpError, verifying
from irtool.verifier.plans import Plans

from ..engine.casts import Casts
from ..engine.write_back import cast_operands
from .solver import CompatSolver


def hide_ill_shaped_ops(solver: CompatSolver, casts: Casts) -> None:
    needs: dict[ir.Operation, list[ir.Type]] = {}
    plans = Plans()
    with verifying(solver.module):
        for op in solver.unchecked:
            declared = [solver.declared_type(operand) for operand in op.operands]
            if op.block is None or op.regions or declared == ir.types_of(op.operands):
                continue
            fault = _fault(plans, op, op.operands)
            if fault and not _fault(plans, op, ir.Block(declared).arguments):
                needs[op] = declared
                solver.reports[op, "warning"] = f"with refined operands, {fault}; they keep their old types"
    cast_operands(casts, needs)


def _fault(plans: Plans, op: ir.Operation, operands: Sequence[ir.Value]) -> str | None:
    """What TensorFlow's verifier would say of the op with these operands.

    A detached copy is checked, since our verifier is more lenient than TensorFlow's with the nodes of a graph.
    """
    copy = ir.Operation(op.name, operands, ir.types_of(op.results), op.attributes)
    try:
        plans.of(op.name).check(copy)
    except InvalidOpError as fault:
        return fault.message
    finally:
        copy.erase()
    return None
