"""Quotients, remainders and powers, and the products that give 0 in place of NaN."""

from collections.abc import Callable
from functools import partial

from irtool import ir
from irtool.dialects.tf.ops.arithmetic import without_neutral_operand
from irtool.dialects.tf.ops.replacing import derived, element_of, if_same_type, keeps_shape, static_sizes
from irtool.opdefs.common_rules import broadcasting
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.parts import extremes, rule, values
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of, to_array
from irtool.rewrite.constants import dense
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Dim, less_equal
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Elementwise, Form, fail_unless, np, scalars
from irtool.values import elementwise as primitives
from irtool.values.dtypes import is_float
from irtool.values.elementwise import Ufunc, is_integer, mapping
from irtool.values.extremes import combining
from irtool.verifier.types import shape


def _unless_zero(test: Array, outcome: Array) -> Array:
    return np.where(test == 0, 0, outcome)


rule("Div DivNoNan FloorDiv FloorMod Mod MulNoNan Pow RealDiv TruncateDiv TruncateMod Xdivy")(broadcasting)
_QUOTIENT_OR_ZERO = Elementwise(
    lambda a, b: 0.0 if b == 0 else scalars.divide(a, b), lambda x, y: _unless_zero(y, x / y)
)

values("DivNoNan")(mapping(_QUOTIENT_OR_ZERO))
values("MulNoNan")(lambda x, y: _unless_zero(y, x * y))
values("Xdivy")(lambda x, y: _unless_zero(x, x / y))


def _checked(function: Elementwise, is_allowed: Callable[[Array], Array], message: str) -> Callable[..., Array]:
    """The values of an op whose kernel refuses some integers as the second operand. XLA refuses none."""

    def on_arrays(x: Array, y: Array) -> Array:
        fail_unless(not is_integer(y) or not x.size or is_allowed(y).all(), message)
        return function.on_arrays(x, y)

    checked = function._replace(on_arrays=on_arrays)
    return lambda x, y, *, xp: xp.map(function if xp.is_compiled else checked, x, y)


_dividing = partial(_checked, is_allowed=lambda y: y != 0, message="Integer division by zero")

values("Div RealDiv")(_dividing(primitives.DIVIDE))
values("FloorMod")(_dividing(primitives.FLOOR_MODULO))
values("Mod TruncateMod")(_dividing(primitives.REMAINDER))
values("Pow")(_checked(primitives.POWER, lambda y: y >= 0, "Integers to negative integer powers are not allowed"))


def _whole_quotient(of_integers: Elementwise, rounding: Elementwise) -> Callable[..., Array]:
    """A quotient of floats is rounded to their type before it is made whole."""
    checked = _dividing(of_integers)

    def quotient(x: Array, y: Array, *, operand_dtypes: list[str], xp: Form) -> Array:
        if is_float(operand_dtypes[0]):
            return xp.map(rounding, xp.map(primitives.DIVIDE, x, y))
        return checked(x, y, xp=xp)

    return quotient


values("FloorDiv")(_whole_quotient(primitives.FLOOR_DIVIDE, primitives.FLOOR))
values("TruncateDiv")(_whole_quotient(primitives.DIVIDE, Elementwise(None, Ufunc("trunc"))))


def _divided(x: tuple[Dim, Dim], y: tuple[Dim, Dim]) -> ElementRange | None:
    return (x[0] // y[0], x[1] // y[0]) if y[0] == y[1] and less_equal(1, y[0]) else None


extremes("FloorDiv")(combining(_divided))


@folder("Pow")
def fold_power(op: ir.Operation) -> Folded:
    (x, y), type = op.operands, op.results[0].type
    exponent, sizes = splat_of(y), static_sizes(type)
    if not isinstance(exponent, float) or not isinstance(type, ir.TensorType):
        return None
    if exponent == 0 and sizes is not None:
        return dense([1], sizes, type.element)
    return if_same_type(op, x) if exponent == 1 and keeps_shape(x, y) else None


folder("Div RealDiv")(lambda op: without_neutral_operand(op, 1))


def _inverse_root(division: ir.Operation, rewriter: Rewriter) -> ir.Operation | None:
    root = producer(division.operands[1], "tf.Sqrt")
    return root and derived(rewriter, division, "tf.Rsqrt", root.operands, [_dereferenced(root.operands[0])])


def _dereferenced(value: ir.Value) -> ir.Type:
    return ir.TensorType(shape(value), ir.NamedType(dtype_of(element_of(value))))


@canonicalization("Div RealDiv")
def div_with_sqrt_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    factor = _inverse_root(division, rewriter)
    return factor and derived(rewriter, division, "tf.Mul", [division.operands[0], factor])


@canonicalization("Xdivy")
def xdivy_with_sqrt_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    factor = _inverse_root(division, rewriter)
    return factor and derived(rewriter, division, "tf.MulNoNan", [factor, division.operands[0]])


@canonicalization("RealDiv")
def real_div_with_const_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    dividend, divisor = division.operands
    value = constant_of(divisor) if producer(divisor, "tf.Const") else None
    if not isinstance(value, ir.DenseAttr) or element_of(divisor) is not ir.F32 or not _has_reciprocals(divisor):
        return None
    reciprocal = derived(rewriter, division, "tf.Reciprocal", [rewriter.constant(value)], [value.type])
    return derived(rewriter, division, "tf.Mul", [dividend, reciprocal])


def _has_reciprocals(divisor: ir.Value) -> bool:
    """The reciprocal of a huge `f32` is flushed to zero."""
    largest = 2.0**126
    if isinstance(splat := splat_of(divisor), float):
        return not largest < abs(splat) < float("inf")
    array = to_array(divisor)
    return array is not None and not (abs(array) > largest).any()


@canonicalization("DivNoNan MulNoNan")
def div_no_nan_or_mul_no_nan_constant_y(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, y = op.operands
    if not producer(y, "tf.Const") or not isinstance(value := constant_of(y), ir.DenseAttr):
        return None
    if (splat := splat_of(y)) == 0:
        if not rewriter.may_drop_operands(op):
            return None
        if keeps_shape(y, x):
            return y
        sizes = static_sizes(op.results[0].type)
        return None if sizes is None else rewriter.constant(ir.DenseAttr(op.results[0].type, value.data))
    if splat is None and ((array := to_array(y)) is None or not array.all()):
        return None
    return derived(rewriter, op, op.name.removesuffix("NoNan"), op.operands)
