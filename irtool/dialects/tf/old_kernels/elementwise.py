"""Ops that compute each element from the elements in the same place."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from irtool.dialects.tf.old_kernels.registry import Array, kernel, widened
from irtool.opdefs.conversion import element_type
from irtool.rewrite.constants import numpy_name, without_repeats
from irtool.shapes import Tensor


def _truncated_quotient(x: Array, y: Array) -> Any:
    return np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


def _shift_count(x: Array, count: Array) -> Any:
    return np.clip(count, 0, 8 * x.itemsize - 1).astype(x.dtype)


def _each(function: Callable[[float], float]) -> Callable[..., Any]:
    return np.vectorize(function, otypes=[np.float64])


# By the kinds of dtype that they take: booleans, integers (`i`, `u`), floats, complex numbers and strings (`O`).
_EXACT: dict[str, dict[str, Callable[..., Any]]] = {
    "iufc": {
        "Div RealDiv": lambda x, y: _truncated_quotient(x, y) if x.dtype.kind in "iu" else x / y,
        "Mul": np.multiply,
        "Neg": np.negative,
        "Sign": np.sign,
        "Square": np.square,
        "SquaredDifference": lambda x, y: np.conj(x - y) * (x - y),
        "Sub": np.subtract,
    },
    "iuf": {
        "Abs": np.abs,
        "ClipByValue": lambda x, low, high: np.maximum(np.minimum(x, high), low),
        "FloorDiv": lambda x, y: np.floor(x / y) if x.dtype.kind == "f" else x // y,
        "FloorMod": np.mod,
        "Greater": np.greater,
        "GreaterEqual": np.greater_equal,
        "Less": np.less,
        "LessEqual": np.less_equal,
        "Maximum": np.maximum,
        "Minimum": np.minimum,
        "Mod TruncateMod": np.fmod,
        "Relu": lambda x: np.maximum(x, 0),
        "Relu6": lambda x: np.clip(x, 0, 6),
        "TruncateDiv": _truncated_quotient,
    },
    "iu": {
        "BitwiseAnd": np.bitwise_and,
        "BitwiseOr": np.bitwise_or,
        "BitwiseXor": np.bitwise_xor,
        "Invert": np.invert,
        "LeftShift": lambda x, count: x << _shift_count(x, count),
        "RightShift": lambda x, count: x >> _shift_count(x, count),
    },
    "f": {
        "Ceil": np.ceil,
        "Complex": lambda real, imaginary: np.stack(np.broadcast_arrays(real, imaginary), -1).view(
            f"c{2 * real.itemsize}"
        )[..., 0],
        "Floor": np.floor,
        "IsFinite": np.isfinite,
        "IsInf": np.isinf,
        "IsNan": np.isnan,
        "Rint Round": np.rint,
    },
    "fc": {
        "DivNoNan": lambda x, y: np.where(y == 0, 0, x / y),
        "Inv Reciprocal": np.reciprocal,
        "MulNoNan": lambda x, y: np.where(y == 0, 0, x * y),
        "Sqrt": np.sqrt,
        "Xdivy": lambda x, y: np.where(x == 0, 0, x / y),
    },
    "c": {"Conj": np.conj, "Imag": np.imag, "Real": np.real},
    "b": {"LogicalAnd": np.logical_and, "LogicalNot": np.logical_not, "LogicalOr": np.logical_or},
    "biufcO": {"Equal": np.equal, "NotEqual": np.not_equal, "SelectV2": np.where},
    "iufcO": {"Add AddV2": np.add},
    "biufc": {"OnesLike": np.ones_like, "ZerosLike": np.zeros_like},
}
_APPROXIMATED: dict[str, dict[str, Callable[..., Any]]] = {
    "iufc": {"Pow": np.power},
    "fc": {
        **{
            name: getattr(np, name.lower())
            for name in ["Cos", "Cosh", "Exp", "Expm1", "Log", "Log1p", "Sin", "Sinh", "Tan", "Tanh"]
        },
        **{f"A{name}": getattr(np, f"arc{name}") for name in ["cos", "cosh", "sin", "sinh", "tan", "tanh"]},
        "Rsqrt": lambda x: 1 / np.sqrt(x),
        "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "Xlog1py": lambda x, y: np.where(x == 0, 0, x * np.log1p(y)),
        "Xlogy": lambda x, y: np.where(x == 0, 0, x * np.log(y)),
    },
    "f": {
        "Atan2": np.arctan2,
        "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
        "Erf": _each(math.erf),
        "Erfc": _each(math.erfc),
        "Selu": lambda x: 1.0507009873554805 * np.where(x < 0, 1.6732632423543772 * np.expm1(x), x),
        "Softplus": lambda x: np.logaddexp(x, 0),
        "Softsign": lambda x: x / (1 + np.abs(x)),
    },
    "c": {"Angle": np.angle, "ComplexAbs": np.abs},
}
_DIVIDING = ("Div RealDiv", "FloorDiv", "FloorMod", "Mod TruncateMod", "TruncateDiv")


def _register(ops: str, kinds: str, function: Callable[..., Any], *, is_exact: bool) -> None:
    @kernel(ops)
    def run(*operands: Array) -> Any:
        arrays = [without_repeats(operand) for operand in operands]
        last = arrays[-1]
        if last.dtype.kind not in kinds or (ops in _DIVIDING and last.dtype.kind in "iu" and not last.all()):
            return None
        return function(*(arrays if is_exact else map(widened, arrays)))


for _table in (_EXACT, _APPROXIMATED):
    for _kinds, _functions in _table.items():
        for _ops, _function in _functions.items():
            _register(_ops, _kinds, _function, is_exact=_table is _EXACT)


@kernel("Cast")
def cast(x: Array, *, Truncate: bool, results: list[Tensor]) -> Array | None:
    x, dtype = without_repeats(x), np.dtype(numpy_name(element_type(results[0].dtype)))
    if "O" in (x.dtype.kind, dtype.kind) or (Truncate and dtype.kind in "fc" and x.dtype.kind in "fc"):
        return None
    if x.dtype.kind == "c" and dtype.kind != "c":
        x = x.real
    if x.dtype.kind == "f" and dtype.kind in "iu":
        limits = np.iinfo(dtype.name)
        if not ((widened(x) > limits.min - 1.0) & (widened(x) < limits.max + 1.0)).all():
            return None  # What a kernel makes of these depends on the device.
    return x.astype(np.float32) if dtype == np.float16 else x  # Kernels go through single precision.


@kernel("Select")
def select(condition: Array, then: Array, otherwise: Array) -> Array:
    return np.where(condition.reshape(condition.shape + (1,) * (then.ndim - condition.ndim)), then, otherwise)


@kernel("LeakyRelu")
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return np.where(x < 0, x * x.dtype.type(alpha), x)


@kernel("BiasAdd")
def bias_add(x: Array, bias: Array, *, data_format: str) -> Any:
    return x + (bias if data_format == "NHWC" else bias.reshape(-1, *[1] * (x.ndim - 2)))


@kernel("AddN")
def add_n(inputs: list[Array]) -> Any:
    return sum(inputs[1:], inputs[0])
