"""Ops that make tensors, or that give the same elements in another shape or order."""

from math import prod

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    counted,
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    ranked,
    same_dims,
    same_size,
    spelled_shape,
    unique,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.quantization import insist, moved_axes, same_expressed_type
from irtool.dialects.stablehlo.ops.verifying import check_rule_with_constants, like_result, verify
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.parts import partial_values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    any_of,
    divide_evenly,
    equal,
    equals,
    product,
    replace_dim,
    same,
    total,
)
from irtool.values import Array, Form, NoValues
from irtool.values.dense import DENSE
from irtool.values.indexing import Elements
from irtool.values.moving import reshaped, sizes_in
from irtool.values.numbers import stored
from irtool.values.quantized_types import quantized
from irtool.verifier.types import element, shape, static


@hlo_rule("constant")
def constant(*, value: Tensor) -> Shape:
    return value.shape


@partial_values("stablehlo.constant")
def constant_elements(*, value: Tensor, results: list[Tensor]) -> Elements | None:
    """A quantized constant holds the stored integers, which are not its values."""
    return value.value if value.dtype == results[0].dtype else None


@hlo_rule("iota")
def iota(*, iota_dimension: int, declared: list[Tensor]) -> Dims:
    dims = ranked(declared[0])
    in_range("C1", "iota_dimension", (iota_dimension,), len(dims))
    return dims


@hlo_rule("dynamic_iota")
def dynamic_iota(output_shape: Tensor, *, iota_dimension: int, declared: list[Tensor]) -> Dims:
    iota(iota_dimension=iota_dimension, declared=declared)
    return spelled_shape("C2", "output_shape", output_shape, declared[0])


@hlo_values("iota dynamic_iota")
def iota_values(*shape: Array, iota_dimension: int, results: list[Tensor], result_dtypes: list[str], xp: Form) -> Array:
    line = xp.iota(xp.sizes(results[0])[iota_dimension], result_dtypes[0])
    return broadcast_in_dim_values(line, broadcast_dimensions=(iota_dimension,), results=results, xp=xp)


@hlo_rule("get_dimension_size")
def get_dimension_size(operand: Tensor, *, dimension: int) -> Dims:
    in_range("C1", "dimension", (dimension,), len(ranked(operand)))
    return ()


@hlo_values("get_dimension_size")
def get_dimension_size_values(operand: Array, *, dimension: int, xp: Form) -> Array:
    size = sizes_in(operand)[dimension]
    return xp.constant([stored(size, "i32")], (), "i32")


@hlo_rule("set_dimension_size")
def set_dimension_size(operand: Tensor, size: Tensor, *, dimension: int) -> Dims:
    """The size may be up to the bound in the result's type, which can be more than the operand's present size."""
    get_dimension_size(operand, dimension=dimension)
    of_rank("", "size", size, 0)
    return replace_dim(ranked(operand), dimension, size.scalar())


@hlo_values("set_dimension_size")
def set_dimension_size_values(operand: Array, size: Array, *, dimension: int) -> Array:
    if size > operand.shape[dimension]:
        raise NoValues("with a size that takes in elements which were never set")
    return DENSE.part(operand, dimension, range(size))


@hlo_rule("reshape")
def reshape(operand: Tensor, *, declared: list[Tensor]) -> Dims:
    return _reshaped(operand, ranked(declared[0]))


@hlo_rule("dynamic_reshape")
def dynamic_reshape(operand: Tensor, output_shape: Tensor, *, declared: list[Tensor]) -> Dims:
    return _reshaped(operand, spelled_shape("C4", "output_shape", output_shape, declared[0]))


hlo_values("reshape dynamic_reshape")(reshaped)


def _reshaped(operand: Tensor, dims: Dims) -> Dims:
    """One unknown size follows from the number of elements, unless another size may be 0."""
    count = product(ranked(operand))
    others = product(size for size in dims if size is not UNKNOWN)
    if dims.count(UNKNOWN) == 1 and equal(others, 0) is False:
        return replace_dim(dims, dims.index(UNKNOWN), divide_evenly(count, others))
    same_size("C2", "The numbers of elements of the operand and the result", count, product(dims))
    return dims


@hlo_rule("broadcast")
def broadcast(operand: Tensor, *, broadcast_sizes: Axes) -> Dims:
    at_least("", "broadcast_sizes", broadcast_sizes, 0)
    return *broadcast_sizes, *ranked(operand)


@hlo_rule("broadcast_in_dim")
def broadcast_in_dim(operand: Tensor, *, broadcast_dimensions: Axes, declared: list[Tensor]) -> Dims:
    return _broadcast_to(operand, ranked(declared[0]), broadcast_dimensions)


@hlo_rule("dynamic_broadcast_in_dim")
def dynamic_broadcast_in_dim(
    operand: Tensor,
    output_dimensions: Tensor,
    *,
    broadcast_dimensions: Axes,
    known_expanding_dimensions: Axes = (),
    known_nonexpanding_dimensions: Axes = (),
    declared: list[Tensor],
) -> Dims:
    rank = len(ranked(operand))
    hinted = known_expanding_dimensions + known_nonexpanding_dimensions
    unique("C8", "known_expanding_dimensions and known_nonexpanding_dimensions", hinted)
    in_range("C9", "known_expanding_dimensions", known_expanding_dimensions, rank)
    in_range("C10", "known_nonexpanding_dimensions", known_nonexpanding_dimensions, rank)
    dims = spelled_shape("C7", "output_dimensions", output_dimensions, declared[0])
    return _broadcast_to(operand, dims, broadcast_dimensions)


def _broadcast_to(operand: Tensor, target: Dims, axes: Axes) -> Dims:
    counted("C2", "broadcast_dimensions", axes, len(ranked(operand)))
    in_range("C3", "broadcast_dimensions", axes, len(target))
    unique("C4", "broadcast_dimensions", axes)
    dims = list(target)
    for size, axis in zip(ranked(operand), axes, strict=True):
        dims[axis] = _stretched(size, target[axis])
    return tuple(dims)


def _stretched(size: Dim, target: Dim) -> Dim:
    check("C5", any_of(equals(size, 1), equals(size, target)), "Size {} cannot be broadcast to {}", size, target)
    return same(size, target) if equal(size, 1) is False else target


@hlo_values("broadcast broadcast_in_dim dynamic_broadcast_in_dim")
def broadcast_in_dim_values(
    operand: Array, *shape: Array, broadcast_dimensions: Axes = (), results: list[Tensor], xp: Form
) -> Array:
    target = xp.sizes(results[0])
    if broadcast_dimensions:
        sizes = dict(zip(broadcast_dimensions, xp.sizes(operand), strict=True))
        order = sorted(range(len(sizes)), key=broadcast_dimensions.__getitem__)
        operand = xp.reshape(xp.transpose(operand, order), [sizes.get(axis, 1) for axis in range(len(target))])
    return xp.broadcast_to(operand, target)


@hlo_rule("transpose")
def transpose(operand: Tensor, *, permutation: Axes) -> Dims:
    dims = ranked(operand)
    if sorted(permutation) != list(range(len(dims))):
        raise violation("C2", f"permutation must list each of {len(dims)} axes once, but got {list(permutation)}")
    return tuple([dims[axis] for axis in permutation])


@hlo_values("transpose")
def transpose_values(operand: Array, *, permutation: Axes, xp: Form) -> Array:
    return xp.transpose(operand, permutation)


@hlo_rule("reverse")
def reverse(operand: Tensor, *, dimensions: Axes) -> Dims:
    unique("C2", "dimensions", dimensions)
    in_range("C3", "dimensions", dimensions, len(ranked(operand)))
    return ranked(operand)


@hlo_values("reverse")
def reverse_values(operand: Array, *, dimensions: Axes, xp: Form) -> Array:
    return xp.slice(
        operand, [range(size)[:: -1 if axis in dimensions else 1] for axis, size in enumerate(xp.sizes(operand))]
    )


@hlo_rule("concatenate")
def concatenate(*inputs: Tensor, dimension: int) -> Dims:
    if not inputs:
        raise violation("C3", "Expected at least one input")
    rank = len(ranked(inputs[0]))
    in_range("C4", "dimension", (dimension,), rank)
    others = without(ranked(inputs[0]), [dimension])
    for each in inputs[1:]:
        dims = without(of_rank("C2", "Each input", each, rank), [dimension])
        others = same_dims("C2", f"Apart from axis {dimension}, the inputs", others, dims)
    return *others[:dimension], total(each.dim(dimension) for each in inputs), *others[dimension:]


@hlo_values("concatenate")
def concatenate_values(*inputs: Array, dimension: int, xp: Form) -> Array:
    return xp.concatenate(inputs, dimension)


def check_constant(op: ir.Operation) -> None:
    value, stored = op.attributes["value"], quantized(dtype(op.results[0]))
    assert isinstance(value, ir.ElementsAttr)
    is_storage = stored is not None and element(value.type).text.removeprefix("u") == stored.integer
    if value.type is not op.results[0].type and not is_storage:
        raise violation(
            "C1", f"The value and the result must have one type, but have {value.type} and {op.results[0].type}"
        )


def _check_broadcast(op: ir.Operation) -> None:
    if axes := moved_axes("C1", op):
        expected = plain_value(op.attributes["broadcast_dimensions"])[axes[0]]
        insist("C6", axes[1] == expected, f"The result must be quantized along axis {expected}")


def _check_transpose(op: ir.Operation) -> None:
    if axes := moved_axes("C1", op):
        expected = plain_value(op.attributes["permutation"]).index(axes[0])
        insist("C4", axes[1] == expected, f"The result must be quantized along axis {expected}")


def _check_reshape(op: ir.Operation) -> None:
    axes = moved_axes("C1", op)
    before, after = static(shape(op.operands[0])), static(shape(op.results[0]))
    if axes and before and after:
        is_kept = prod(before[: axes[0]]) == prod(after[: axes[1]])
        insist("C3", is_kept, "The axes before the quantized one must hold as many elements in the result")


verify("constant", check_constant)
verify("dynamic_iota", shapes=check_rule_with_constants)
verify("set_dimension_size", like_result("", slice(1)))
verify("reshape", _check_reshape)
verify("broadcast_in_dim", _check_broadcast)
verify("dynamic_broadcast_in_dim dynamic_reshape", same_expressed_type, shapes=check_rule_with_constants)
verify("transpose", _check_transpose)
verify("broadcast concatenate get_dimension_size iota reverse")
