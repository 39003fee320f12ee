"""XLA ops that have a computation attached."""

from contextlib import suppress

from irtool import ir
from irtool.structure.tasks import Task

from ...calls import has_one_user, propagate
from ...combining import can_be_refined, with_shape
from ...solver import CompatSolver, Visitor

SCALAR_COMPUTATIONS = {
    "tf.XlaReduceWindow": ("computation",),
    "tf.XlaSelectAndScatter": ("select", "scatter"),
    "tf.XlaVariadicReduceV2": ("reducer",),
    "tf.XlaVariadicSort": ("comparator",),
}


def scalar_computations(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    for attribute in SCALAR_COMPUTATIONS[op.name]:
        if function := solver.call_graph.function(op, attribute):
            yield propagate(solver, op, function, [with_shape(type, ()) for type in ir.function_type(function).inputs])
    solver.infer(op)


def host_compute(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    """The host's function gets the operands' types, and a copy of each operand that is a constant."""
    function = solver.call_graph.function(op, "shape_inference_graph")
    inside = function.walk() if function and has_one_user(solver, function) else ()
    receive = next((each for each in inside if each.name == "tf._XlaRecvAtHost"), None)
    if function and receive:
        _copy_constants(solver, op, receive, function.body)
        yield propagate(solver, op, function, ir.types_of(op.operands))
    solver.infer(op)


def _copy_constants(solver: CompatSolver, op: ir.Operation, receive: ir.Operation, block: ir.Block) -> None:
    start = block.first or receive
    for operand, received in zip(op.operands, receive.results, strict=False):
        if isinstance(operand.owner, ir.Operation) and operand.owner.name == "tf.Const" and received.users:
            copy = operand.owner.clone()
            copy.insert_before(start)
            solver.agenda.insert(copy, receive)
            solver.agenda.wake(received.users)
            received.replace_uses(copy.results[0])


def embedded_host_compute(solver: CompatSolver, op: ir.Operation) -> None:
    """The op holds its function as text, which is solved for these operands and left as it is."""
    from irtool.syntax.reader import read
    from irtool.verifier import verify

    text = op.attributes.get("host_mlir_module")
    if not isinstance(text, ir.StringAttr) or not text.value or not any(map(can_be_refined, ir.types_of(op.results))):
        return
    with suppress(ir.Error):
        module = read(ir.Source("host_mlir_module", text.value))
        verify(module)
        function = module.lookup("host_func")
        if function and function.name == "func.func" and ir.has_body(function):
            returned = solver.solve_copy(function, tuple(ir.types_of(op.operands)))
            for result, type in zip(op.results, returned, strict=False):
                solver.replace(result, type)


def call_module(solver: CompatSolver, op: ir.Operation) -> None:
    from . import xla_call  # Few models need it, and it brings in the bytecode reader.

    xla_call.call_module(solver, op)


VISITORS: dict[str, Visitor] = {
    **dict.fromkeys(SCALAR_COMPUTATIONS, scalar_computations),
    "tf.XlaCallModule": call_module,
    "tf.XlaHostCompute": host_compute,
    "tf._XlaHostComputeMlir": embedded_host_compute,
}
