"""The StableHLO inside an `XlaCallModule`: replacing it, and making it a module that stands alone."""

from collections.abc import Mapping

from irtool import ir
from irtool.dialects.stablehlo import make_constant
from irtool.dialects.tf import xla_call
from irtool.formats.format import CannotWrite
from irtool.opdefs.interfaces import Embedded
from irtool.rewrite import Rewriter, constant_of
from irtool.rewrite.constants import dense
from irtool.structure.queries import returns, yielded
from irtool.syntax.strings import quote
from irtool.verifier.types import element, shape

_ONLY_JAX = "only a model that is one XlaCallModule with its weights, as JAX exports it, can be written as StableHLO"


def replaceable_module(op: ir.Operation) -> Embedded | None:
    """None for any other op, and for the first versions of this one, which held text or took sizes as arguments."""
    if op.name != xla_call.OP or not xla_call.is_bytecode(xla_call.payload_of(op)):
        return None
    try:
        embedded = xla_call.open_module(op)
    except ir.Error:
        return None
    return None if embedded.dimensions else embedded


def replace_module(op: ir.Operation, embedded: Embedded) -> bool:
    """False if the payload's version cannot express the module. Results that only repeat operands lose their uses."""
    try:
        xla_call.write_payload(op, embedded.module)
    except CannotWrite:
        return False
    op.set_attribute("Sout", [ir.ShapeAttr(shape(result)) for result in op.results])
    operands = dict(zip(embedded.function.body.arguments, embedded.arguments, strict=True))
    returned, rewriter = yielded(embedded.function.regions[0]), Rewriter().before(op)
    for result, position in zip(op.results, embedded.results, strict=True):
        if returned and (operand := operands.get(returned[position])):
            rewriter.replace_uses(result, operand)
    return True


def standalone_module(module: ir.Module, function: ir.Operation, names: Mapping[ir.Value, str]) -> ir.Module:
    """What the function's one `XlaCallModule` carries, with the function's arguments, results and constants.

    `names` has those of the arguments. Raises `CannotWrite` if the function does anything else.
    """
    call, embedded = _only_call(module, function)
    main, old = embedded.function, embedded.function.body
    block = ir.Block(ir.types_of(function.body.arguments))
    block.argument_locations = [(-1, quote(names[each])) for each in function.body.arguments]
    inside = dict(zip(function.body.arguments, block.arguments, strict=True))

    def brought_in(value: ir.Value) -> ir.Value:
        if value not in inside:
            inside[value] = _constant(constant_of(value), block)
        return inside[value]

    for argument, operand in zip(old.arguments, embedded.arguments, strict=True):
        index = None if operand else dense([embedded.platform_index], (), element(argument.type))
        argument.replace_uses(brought_in(operand) if operand else _constant(index, block))
    (exit,) = returns(main)
    inside.update(zip(call.results, exit.operands, strict=True))
    exit.set_operands(map(brought_in, yielded(function.regions[0])))
    for op in old:
        block.append(op)
    main.regions[0].blocks[:], block.region = [block], main.regions[0]
    ir.set_function_type(main, ir.FunctionType(tuple(ir.types_of(block.arguments)), tuple(ir.types_of(exit.operands))))
    main.attributes = main.attributes.updated({"arg_attrs": None, "res_attrs": None})
    return embedded.module


def _constant(attribute: ir.Attribute | None, block: ir.Block) -> ir.Value:
    op = make_constant(attribute, attribute.type) if isinstance(attribute, ir.ElementsAttr) else None
    assert op, "the function has no other ops"
    block.append(op)
    return op.results[0]


def _only_call(module: ir.Module, function: ir.Operation) -> tuple[ir.Operation, Embedded]:
    ops = [op for op in function.body if op.next and not (op.results and constant_of(op.results[0]))]
    calls = [op for op in ops if op.name == xla_call.OP]
    if stray := next((op for op in ops if op not in calls[:1]), None if calls else function):
        raise _refusal(module, stray, f"cannot write '{stray.name}': {_ONLY_JAX}" if ops else _ONLY_JAX)
    embedded = replaceable_module(calls[0])
    if embedded is None:
        raise _refusal(module, calls[0], "the module inside this op is too old or too new to be written alone")
    types = ir.function_type(embedded.function)
    if embedded.callbacks or not all(isinstance(each, ir.TensorType) for each in (*types.inputs, *types.results)):
        raise _refusal(module, calls[0], "the module inside this op has effects, or calls back into TensorFlow")
    return calls[0], embedded


def _refusal(module: ir.Module, op: ir.Operation, reason: str) -> CannotWrite:
    return CannotWrite([ir.diagnose(module.source, op.position, "error", reason)])
