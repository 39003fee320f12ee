"""Wrappers, such as executor graphs and islands, and the back edge of a TF1 loop."""

from irtool import ir
from irtool.structure.queries import yielded

from .solver import CompatSolver


def exact_wrapper(solver: CompatSolver, op: ir.Operation) -> None:
    """The results copy what is yielded, even when it is vaguer."""
    results = op.results
    values = yielded(op.regions[0])
    for index in range(min(len(values), len(results))):  # `zip` with a keyword is slow.
        value, result = values[index], results[index]
        if result.type is not value.type:
            solver.force(result, value.type)
        if known := solver.known.get(value):
            solver.learn(result, known.passed_on)


def lenient_wrapper(solver: CompatSolver, op: ir.Operation) -> None:
    for region in op.regions[:1]:
        for result, value in zip(op.results, yielded(region), strict=False):
            solver.merge(result, value.type)


def next_iteration(solver: CompatSolver, sink: ir.Operation) -> None:
    """The source gives what the sink takes. TensorFlow refines none of the other ops of a TF1 loop."""
    token, value, *_ = sink.operands
    if isinstance(token.owner, ir.Operation):
        solver.merge(token.owner.results[0], value.type)
