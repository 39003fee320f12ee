"""Where an op hands values on unchanged: into and out of the code that it runs, or from operands to results."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.conversion import plain_attributes
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop, RegionLoop, Route, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import port_lengths
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import (
    back_edge,
    blocks_of,
    edges,
    exits_of,
    has_trait,
    loop_ties,
    passed_operands,
    wrapped_values,
)

Flow = tuple[ir.Value, ir.Value]
"""A source, and a value that it may become."""


def flows_through(call_graph: CallGraph, op: ir.Operation) -> Iterable[Flow] | None:
    """None for an op whose definition does not say."""
    definition = definition_of(op.name)
    interface = definition.interface
    if isinstance(interface, Wrapper):
        return zip(wrapped_values(op), op.results, strict=False)
    if isinstance(interface, Call | Branch | Loop):
        return _through_bodies(call_graph, op, isinstance(interface, Loop))
    if isinstance(interface, RegionLoop):
        return [(source, target) for tied, arriving in loop_ties(op) for target in tied for source in arriving]
    if isinstance(interface, Route):
        sent = back_edge(op.results[0]) if op.results else None
        return [(source, result) for source in ([sent] if sent else op.operands) for result in op.results]
    if op.successors and op.block:
        return [flow for to, values in edges(op.block) for flow in zip(values or (), to.arguments, strict=False)]
    return zip(op.operands, op.results, strict=False) if Trait.IDENTITY in definition.traits else None


def _through_bodies(call_graph: CallGraph, op: ir.Operation, is_loop: bool) -> list[Flow]:
    """A loop's results stand for its state, which its operands start and its body renews."""
    passed, bodies = passed_operands(op), call_graph.bodies(op)
    flows = list(zip(passed, op.results, strict=False)) if is_loop else []
    for body in bodies:
        for entry in blocks_of(body)[:1]:
            flows += zip(op.results if is_loop else passed, entry.arguments, strict=False)
    for body in bodies[1:] if is_loop else bodies:
        flows += [flow for exit in exits_of(body) for flow in zip(exit.operands, op.results, strict=False)]
    return flows


def named_functions(call_graph: CallGraph, op: ir.Operation) -> list[ir.Operation]:
    if op not in call_graph.holder:
        return []
    symbols = [call_graph.symbol(op, reference) for reference in ir.symbol_references(op.attributes)]
    return [symbol for symbol in symbols if symbol and has_trait(symbol, Trait.FUNCTION)]


def captured_operands(op: ir.Operation) -> list[ir.Value] | None:
    """For an op that applies a function to a dataset, the operands that are the function's last arguments."""
    signature = definition_of(op.name).signature
    if not signature or not signature.operands or signature.operands[0].name != "input_dataset":
        return None
    names = [port.name for port in signature.operands]
    lengths = port_lengths(signature.operands, len(op.operands), plain_attributes(op.attributes))
    if lengths is None or "other_arguments" not in names:
        return None
    port = names.index("other_arguments")
    return op.operands[sum(lengths[:port]) : sum(lengths[: port + 1])]
