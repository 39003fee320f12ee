"""`custom_call`: the conventions that any target may use, and the targets that JAX emits."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, fields_of
from irtool.dialects.stablehlo.ops.constraints import (
    counted,
    hlo_rule,
    hlo_values,
    of_rank,
    one_shape,
    ranked,
    same_dims,
    spelled_shape,
    vector,
    violation,
)
from irtool.dialects.stablehlo.ops.sorting import top_k
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.dialects.stablehlo.ops.windows import reduce_window
from irtool.dialects.stablehlo.targets import dictionary_named, kind_of
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.parts import exact_dtypes, partial_values
from irtool.shapes import (
    Dim,
    Shape,
    ShapeError,
    Tensor,
    brief,
    data_decides,
    is_true,
    merge,
    normalize_axis,
    require,
    same,
)
from irtool.values import Array, Runtime
from irtool.values.indexing import Elements
from irtool.verifier.checks import types_of

_JAX_APPENDIX = re.compile(r"\.? (?:Obtained dimension variables:|Please see https:).*", re.DOTALL)

Attributes = Mapping[str, Any]
Target = Callable[[Sequence[Tensor], Sequence[Tensor], Attributes], list[Shape]]
"""Takes the operands, the results as they are declared, and the attributes."""


@hlo_rule("custom_call")
def custom_call(
    *operands: Tensor,
    call_target_name: str,
    indices_of_shape_operands: Tensor | None = None,
    output_operand_aliases: Sequence[ir.Attribute] = (),
    declared: list[Tensor],
    **attributes: Any,
) -> list[Shape]:
    shapes = [result.shape for result in declared]
    arguments: Sequence[Tensor] = operands
    if indices_of_shape_operands is not None and None not in shapes:
        places = [_operand_index(place, operands) for place in indices_of_shape_operands.ints() or ()]
        counted("", "indices_of_shape_operands", places, len(declared))
        pairs = zip(places, declared, strict=True)
        shapes = [spelled_shape("", f"Operand {place}", operands[place], result) for place, result in pairs]
        arguments = [operand for place, operand in enumerate(operands) if place not in places]
    for alias in output_operand_aliases:
        _share_shape(fields_of(alias, "output_operand_alias"), operands, shapes)
    target = _TARGETS[kind_of(call_target_name)]
    return list(map(merge, shapes, target(arguments, declared, attributes)))


@partial_values("stablehlo.custom_call")
def passed_elements(*operands: Tensor, call_target_name: str, results: list[Tensor]) -> Elements | None:
    is_identity = kind_of(call_target_name) == "identity" and operands and len(results) == 1
    return operands[0].value if is_identity and operands[0].dtype == results[0].dtype else None


@hlo_values("custom_call")
@exact_dtypes
def custom_call_values(
    *operands: Array,
    call_target_name: str,
    indices_of_shape_operands: Tensor | None = None,
    results: list[Tensor],
    runtime: Runtime,
    **attributes: Any,
) -> list[Array]:
    from irtool.dialects.stablehlo import target_values  # Late: it imports most families, and only a run needs it.

    places = indices_of_shape_operands and indices_of_shape_operands.value
    arguments = [operand for place, operand in enumerate(operands) if place not in (places or ())]
    return target_values.computed(target_values.Call(call_target_name, arguments, results, attributes, runtime))


def _operand_index(index: Dim, operands: Sequence[Tensor]) -> int:
    if not isinstance(index, int) or not 0 <= index < len(operands):
        raise ShapeError(f"There is no operand {brief(index)}: the call has {len(operands)}")
    return index


def _share_shape(alias: Attributes, operands: Sequence[Tensor], shapes: list[Shape]) -> None:
    """A result that takes over the buffer of an operand has its shape."""
    operand = operands[_operand_index(alias["operand_index"], operands)]
    path = alias["output_tuple_indices"] if len(shapes) > 1 else (0, *alias["output_tuple_indices"])
    if len(path) == 1 and 0 <= path[0] < len(shapes) and operand.shape is not None:
        shape = shapes[path[0]]
        what = "A result and the operand that it aliases"
        shapes[path[0]] = operand.shape if shape is None else same_dims("", what, shape, operand.shape)


def _as_declared(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    return [result.shape for result in results]


def _unknown(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    data_decides()
    return _as_declared(operands, results, attributes)


def _like_operand(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    if len(operands) != len(results):
        return _unknown(operands, results, attributes)
    return [operand.shape for operand in operands]


def _of_square_matrices(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    operands[0].at_least(2)
    same(operands[0].dim(-2), operands[0].dim(-1))
    return _as_declared(operands, results, attributes)


def _shape_assertion(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    """The first operand must be true. The others go in the place of `{0}`, `{1}`, … in the message."""

    def shown(placeholder: re.Match[str]) -> str:
        index = int(placeholder[1]) + 1
        return brief(operands[index].scalar()) if index < len(operands) else placeholder[0]

    of_rank("", "The condition", operands[0], 0)
    claim = is_true(operands[0].scalar())
    message = _JAX_APPENDIX.sub("", str(attributes.get("error_message", "A shape assertion fails")))
    require(claim, re.sub(r"\{(\d{1,3})}", shown, message) if claim is False else message)
    return _as_declared(operands, results, attributes)


def _dynamic_top_k(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    counted("", "The list of operands", operands, 2)
    return [top_k(operands[0], operands[1].scalar())] * len(results)


def _top_k(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    k = dictionary_named(attributes, "mhlo.attributes").get("k")
    return [top_k(operands[0], k) if isinstance(k, int) else None] * len(results)


def _approximate_top_k(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    """The operands are the inputs, as many initial values, and `k` unless an attribute gives it."""
    options = dictionary_named(attributes, "mhlo.backend_config")
    if "reduction_dim" not in options or not options.get("aggregate_to_topk"):
        return _unknown(operands, results, attributes)
    dims = one_shape("", "Inputs", operands[: len(results)])
    k = options["top_k"] if "top_k" in options else operands[-1].scalar()
    return [top_k(Tensor(dims), k, normalize_axis(options["reduction_dim"], len(dims)))] * len(results)


def _dynamic_windows(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    counted("", "The list of operands", operands, 2 * len(results) + 5)
    *reduced, sizes, strides, base_dilations, dilations, padding = operands
    rank = len(ranked(operands[0]))
    dims = reduce_window(
        *reduced,
        window_dimensions=vector("C4", "window_dimensions", sizes, rank),
        window_strides=vector("C6", "window_strides", strides, rank),
        base_dilations=vector("C8", "base_dilations", base_dilations, rank),
        window_dilations=vector("C10", "window_dilations", dilations, rank),
        padding=padding,
        result_dtypes=[result.dtype for result in results],
    )
    return [dims] * len(results)


def _dynamic_bits(operands: Sequence[Tensor], results: Sequence[Tensor], attributes: Attributes) -> list[Shape]:
    counted("", "The list of operands", operands, 2)
    return [operands[0].shape, spelled_shape("", "output_shape", operands[1], results[-1])]


_TARGETS: dict[str | None, Target] = {
    None: _unknown,
    "identity": _like_operand,
    "elementwise": _like_operand,
    "declared": _as_declared,
    "square matrices": _of_square_matrices,
    "assertion": _shape_assertion,
    "top k": _top_k,
    "dynamic top k": _dynamic_top_k,
    "approximate top k": _approximate_top_k,
    "windows": _dynamic_windows,
    "random bits": _dynamic_bits,
}


_TYPED_FFI = ir.IntegerAttr(4, ir.I32)


def _check_custom_call(op: ir.Operation) -> None:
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


verify("custom_call", _check_custom_call, shapes=None)
