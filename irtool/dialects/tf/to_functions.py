"""From `IfRegion`, `CaseRegion` and `WhileRegion` to the ops that name functions."""

from collections.abc import Sequence
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.replacing import element_of, given, placement
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.outlining import Outliner, captured_values, only_call, postorder
from irtool.dialects.tf.to_regions import GENERATOR_ATTRIBUTES, GENERATOR_FUNCTIONS
from irtool.rewrite import Rewriter, producer


def convert_to_functions(module: ir.Module) -> bool:
    """Inner ops go first, and functions from the last to the first, which gives TensorFlow's names and order."""
    outliner, rewriter = Outliner(module), Rewriter()
    for op in [op for function in module.functions[::-1] for op in postorder(function) if op.name in _CONVERTERS]:
        _CONVERTERS[op.name](op, outliner, rewriter.before(op))
    return rewriter.edits > 0


def _replace(
    op: ir.Operation,
    rewriter: Rewriter,
    operands: Sequence[ir.Value],
    attributes: dict[str, Any],
    passed_through: Sequence[ir.Value] = (),
) -> None:
    attributes |= given(op, "is_stateless") | placement(op) | {"_xla_propagate_compile_time_consts": True}
    types = ir.types_of([*op.results, *passed_through])
    functional = rewriter.create(op.name.removesuffix("Region"), [*operands, *passed_through], attributes, types=types)
    rewriter.replace(op, functional.results[: len(op.results)])


def _arguments(call: ir.Operation) -> list[ir.Value]:
    """The operands of a call, before the casts in its block that only change their shapes."""
    values = []
    for value in call.operands:
        while (cast := producer(value, "tf.Cast")) and element_of(cast.operands[0]) is element_of(value):
            value = cast.operands[0]
        values.append(value)
    return values


def _convert_if(op: ir.Operation, outliner: Outliner, rewriter: Rewriter) -> None:
    then, otherwise = map(only_call, op.regions)
    if then and otherwise and _arguments(then) == _arguments(otherwise):
        inputs, callees = _arguments(then), [call.attributes["callee"] for call in (then, otherwise)]
    else:
        inputs, callees = captured_values(op), []
        for side, region in zip(("then", "else"), op.regions, strict=True):
            wanted = attribute(op, f"_{side}_func_name")
            name = outliner.unique(wanted) if wanted else f"{outliner.name_of(op)}_{side}"
            callees.append(outliner.outline(op, region, name, inputs))
    to_bool = producer(op.operands[0], "tf.ToBool")
    condition = (to_bool or op).operands[0]
    _replace(op, rewriter, [condition, *inputs], {"then_branch": callees[0], "else_branch": callees[1]})
    if to_bool and not to_bool.results[0].users:
        rewriter.erase(to_bool)


def _convert_case(op: ir.Operation, outliner: Outliner, rewriter: Rewriter) -> None:
    inputs, name = captured_values(op), outliner.name_of(op)
    branches = [outliner.outline(op, region, f"{name}_branch{i}", inputs) for i, region in enumerate(op.regions)]
    _replace(op, rewriter, [*op.operands, *inputs], {"branches": branches})


def _convert_while(op: ir.Operation, outliner: Outliner, rewriter: Rewriter) -> None:
    calls = [only_call(op.regions[0], is_condition=True), only_call(op.regions[1])]
    inputs: list[ir.Value] = []
    if all(call and call.block and _arguments(call) == call.block.arguments for call in calls):
        cond, body = (call.attributes["callee"] for call in calls if call)
    else:
        inputs, name = captured_values(op), outliner.name_of(op)
        cond = outliner.outline(op, op.regions[0], f"{name}_cond", inputs, results=1)
        body = outliner.outline(op, op.regions[1], f"{name}_body", inputs, returns_inputs=True)
    attributes = {"cond": cond, "body": body, "shape_invariant": op.attributes.get("shape_invariant")}
    attributes["parallel_iterations"] = op.attributes.get("parallel_iterations") or ir.IntegerAttr(10)
    _replace(op, rewriter, op.operands, attributes, inputs)


def _convert_generator(op: ir.Operation, outliner: Outliner, rewriter: Rewriter) -> None:
    if captured_values(op):
        outliner.module.report("error", op, f"'{op.name}' op failed to convert to functional form")
        return
    attributes = {"metadata": ""} | {name: value for name, value in given(op, GENERATOR_ATTRIBUTES).items() if value}
    for key, region in zip(GENERATOR_FUNCTIONS, op.regions, strict=True):
        call, name = only_call(region), f"{outliner.name_of(op)}_{key.removesuffix('_func')}"
        is_plain = call is region.blocks[0].first and call and call.operands == region.blocks[0].arguments
        attributes[key] = call.attributes["callee"] if call and is_plain else outliner.outline(op, region, name, [])
    rewriter.replace(op, rewriter.create("tf.GeneratorDataset", op.operands, attributes, types=ir.types_of(op.results)))


_CONVERTERS = {
    "tf.CaseRegion": _convert_case,
    "tf.GeneratorDatasetRegion": _convert_generator,
    "tf.IfRegion": _convert_if,
    "tf.WhileRegion": _convert_while,
}
