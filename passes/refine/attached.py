"""Functions and regions that an op runs in a way of its own: a dataset's, or any that we know nothing about."""

from irtool import ir
from irtool.opdefs.datasets import dataset_facts
from irtool.opdefs.definition import Trait
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.registry import definition_of
from irtool.shapes.lattice import compatible
from irtool.structure.flows import captured_operands
from irtool.structure.queries import Body, has_trait
from irtool.structure.tasks import Task

from .branches import absorb_body
from .calls import run_body
from .datasets import take_mapped_shapes
from .frame import Frame
from .plain_ops import run_plain


def run_attached(frame: Frame, op: ir.Operation) -> Task[None]:
    if not run_plain(frame, op):
        return
    if not has_trait(op, Trait.SYMBOL):
        for region in op.regions:
            if region.blocks:
                yield _run_if_data_decides(frame, op, 0, region, frame.premises.declared(region.blocks[0].arguments))
    yield run_mentioned_functions(frame, op)
    if has_trait(op, Trait.MAPS_DATASET):
        take_mapped_shapes(frame, op)


def run_mentioned_functions(frame: Frame, op: ir.Operation) -> Task[None]:
    # Positions start at 1, since position 0 is that of the module which the op may carry.
    for position, mention in enumerate(ir.symbol_references(op.attributes), 1):
        function = frame.program.call_graph.symbol(op, mention)
        if function and has_trait(function, Trait.FUNCTION) and ir.has_body(function):
            yield _run_if_data_decides(frame, op, position, function, _arguments(frame, op, function))


def _run_if_data_decides(frame: Frame, op: ir.Operation, position: int, body: Body, arguments: Tensors) -> Task[None]:
    with frame.apart() as ledger:
        yield run_body(frame, op, position, body, arguments, False)
    absorb_body(frame, op, ledger, None)


def _arguments(frame: Frame, op: ir.Operation, function: ir.Operation) -> Tensors:
    """A dataset's function takes any state, then the components of an element, then what it captures."""
    formals = function.body.arguments
    arguments = list(frame.premises.declared(formals))
    captured = captured_operands(op)
    if captured is None or len(captured) > len(formals):
        return tuple(arguments)
    end = len(formals) - len(captured)
    arguments[end:] = frame.read(captured)
    frame.context.link(formals[end:], captured)
    (dataset,) = frame.read(op.operands[:1])
    components = dataset_facts(dataset).every
    if len(components) == end or (len(components) < end and "initial_state" in _operand_names(op)):
        for position, component in enumerate(components, end - len(components)):
            stated = arguments[position]
            # Sparse and ragged components travel as variants, with the shape of what they encode.
            if component.dtype == stated.dtype != "variant" and compatible(component.shape, stated.shape):
                arguments[position] = component
    return tuple(arguments)


def _operand_names(op: ir.Operation) -> list[str]:
    signature = definition_of(op.name).signature
    return [port.name for port in signature.operands] if signature else []
