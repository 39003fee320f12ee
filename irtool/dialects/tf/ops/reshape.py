"""Reshape, whose `-1` is solved as the kernel solves it, empty tensors included."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.checks import is_empty, kernel_only
from irtool.dialects.tf.ops.replacing import derived, if_same_type, static_sizes
from irtool.opdefs.conversion import static_shape
from irtool.opdefs.parts import extremes, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Expr,
    Shape,
    ShapeError,
    Tensor,
    any_of,
    as_size,
    divide_evenly,
    divisible,
    element_count,
    equals,
    format_shape,
    less_equal,
    maximum,
    plain,
    product,
    replace_dim,
    require,
    require_to_run,
    same,
)
from irtool.shapes.shape import MAX_RANK
from irtool.values.extremes import every_element
from irtool.values.moving import reshaped
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import element, fits, integers, shape, static


@rule("Reshape")
def reshape(tensor: Tensor, shape: Tensor, *, declared: Sequence[Tensor] = ()) -> Shape:
    result = _reshaped(tensor, shape)
    if declared and declared[0].shape is not None and (result is None or UNKNOWN in result):
        _require_declared(element_count(tensor.shape), declared[0].shape)
    return result


@kernel_only
def _require_declared(count: Dim, declared: Dims) -> None:
    """The result's type may say what the shape operand leaves open."""
    stated = product(size for size in declared if size is not UNKNOWN)
    fits = divisible(count, stated) if UNKNOWN in declared else equals(count, stated)
    require(fits, "Cannot reshape {} elements to the declared " + format_shape(declared), count)


def _reshaped(tensor: Tensor, shape: Tensor) -> Shape:
    target = shape.as_shape() if shape.rank != 0 else (UNKNOWN,)
    spelled = shape.ints()
    if target is None or spelled is None:
        return None
    require(spelled.count(-1) <= 1, "Only one size of a reshape may be -1")
    if -1 in spelled:  # Only one size may be -1, so an expression beside it is a true size.
        target = tuple(UNKNOWN if size == -1 else as_size(size) for size in spelled)
    if tensor.shape is None or target.count(UNKNOWN) > 1:
        return target
    if UNKNOWN not in target:
        have, want = element_count(tensor.shape), element_count(target)
        if isinstance(have, int) and isinstance(want, int) and have != want:
            raise ShapeError(f"Cannot reshape a tensor with {have} elements to a shape with {want} elements")
        if isinstance(want, int) and have != 0:
            divide_evenly(want, product(size for size in tensor.shape if isinstance(size, int)))
        same(have, want)
        return target
    axis = target.index(UNKNOWN)
    others = replace_dim(target, axis)
    if spelled[axis] != -1 and not less_equal(1, product(others)):
        return target  # If another size may be 0, the count says nothing of this one.
    return replace_dim(target, axis, _missing_size(tensor.shape, others))


def _missing_size(sizes: Dims, others: Dims) -> Dim:
    """When one of the `others` is zero, the kernel divides the products of the sizes that are not."""
    if less_equal(1, product(others)):
        return divide_evenly(product(sizes), plain(product(others)))
    if 0 in others:
        require_to_run(is_empty(sizes), "Cannot reshape {} elements to an empty shape", product(sizes))
    kept, divisors = _cancel(sizes, others)
    if (divides := divisible(product(kept), product(divisors))) is not True:
        message = "Cannot reshape {} elements to a multiple of {}"
        require_to_run(any_of(is_empty(others), divides), message, product(sizes), product(others))
    # Sizes of 0 count as 1 only if one of the `others` is 0. `one_if_empty` is 1 in that case, and otherwise at most 0.
    one_if_empty = 1 - product([other for other in others if not less_equal(1, other)])
    dividend = product([size if less_equal(1, size) else maximum(as_size(size), one_if_empty) for size in kept])
    return dividend // product([maximum(divisor, 1) for divisor in divisors])


def _cancel(sizes: Dims, others: Dims) -> tuple[list[Dim], list[Dim]]:
    """Both lists without the symbolic sizes that they share."""
    kept, divisors = list(sizes), []
    for other in map(plain, others):
        if isinstance(other, Expr) and other in kept:
            kept.remove(other)
        else:
            divisors.append(other)
    return kept, divisors


values("Reshape")(reshaped)
extremes("Reshape")(every_element)


@verifier("Reshape")
@once_per_case
def verify_reshape(op: ir.Operation) -> None:
    (tensor, target), (result,) = op.operands, op.results
    before, after = static(shape(tensor)), static(shape(result))
    expected = ir.TensorType(_stated_shape(op, before, target), element(tensor.type))
    if shape(result) is None:
        return
    if before is not None and after is not None and prod(before) != prod(after):
        counts = f"but got {prod(after)} and {prod(before)}"
        raise invalid(op, f"requires 'output' number of elements to match 'tensor' number of elements, {counts}")
    if not fits(result.type, expected):
        wanted = f"to be cast compatible with expected type '{expected}'"
        raise invalid(op, f"requires 'output' type '{result.type}' {wanted}")


def _stated_shape(op: ir.Operation, before: tuple[int, ...] | None, target: ir.Value) -> ir.StaticShape:
    length, sizes = shape(target), integers(target)
    if length is None:
        return None
    expect(op, len(length) == 1, f"requires 'shape' to be rank 1, but got {len(length)}")
    if sizes is None:
        return None if length[0] is None else (None,) * min(length[0], MAX_RANK + 1)
    missing = None
    for axis, size in enumerate(sizes):
        expect(op, size >= -1, f"requires 'shape' to have dimensions greater than -1, but got {size} at index {axis}")
        if size == -1 and missing is not None:
            found = f"but got multiple dynamic dimensions at indices {missing} and {axis}"
            raise invalid(op, f"requires 'shape' to have at most one dynamic dimension, {found}")
        missing = axis if size == -1 else missing
    if before is None or missing is None:
        return tuple(None if size == -1 else size for size in sizes)
    count, divisor = prod(before), prod(size for size in sizes if size > 0)
    expect(
        op, count % divisor == 0, f"requires 'tensor' number of elements be a multiple of {divisor}, but got {count}"
    )
    return static_shape(replace_dim(sizes, missing, _missing_size(before, replace_dim(sizes, missing))))


@folder("Reshape")
def fold_reshape(op: ir.Operation) -> Folded:
    return None if static_sizes(op.results[0].type) is None else if_same_type(op, op.operands[0])


@canonicalization("Reshape")
def redundant_reshape(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    inner = producer(outer.operands[0], "tf.Reshape")
    return inner and derived(rewriter, outer, "tf.Reshape", [inner.operands[0], outer.operands[1]])


@canonicalization("Reshape")
def reshape_to_self_shape(reshape: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, source = reshape.operands[0], producer(reshape.operands[1], "tf.Shape")
    return x if source and source.operands[0] is x and x.type is reshape.results[0].type else None
