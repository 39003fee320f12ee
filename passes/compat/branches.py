"""Branches. A result is refined only when all branches give the same type: TensorFlow does not join them."""

from collections.abc import Sequence

from irtool import ir
from irtool.structure.queries import passed_operands, yielded
from irtool.structure.tasks import Task

from .calls import propagate
from .solver import CompatSolver


def functional_branches(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    functions = solver.call_graph.bodies(op)
    for function in functions:
        yield propagate(solver, op, function, ir.types_of(passed_operands(op)))
    results = [solver.result_types(function) if isinstance(function, ir.Operation) else () for function in functions]
    _take_common(solver, op, results)


def region_branches(solver: CompatSolver, op: ir.Operation) -> None:
    _take_common(solver, op, [ir.types_of(yielded(region)) for region in op.regions])


def _take_common(solver: CompatSolver, op: ir.Operation, branches: Sequence[Sequence[ir.Type]]) -> None:
    for result, *types in zip(op.results, *branches, strict=False):
        if len(set(types)) == 1:
            solver.replace(result, types[0])
