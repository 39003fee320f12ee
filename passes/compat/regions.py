"""Executor graphs and islands, and the device ops that run one region."""

from irtool import ir

from .solver import Solver


def yielded(region: ir.Region) -> list[ir.Value]:
    terminator = region.blocks[-1].last if region.blocks else None
    return terminator.operands if terminator else []


def graph_or_island(solver: Solver, op: ir.Operation) -> None:
    """The results copy what is yielded, even when it is vaguer."""
    results = op.results
    for index, value in enumerate(yielded(op.regions[0])[: len(results)]):  # `zip` with a keyword is slow.
        result = results[index]
        if result.type is not value.type:
            solver.force(result, value.type)
        if known := solver.known.get(value):
            solver.learn(result, known.passed_on)


def device_region(solver: Solver, op: ir.Operation) -> None:
    for region in op.regions[:1]:
        for result, value in zip(op.results, yielded(region), strict=False):
            solver.merge(result, value.type)


def next_iteration(solver: Solver, sink: ir.Operation) -> None:
    """The Source gives what the Sink takes. TensorFlow refines none of the other ops of a TF1 loop."""
    token, value, *_ = sink.operands
    if isinstance(token.owner, ir.Operation):
        solver.merge(token.owner.results[0], value.type)
