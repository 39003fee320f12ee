"""If and Case. A result is refined only when all branches give the same type: TensorFlow does not join them."""

from collections.abc import Sequence

from irtool import ir
from irtool.structure.tasks import Task

from .calls import push, types_of
from .regions import yielded
from .solver import Solver


def functional_branches(solver: Solver, op: ir.Operation) -> Task[None]:
    functions = solver.call_graph.branches(op)
    for function in functions:
        yield push(solver, op, function, types_of(op.operands[1:]))
    _take_common(solver, op, [solver.result_types(function) if function else () for function in functions])


def region_branches(solver: Solver, op: ir.Operation) -> None:
    _take_common(solver, op, [types_of(yielded(region)) for region in op.regions])


def _take_common(solver: Solver, op: ir.Operation, branches: Sequence[Sequence[ir.Type]]) -> None:
    for result, *types in zip(op.results, *branches, strict=False):
        if len(set(types)) == 1:
            solver.replace(result, types[0])
