"""Special functions and constants. Unlike StableHLO's ops, they take unranked operands."""

import re
from collections.abc import Callable

from irtool import ir
from irtool.dialects.chlo import BINARY, UNARY
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.elements import bit_width
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element
from irtool.dialects.stablehlo.ops.elementwise import of_floats
from irtool.dialects.stablehlo.ops.shaping import check_constant, constant, constant_elements
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.opdefs.parts import exact_dtypes, partial_values, rule, values
from irtool.shapes import Shape, Tensor, merge
from irtool.values import Array, NoValues, np, numpy_dtype
from irtool.values.dtypes import as_array, doubled
from irtool.values.elementwise import Ufunc
from irtool.values.functions import erf, erfc, polygamma
from irtool.values.lazy import special

rule("chlo.constant")(constant)
partial_values("chlo.constant")(constant_elements)


@rule(prefixed("chlo", f"{UNARY} {BINARY} constant_like"))
def elementwise(*operands: Tensor) -> Shape:
    return merge(*[operand.shape for operand in operands])


def _erf_inv(x: Array) -> Array:
    return special.erfinv(doubled(x))


def _digamma(x: Array) -> Array:
    return np.where((x <= 0) & (x == np.floor(x)), np.nan, special.digamma(doubled(x)))


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: Ufunc(f"arc{name[1:]}") for name in ("acos", "acosh", "asin", "asinh", "atan", "atanh")},
    **{name: Ufunc(name) for name in ("conj", "cosh", "sinh", "square", "tan")},
    **{name: Ufunc(name.replace("_", "")) for name in ("is_inf", "is_neg_inf", "is_pos_inf")},
    "bessel_i1e": lambda x: special.i1e(doubled(x)),
    "digamma": _digamma,
    "erf": erf,
    "erf_inv": _erf_inv,
    "erfc": erfc,
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, special.gammaln(doubled(x))),
    "polygamma": lambda order, x: np.where(order == 0, _digamma(x), polygamma(doubled(order), doubled(x))),
    "zeta": lambda x, q: special.zeta(doubled(x), doubled(q)),
}
for _name, _function in _FUNCTIONS.items():
    values(f"chlo.{_name}")(of_floats(_function))


@values("chlo.next_after")
@exact_dtypes
def next_after(x: Array, y: Array) -> Array:
    return np.where(x == y, y, np.nextafter(x, y))


@values("chlo.mulhi")
def high_product(x: Array, y: Array, *, result_dtypes: list[str]) -> Array:
    """The upper half of the whole product."""
    width, wide = bit_width(result_dtypes[0]) or 0, f"{x.dtype.kind}8"
    if width < 64:
        return x.astype(wide) * y.astype(wide) >> width
    (x_high, x_low), (y_high, y_low) = divmod(x, 2**32), divmod(y, 2**32)
    carried = x_high * y_low + (x_low.astype(np.uint64) * y_low.astype(np.uint64) >> 32).astype(wide)
    return x_high * y_high + (carried >> 32) + (x_low * y_high + carried % 2**32 >> 32)


@values("chlo.constant_like")
def constant_like(operand: Array, *, value: object, result_dtypes: list[str]) -> Array:
    if isinstance(value, ir.OpaqueAttr) and (parts := re.match(r"#complex.number<:\w+ (\S+), (\S+)>", value.text)):
        value = complex(float(parts[1]), float(parts[2]))
    if not isinstance(value, int | float | complex):
        raise NoValues("with a value of this kind")
    return np.broadcast_to(as_array(value, numpy_dtype(result_dtypes[0])), operand.shape)


def _check_constant_like(op: ir.Operation) -> None:
    value = op.attributes["value"]
    if isinstance(value, ir.IntegerAttr | ir.FloatAttr):
        expect_one_element("", "The value and the result", value.type.text, dtype(op.results[0]))


verify(f"{UNARY} next_after polygamma zeta", dialect="chlo")
verify("constant", check_constant, dialect="chlo")
verify("constant_like", _check_constant_like, dialect="chlo")
