"""The ops that stand for XLA's."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute
from irtool.opdefs.parts import verifier
from irtool.syntax.reader import read
from irtool.verifier import verify
from irtool.verifier.checks import InvalidOpError, expect, find_function, invalid, once_per_case, signature_of
from irtool.verifier.declared import grouped
from irtool.verifier.types import (
    INFERENCE_FAILED,
    constant_shape,
    differ,
    element,
    expect_inferred,
    expect_rank,
    integers,
    listed,
    rank,
    shape,
    shapes_agree,
    static,
)


def _function(op: ir.Operation, name: str, if_missing: str) -> ir.Operation:
    function = find_function(op, op.attributes[name])
    if function is None:
        raise invalid(op, if_missing)
    return function


def _binary_function(op: ir.Operation, name: str, role: str) -> ir.FunctionType:
    signature = signature_of(_function(op, name, f"has no {role} function specified"))
    count = len(signature.inputs)
    expect(op, count == 2, f"expects {role} function to take 2 parameters, but has {count} parameter(s)")
    return signature


def _expect_one_block(op: ir.Operation, name: str) -> None:
    regions = _function(op, name, f"No {name}").regions
    expect(op, regions and len(regions[0].blocks) == 1, f"{name} has more than one block")


def _expect_one_per_axis(op: ir.Operation, vector: ir.Value, subject: str) -> None:
    sizes, count = static(constant_shape(vector)), rank(op.operands[0])
    if sizes is not None and differ(prod(sizes), count):
        raise invalid(op, f"expects the size of {subject}to be equal to the input rank ({prod(sizes)} vs. {count})")


def _expect_pairs(op: ir.Operation, padding: ir.Value) -> None:
    if (sizes := constant_shape(padding)) is not None and sizes[1:] != (2,):
        raise invalid(op, f"expects padding to be a matrix with minor dimension 2, got {listed(sizes)}")


def _expect_one_shape(op: ir.Operation, inputs: Sequence[ir.Value], name: str) -> None:
    first, *others = (static(shape(each)) for each in inputs)
    for index, sizes in enumerate(others, 1):
        if first is not None and sizes not in (None, first):
            other = f"different than the shape of {name}[0]: {listed(first)}"
            raise invalid(op, f"{name}[{index}] has shape [{listed(sizes or ())}] {other}")


@verifier("XlaReduceWindow")
def _reduce_window(op: ir.Operation) -> None:
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    for name, vector in zip(names, op.operands[2:6], strict=True):
        if (sizes := constant_shape(vector)) is not None:
            expect(op, len(sizes) == 1, f"expects the rank of {name}to be 1, got {len(sizes)}")
        _expect_one_per_axis(op, vector, f"{name} ")
    _expect_pairs(op, op.operands[6])
    _binary_function(op, "computation", "reduction")


@verifier("XlaSelectAndScatter")
def _select_and_scatter(op: ir.Operation) -> None:
    _expect_one_per_axis(op, op.operands[1], "window_dimensions")
    _expect_one_per_axis(op, op.operands[2], "window_strides")
    _expect_pairs(op, op.operands[3])
    results = _binary_function(op, "select", "select").results
    if list(map(element, results)) != [ir.I1]:
        found = f"'{results[0]}'" if results else "none"
        raise invalid(op, f"expects select function to return a single boolean result but got {found}")
    _binary_function(op, "scatter", "scatter")


@verifier("XlaVariadicReduce")
@once_per_case
def _variadic_reduce(op: ir.Operation) -> None:
    dtypes = {element(each.type) for each in grouped(op)[0]}
    expect(op, dtypes, "No input")
    expect(op, len(dtypes) == 1, "This version is limited to operands of the same dtype")


@verifier("XlaVariadicReduceV2")
def _variadic_reduce_v2(op: ir.Operation) -> None:
    inputs, starts = grouped(op)
    expect(op, inputs, "No inputs")
    if len(inputs) != len(starts):
        raise invalid(op, f"Number of inputs ({len(inputs)}) is different than number of init_values ({len(starts)})")
    _expect_one_shape(op, inputs, "inputs")
    sizes = static(shape(inputs[0]))
    if sizes is not None and len(attribute(op, "dimensions_to_reduce")) > len(sizes):
        raise invalid(op, "Invalid dimensions_to_reduce argument to XlaVariadicReduceV2")
    for index, start in enumerate(starts):
        expect_rank(op, start, 0, f"init_values[{index}] must be a scalar but got [{listed(shape(start) or ())}]")
    _expect_one_block(op, "reducer")


@verifier("XlaVariadicSort")
def _variadic_sort(op: ir.Operation) -> None:
    *inputs, axis = op.operands
    expect(op, inputs, "No inputs")
    _expect_one_shape(op, inputs, "input")
    expect(op, not constant_shape(axis), "dimension must be a scalar")
    _expect_one_block(op, "comparator")


@verifier("XlaConvV2")
@once_per_case
def _convolution(op: ir.Operation) -> None:
    shapes = [sizes for sizes in map(constant_shape, op.operands[2:]) if sizes is not None]
    if len(shapes) == 5:
        strides, padding, lhs_dilation, rhs_dilation, group_count = shapes
        expect(op, len(strides) == 1, "expects window_stride to be a vector")
        expect(op, padding[1:] == (2,), "expects padding to be a matrix with minor dimension 2")
        # The misspelling is TensorFlow's.
        expect(op, len(lhs_dilation) == 1, "expects lhs_dilation to be a vecotr")
        expect(op, len(rhs_dilation) == 1, "expects rhs_dilation to be a vecotr")
        expect(op, not group_count, "expects feature_group_count to be a scalar")


def _not_inferred(op: ir.Operation, message: str) -> InvalidOpError:
    return InvalidOpError(op, message, sequel=INFERENCE_FAILED)


@verifier("XlaBroadcastHelper")
@once_per_case
def _broadcast_helper(op: ir.Operation) -> None:
    shapes = _broadcast_pair(op, shape(op.operands[0]), shape(op.operands[1]), integers(op.operands[2]))
    elements = [element(operand.type) for operand in op.operands]
    expect_inferred(op, list(map(ir.TensorType, shapes, elements)))


def _broadcast_pair(
    op: ir.Operation, lhs: ir.StaticShape, rhs: ir.StaticShape, axes: tuple[int, ...] | None
) -> tuple[ir.StaticShape, ir.StaticShape]:
    if lhs is None or rhs is None or axes is None:
        return None, None
    if not axes:
        if lhs and rhs and len(lhs) != len(rhs):
            wanted = "both arguments must have equal rank or at least one argument must be a scalar"
            raise _not_inferred(op, f"if broadcast_dims is empty, {wanted}")
        return lhs, rhs
    short, long = (lhs, rhs) if len(lhs) < len(rhs) else (rhs, lhs)
    if len(axes) != len(short):
        raise _not_inferred(op, "broadcast_dims must have size equal to the smaller argument rank")
    placed: dict[int, int | None] = {}
    for axis, size in zip(axes, short, strict=True):
        if not 0 <= axis <= len(long):
            raise _not_inferred(op, "out of range broadcast dim")
        if axis in placed:
            raise _not_inferred(op, "broadcast_dims has duplicates")
        placed[axis] = size
    widened = tuple(placed.get(axis, 1) for axis in range(len(long)))
    return (widened, rhs) if len(lhs) < len(rhs) else (lhs, widened)


@verifier("XlaSetDynamicDimensionSize")
@once_per_case
def _set_dynamic_size(op: ir.Operation) -> None:
    sizes, axes = shape(op.operands[0]), integers(op.operands[1])
    if sizes is not None:
        if axes and not 0 <= axes[0] < len(sizes):
            raise _not_inferred(op, f"dim_index ({axes[0]}) is out of range [0, {len(sizes)})")
        sizes = tuple(size if axes and axis != axes[0] else None for axis, size in enumerate(sizes))
    expect_inferred(op, [ir.TensorType(sizes, element(op.operands[0].type))])


@verifier("SetStaticDimensionBounds")
@once_per_case
def _set_static_bounds(op: ir.Operation) -> None:
    input, bounds = op.operands
    supported = "only tensors of rank 1,2 are supported"
    expect_rank(op, input, range(3), f"was used with an input tensor with rank > 2, {supported}")
    expect_rank(op, bounds, 1, "static shape must be of rank 1 (vector)")
    agree = shapes_agree(shape(bounds), (rank(input),))
    expect(op, agree, "static shape must have num_elements == rank of input tensor")


@verifier("XlaCallModule")
def _call_module(op: ir.Operation) -> None:
    for reference in ir.symbol_references(op.attributes.get("function_list") or ir.UNIT):
        expect(op, find_function(op, reference), f"refers to an undefined function: @{reference.name}")


@verifier("_XlaHostComputeMlir")
@once_per_case
def _host_compute(op: ir.Operation) -> None:
    if not (text := attribute(op, "host_mlir_module")):
        return
    try:
        module = read(ir.Source("host_mlir_module", text))
        verify(module)
    except ir.Error as error:
        first = error.diagnostics[0]
        cause = f"could not parse MLIR module-:{first.line}:{first.column}: error: {first.message}"
        raise InvalidOpError(op, f"attribute 'host_mlir_module' can not be deserialized. {cause}") from None
    function = module.lookup("host_func")
    if function not in module.functions or function is None:
        problem = "does not contain 'host_func' function."
        raise InvalidOpError(op, f"serialized module in attribute 'host_mlir_module' {problem}")
    signature = ir.function_type(function)
    for theirs, their_name, ours, our_name, both in (
        (signature.inputs, "inputs", op.operands, "operands", "operands/inputs"),
        (signature.results, "results", op.results, "results", "results"),
    ):
        if len(theirs) != len(ours):
            found = f"'host_func' has {len(theirs)} {their_name} and '_XlaHostComputeMlir' has {len(ours)} {our_name}."
            raise InvalidOpError(op, f"{found}  Number of {both} should be the same.")
