"""From `If`, `Case` and `While`, which name functions, to the ops whose regions call those functions."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, given, placement
from irtool.rewrite import Builder, Rewriter
from irtool.structure.call_graph import CallGraph

GENERATOR_FUNCTIONS = ("init_func", "next_func", "finalize_func")
GENERATOR_ATTRIBUTES = "metadata operandSegmentSizes output_shapes output_types"

_BOOLEAN = ir.TensorType((), ir.I1)


def convert_to_regions(module: ir.Operation, *, forwards_arguments: bool) -> bool:
    """With `forwards_arguments`, a loop's condition yields its arguments too, and generators are converted."""
    graph, rewriter = CallGraph(module), Rewriter()
    for op in [op for op in module.walk() if op.name in ("tf.Case", "tf.If", "tf.While", "tf.GeneratorDataset")]:
        is_generator = op.name == "tf.GeneratorDataset"
        found = [graph.function(op, name) for name in GENERATOR_FUNCTIONS] if is_generator else graph.bodies(op)
        functions = [function for function in found if isinstance(function, ir.Operation)]
        if len(functions) < len(found) or (is_generator and not forwards_arguments):
            continue
        rewriter.before(op)
        operands, attributes = op.operands, given(op, "is_stateless")
        if is_generator:
            regions = [_calling(op, function) for function in functions]
            attributes = given(op, GENERATOR_ATTRIBUTES)
        elif op.name == "tf.While":
            regions = [_calling(op, function) for function in functions]
            _yield_boolean(regions[0].blocks[0], forwards_arguments)
            attributes |= given(op, "parallel_iterations") | {"shape_invariant": op.attributes.get("shape_invariant")}
        else:
            regions = [_calling(op, function, op.operands[1:]) for function in functions]
            operands = op.operands[:1]
        if op.name == "tf.If":
            operands = [_boolean(operands[0], op, rewriter)]
            attributes |= dict(zip(("_then_func_name", "_else_func_name"), map(ir.symbol_name, functions), strict=True))
        attributes |= placement(op)
        types = ir.types_of(op.results)
        rewriter.replace(op, rewriter.create(f"{op.name}Region", operands, attributes, types=types, regions=regions))
    return rewriter.edits > 0


def _calling(op: ir.Operation, function: ir.Operation, values: Sequence[ir.Value] | None = None) -> ir.Region:
    """A region that passes `values`, or else its own arguments, to a function, and yields the results."""
    signature = ir.function_type(function)
    block = ir.Block(signature.inputs if values is None else ())
    builder = Builder().before(op).at_end(block)
    pairs = zip(block.arguments if values is None else values, signature.inputs, strict=True)
    arguments = [builder.cast(value, type) for value, type in pairs]
    callee = ir.SymbolRefAttr(ir.symbol_name(function) or "")
    call = builder.create("func.call", arguments, {"callee": callee}, types=signature.results)
    builder.create("tf.Yield", call.results, types=[])
    return ir.Region([block])


def _boolean(value: ir.Value, user: ir.Operation, rewriter: Rewriter) -> ir.Value:
    return value if value.type is _BOOLEAN else derived(rewriter, user, "tf.ToBool", [value], [_BOOLEAN]).results[0]


def _yield_boolean(condition: ir.Block, forwards_arguments: bool) -> None:
    if terminator := condition.last:
        truth = _boolean(terminator.operands[0], terminator, Rewriter().before(terminator))
        terminator.set_operands([truth, *condition.arguments] if forwards_arguments else [truth])
