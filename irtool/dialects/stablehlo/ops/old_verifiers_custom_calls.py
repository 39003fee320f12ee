"""The attributes of `custom_call`: its configuration, layouts and aliases."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, fields_of
from irtool.dialects.stablehlo.ops.constraints import counted, violation
from irtool.opdefs.conversion import plain_value
from irtool.shapes import Tensor
from irtool.verifier.checks import Check, types_of

_TYPED_FFI = ir.IntegerAttr(4, ir.I32)


def _custom_call(op: ir.Operation) -> None:
    config = op.attributes.get("backend_config")
    if config is not None and isinstance(config, ir.DictAttr) != (op.attributes.get("api_version") is _TYPED_FFI):
        raise violation("", "backend_config must be a dictionary if api_version is 4, and otherwise a string")
    results = types_of(op.results)
    output = results[0] if len(results) == 1 else ir.TupleType(results)
    if ("operand_layouts" in op.attributes) != ("result_layouts" in op.attributes):
        raise violation("", "operand_layouts and result_layouts must be given together")
    if "operand_layouts" in op.attributes:
        _expect_layouts(op, "operand_layouts", types_of(op.operands))
        _expect_layouts(op, "result_layouts", output.items if isinstance(output, ir.TupleType) else results)
    aliases = op.attributes.get("output_operand_aliases")
    for alias in aliases.items if isinstance(aliases, ir.ArrayAttr) else ():
        fields = fields_of(alias, "output_operand_alias")
        operand = _member(
            ir.TupleType(types_of(op.operands)), (fields["operand_index"], *fields["operand_tuple_indices"])
        )
        result = _member(output, fields["output_tuple_indices"])
        if operand is not result:
            raise violation("", f"A result of type {result} cannot alias an operand of type {operand}")


def _expect_layouts(op: ir.Operation, name: str, types: Sequence[ir.Type]) -> None:
    layouts: Sequence[Tensor] = plain_value(op.attributes[name])
    counted("", name, layouts, len(types))
    for layout, type in zip(layouts, types, strict=True):
        if isinstance(type, ir.TupleType):
            raise violation("", f"{name} cannot describe a tuple")
        shape = type.shape if isinstance(type, ir.TensorType | ir.ShapedType) else ()
        if shape is not None and (layout.shape != (len(shape),) or set(layout.value or ()) != set(range(len(shape)))):
            raise violation("", f"{name} must list each axis of {type} once")


def _member(type: ir.Type, path: Axes) -> ir.Type:
    for index in path:
        if not isinstance(type, ir.TupleType) or not 0 <= index < len(type.items):
            raise violation("", f"An alias has the index {index}, which is out of range for {type}")
        type = type.items[index]
    return type


CHECKS: dict[str, Check] = {"custom_call": _custom_call}
