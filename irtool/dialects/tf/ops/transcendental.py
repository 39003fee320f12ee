"""Exponentials, trigonometry and special functions, with their gradients."""

from collections.abc import Callable
from math import inf

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived
from irtool.opdefs.binding import Node
from irtool.opdefs.common_rules import broadcasting, unchanged
from irtool.opdefs.parts import approximate, exact_dtypes, rule, values
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of
from irtool.rewrite.constants import layout_of
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import UNKNOWN, Element, Shape, Tensor, element_count, merge, same
from irtool.values import Array, Elementwise, NoValues, functions, np
from irtool.values.dense import require_finite
from irtool.values.elementwise import is_integer, mapping
from irtool.values.lazy import special


def _special(name: str) -> Callable[..., Array]:
    return lambda *operands: getattr(special, name)(*operands)


def _only_positive(name: str, elsewhere: float) -> Callable[[Array], Array]:
    return lambda x: np.where(x < 0, elsewhere, getattr(special, name)(x))


def _scalar_reciprocal(x: Element) -> Element:
    return 1 / x if isinstance(x, float) and x else UNKNOWN


def _reciprocal(x: Array) -> Array:
    if is_integer(x):
        raise NoValues("of integers")
    return 1 / x


_IN_NUMPY = {
    **{op: op.lower() for op in ("Cos", "Cosh", "Exp", "Expm1", "Log", "Log1p", "Sin", "Sinh", "Tan", "Tanh")},
    **{f"A{name}": f"arc{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
}
_IN_SCIPY = {
    **{f"Bessel{name}": name.lower() for name in ("I0", "I0e", "I1", "I1e", "J0", "J1")},
    **{op: op.lower() for op in ("Dawsn", "Erfinv", "Ndtri", "Spence")},
}
_UNARY: dict[str, Callable[..., Array]] = {
    **{op: lambda x, name=name: getattr(np, name)(x) for op, name in _IN_NUMPY.items()},
    **{op: _special(name) for op, name in _IN_SCIPY.items()},
    **{f"Bessel{name}": _only_positive(name.lower(), inf) for name in ("K0", "K0e", "K1", "K1e")},
    "BesselY0": _only_positive("y0", -inf),
    "Digamma": lambda x: np.where((x <= 0) & (x == np.floor(x)), np.nan, special.digamma(x)),
    "Erf": functions.erf,
    "Erfc": functions.erfc,
    "Expint": lambda x: np.where((x < 0) | np.isinf(x), np.nan, special.expi(x)),
    "FresnelCos": lambda x: special.fresnel(x)[1],
    "FresnelSin": lambda x: special.fresnel(x)[0],
    "Lgamma": lambda x: special.gammaln(np.where(np.isinf(x), np.inf, x)),
    "Rsqrt": functions.rsqrt,
    "Sigmoid": functions.sigmoid,
}


def _igamma_gradient(a: Array, x: Array) -> Array:
    require_finite(a, x)
    return functions.igamma_gradient(a, x)


_BINARY: dict[str, Callable[..., Array]] = {
    "Atan2": lambda y, x: np.arctan2(y, x),
    "Igamma": lambda a, x: np.where(x == 0, 0, np.where(a > 0, special.gammainc(a, x), np.nan)),
    "IgammaGradA": _igamma_gradient,
    "Igammac": lambda a, x: np.where(a > 0, special.gammaincc(a, x), np.nan),
    "Polygamma": functions.polygamma,
    "RandomGammaGrad": functions.gamma_sample_gradient,
    "Xlog1py": lambda x, y: np.where(x == 0, 0, x * np.log1p(y)),
    "Xlogy": lambda x, y: np.where(x == 0, 0, x * np.log(y)),
    "Zeta": functions.zeta,
}
_GRADIENTS: dict[str, Callable[[Array, Array], Array]] = {
    "InvGrad ReciprocalGrad": lambda y, dy: -dy * np.square(y.conj()),
    "RsqrtGrad": lambda y, dy: np.where(dy == 0, 0, -0.5 * (dy * y.conj()) * np.square(y.conj())),
    "SigmoidGrad": lambda y, dy: dy * y * (1 - y),
    "SqrtGrad": lambda y, dy: np.where(dy == 0, 0, 0.5 * dy / y.conj()),
    "TanhGrad": lambda y, dy: dy * (1 - y * y),
}

rule(*_UNARY, "BesselY1 Inv Reciprocal _UnaryOpsComposition")(unchanged)
rule(*_BINARY, "NextAfter")(broadcasting)
# A division by a constant becomes a product with this, so folding it must not need NumPy.
values("Inv Reciprocal")(approximate(mapping(Elementwise(_scalar_reciprocal, _reciprocal))))
values("NextAfter")(exact_dtypes(lambda x, toward: np.nextafter(x, toward)))
for _ops, _function in (_UNARY | _BINARY).items():
    values(_ops)(approximate(_function))


@values("BesselY1")
@approximate
def bessel_y1(x: Array, *, result_dtypes: list[str]) -> Array:
    """At 0, only the kernel for doubles gives the limit."""
    return np.where(x == 0, -inf if result_dtypes[0] == "f64" else np.nan, _only_positive("y1", -inf)(x))


@rule(*_GRADIENTS)
def gradient(y: Tensor, dy: Tensor) -> Shape:
    """The kernel asks only for as many elements on both sides."""
    same(element_count(y.shape), element_count(dy.shape))
    return y.shape


def _gradient_values(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda y, dy: function(y, dy.reshape(y.shape))


for _ops, _function in _GRADIENTS.items():
    values(_ops)(_gradient_values(_function))


@rule("Betainc")
def betainc(a: Tensor, b: Tensor, x: Tensor) -> Shape:
    """Each operand is a scalar or has the result's shape."""
    shapes = [operand.shape for operand in (a, b, x) if operand.rank != 0]
    return merge(*shapes) if shapes else ()


values("Betainc")(lambda a, b, x: np.where((a > 0) & (b > 0), special.betainc(a, b, x), np.nan))


@values("_UnaryOpsComposition")
@exact_dtypes
def composition(x: Array, *, op_names: tuple[str, ...], operand_dtypes: list[str]) -> Array:
    from irtool.opdefs.computing import Computation  # Late, since shapes alone do not need it.

    for name in op_names:
        (x,) = Computation(Node(f"tf.{name}", [Tensor(None, operand_dtypes[0])], {}, operand_dtypes))([x])
    return x


@canonicalization("Log")
def log_to_log1p(log: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    add = producer(log.operands[0], "tf.AddV2")
    one = constant_of(add.operands[1]) if add and producer(add.operands[1], "tf.Const") else None
    if add and isinstance(one, ir.DenseAttr) and layout_of(one) == ((), ir.F32) and splat_of(add.operands[1]) == 1:
        return derived(rewriter, log, "tf.Log1p", add.operands[:1])
    return None


@canonicalization("Log")
def log_of_softmax(log: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    softmax = producer(log.operands[0], "tf.Softmax")
    return softmax and derived(rewriter, log, "tf.LogSoftmax", softmax.operands)
