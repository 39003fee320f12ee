"""Functions and regions that an op runs in a way of its own: a dataset's, or any that we know nothing about."""

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.signature import port_lengths
from irtool.shapes.lattice import compatible
from irtool.structure.tasks import Task

from .calls import call_function
from .frame import Frame, Runs, declared
from .regions import run_region
from .steps import step


def run_attached(frame: Frame, op: ir.Operation) -> Task[None]:
    call_graph = frame.solver.call_graph
    for region in op.regions:
        if region.blocks and op.name not in ("builtin.module", "func.func"):
            yield run_region(frame, op, region, declared(region.blocks[0].arguments), Runs.MAYBE)
    for index, mention in enumerate(ir.symbol_references(op.attributes)):
        function = call_graph.symbol(op, mention)
        if function and function.name == "func.func" and ir.has_body(function):
            yield call_function(frame, op, function, _arguments(frame, op, function), Runs.MAYBE, index)
    step(frame, op)


def _arguments(frame: Frame, op: ir.Operation, function: ir.Operation) -> Tensors:
    """A dataset's function takes any state, then the components of an element, then what it captures."""
    formals = function.body.arguments
    arguments = list(declared(formals))
    captured = _captured(frame, op)
    if captured is None or len(captured) > len(formals):
        return tuple(arguments)
    end = len(formals) - len(captured)
    arguments[end:] = frame.read(captured)
    frame.solver.link(formals[end:], captured)
    (dataset,) = frame.read(op.operands[:1])
    components = dataset.handle.slots if dataset.handle and dataset.handle.kind == "dataset" else ()
    if len(components) == end or (len(components) < end and op.name.endswith(("ReduceDataset", "ScanDataset"))):
        for position, component in enumerate(components, end - len(components)):
            stated = arguments[position]
            # Sparse and ragged components travel as variants, with the shape of what they encode.
            if component and component.dtype == stated.dtype != "variant" and compatible(component.shape, stated.shape):
                arguments[position] = component
    return tuple(arguments)


def _captured(frame: Frame, op: ir.Operation) -> list[ir.Value] | None:
    signature = find_signature(op.name)
    names = [port.name for port in signature.operands] if signature else []
    if not signature or names[:1] != ["input_dataset"] or "other_arguments" not in names:
        return None
    lengths = port_lengths(signature.operands, len(op.operands), frame.solver.inferrer.node(op, ()).attributes)
    if lengths is None:
        return None
    port = names.index("other_arguments")
    return op.operands[sum(lengths[:port]) : sum(lengths[: port + 1])]
