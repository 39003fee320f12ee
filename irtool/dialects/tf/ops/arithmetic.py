"""Sums, products, extremes and roundings of elements."""

from functools import partial, reduce
from typing import cast

from irtool import ir
from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.handles import changing_values, trusting
from irtool.dialects.tf.ops.replacing import derived, element_of, if_same_type, keeps_shape, repeated, static_sizes
from irtool.opdefs.common_rules import broadcasting, merged, unchanged
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.parts import extremes, rule, values
from irtool.rewrite import Rewriter, canonicalization, producer, splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Dim, Element, Enforcer, Shape, Tensor, is_enforced, less_equal, merge
from irtool.shapes.lattice import join_all
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Elementwise, Form, NoValues, np, scalars
from irtool.values import elementwise as primitives
from irtool.values.elementwise import Ufunc, is_integer, mapping
from irtool.values.extremes import combining
from irtool.values.functions import complex_from
from irtool.values.numbers import FLOAT_DTYPES, exact_sum
from irtool.verifier.types import rank


def _rounded(x: Array) -> Array:
    if is_integer(x):
        raise NoValues("of integers, for which the kernel gives nothing of use")
    return np.rint(x)


_UNARY = {
    "Abs": primitives.ABSOLUTE,
    "Ceil": primitives.CEIL,
    "Floor": primitives.FLOOR,
    "Neg": primitives.NEGATE,
    "Rint Round": Elementwise(scalars.round_to_even, _rounded),
    "Sign": primitives.SIGN,
    "Sqrt": primitives.SQUARE_ROOT,
    "Square": Elementwise(lambda a: scalars.multiply(a, a), Ufunc("square")),
}
_BINARY = {
    "Add AddV2": primitives.ADD,
    "Maximum": primitives.MAXIMUM,
    "Minimum": primitives.MINIMUM,
    "Mul": primitives.MULTIPLY,
    "Sub": primitives.SUBTRACT,
}

rule(*_UNARY)(unchanged)
rule(*_BINARY, "SquaredDifference")(broadcasting)
for _ops, _function in (_UNARY | _BINARY).items():
    values(_ops)(mapping(_function))


_SQUARED_SIZE = _UNARY["Square"]._replace(on_arrays=lambda x: x * x.conj())
values("SquaredDifference")(lambda x, y, *, xp: xp.map(_SQUARED_SIZE, xp.map(primitives.SUBTRACT, x, y)))


@rule("AddN")
def add_n(inputs: list[Tensor]) -> Tensor:
    return Tensor(merged(inputs), handle=changing_values(join_all(inputs)).handle)


@rule("AccumulateNV2")
def accumulate_n(inputs: list[Tensor], *, shape: Shape) -> Shape:
    """The kernel does not read `shape`."""
    return (merge if is_enforced(Enforcer.SHAPE_FUNCTION) else trusting)(merged(inputs), shape)


@values("AddN AccumulateNV2")
def sum_of(inputs: list[Array], *, result_dtypes: list[str], xp: Form) -> Array:
    """The contents of variants, such as lists, are added with `+`."""
    in_any_order = Elementwise(partial(_sum_in_any_order, result_dtypes[0]), lambda *terms: reduce(np.add, terms))
    if result_dtypes[0] in FLOAT_DTYPES and len(inputs) > 2:
        return xp.map(in_any_order, *inputs)
    return reduce(partial(xp.map, primitives.ADD), inputs)


def _sum_in_any_order(dtype: str, *terms: Element) -> Element:
    return exact_sum(terms, dtype)


@rule("ClipByValue")
def clip(tensor: Tensor, low: Tensor, high: Tensor) -> Shape:
    """Each limit is a scalar or has the tensor's shape."""
    for limit in (low, high):
        if limit.shape:
            check_shape(limit.shape, tensor.shape, "A limit that is not a scalar")
    return tensor.shape


def _clipped(value: Element, least: Element, most: Element) -> Element:
    is_ordered = scalars.less_equal(least, most) == 1
    return scalars.maximum(scalars.minimum(value, most), least) if is_ordered else UNKNOWN


def _clipped_array(x: Array, low: Array, high: Array) -> Array:
    if x.dtype.kind == "c":
        return complex_from(_clipped_array(x.real, low.real, high.real), _clipped_array(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)


values("ClipByValue")(mapping(Elementwise(_clipped, _clipped_array)))


def _scaled(x: tuple[Dim, Dim], y: tuple[Dim, Dim]) -> ElementRange | None:
    (least, greatest), (factor, other) = (y, x) if x[0] == x[1] else (x, y)
    if factor != other:
        return None
    ends = least * factor, greatest * factor
    return ends if less_equal(0, factor) else (ends[1], ends[0]) if less_equal(factor, 0) else None


@extremes("Mul")
def product_extremes(x: Tensor, y: Tensor) -> ElementRange | None:
    """A range times a size keeps even steps. That is how a dense tensor's rows are split to make a ragged one."""
    ends = combining(_scaled)(x, y)
    for steps, factor in ((x, y), (y, x)):
        if ends and steps.element_range and factor.shape == () and less_equal(0, factor.scalar()):
            return (*ends, *[cast(Dim, step) * factor.scalar() for step in steps.element_range[2:]])
    return ends


extremes("Add AddV2")(combining(lambda x, y: (x[0] + y[0], x[1] + y[1])))
extremes("Sub")(combining(lambda x, y: (x[0] - y[1], x[1] - y[0])))
extremes("Minimum")(combining(lambda x, y: (scalars.minimum(x[0], y[0]), scalars.minimum(x[1], y[1]))))
extremes("Maximum")(combining(lambda x, y: (scalars.maximum(x[0], y[0]), scalars.maximum(x[1], y[1]))))


def _real_splat(value: ir.Value) -> float | None:
    splat = splat_of(value)
    return splat if isinstance(splat, int | float) else None


def without_neutral_operand(op: ir.Operation, neutral: int) -> Folded:
    pairs = [op.operands, op.operands[::-1]] if op.name in ("tf.AddV2", "tf.Mul") else [op.operands]
    for x, other in pairs:
        splat = _real_splat(other)
        if splat == neutral and not repr(splat).startswith("-") and x.type is op.results[0].type:
            is_checked = rank(other) == 0 or None not in (static_sizes(x.type), static_sizes(other.type))
            if is_checked and keeps_shape(x, other):
                return x
    return None


folder("AddV2 Sub")(lambda op: without_neutral_operand(op, 0))
folder("Mul")(lambda op: without_neutral_operand(op, 1))


@folder("AddN")
def fold_add_n(op: ir.Operation) -> Folded:
    if len(op.operands) == 1:
        return op.operands[0]
    others = [operand for operand in op.operands if _real_splat(operand) != 0]
    if len(others) > 1 or static_sizes(op.results[0].type) is None:
        return None
    return if_same_type(op, others[0]) if others else repeated(op.operands[0], op.results[0].type)


def _without_negation(op: ir.Operation, side: int, name: str, rewriter: Rewriter) -> Replacement | None:
    negation = producer(op.operands[side], "tf.Neg")
    return negation and derived(rewriter, op, name, [op.operands[1 - side], *negation.operands])


@canonicalization("AddV2")
def add_v2_of_neg(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return _without_negation(add, 0, "tf.Sub", rewriter) or _without_negation(add, 1, "tf.Sub", rewriter)


@canonicalization("Sub")
def sub_of_neg(sub: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return _without_negation(sub, 1, "tf.AddV2", rewriter)


@canonicalization("Square")
def square_of_sub(square: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """`SquaredDifference` multiplies a complex number by its conjugate, so those stay."""
    sub = producer(square.operands[0], "tf.Sub")
    if sub and dtype_of(element_of(square.results[0])) in ("bf16", "f16", "f32", "f64", "i32", "i64"):
        return derived(rewriter, square, "tf.SquaredDifference", sub.operands)
    return None


@canonicalization("Add")
def add_to_add_v2(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if any(dtype_of(element_of(operand)) == "string" for operand in add.operands):
        return None
    return derived(rewriter, add, "tf.AddV2", add.operands)
