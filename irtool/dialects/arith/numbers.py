"""The ops that the evaluators leave out because no size goes through them: on bits, and on the order of floats."""

import operator
from collections.abc import Callable, Sequence
from math import copysign, isnan
from typing import Any

from irtool.ir.scalars import Scalar

_ON_UNSIGNED: dict[str, Callable[..., int]] = {
    "ceildivui": lambda a, b: -(-a // b),
    "divui": operator.floordiv,
    "extui": int,
    "index_castui": int,
    "maxui": max,
    "minui": min,
    "remui": operator.mod,
    "shrui": operator.rshift,
    "uitofp": int,
}
_ON_SIGNED: dict[str, Callable[..., int]] = {
    "ceildivsi": lambda a, b: -(-a // b),
    "shli": operator.lshift,
    "shrsi": operator.rshift,
}
# By the number of the predicate: those of `cmpi` from `ult` on, and the ordered ones of `cmpf` from `oeq` on.
_UNSIGNED_ORDERS = dict(enumerate((operator.lt, operator.le, operator.gt, operator.ge), start=6))
_FLOAT_ORDERS = (operator.eq, operator.gt, operator.ge, operator.lt, operator.le, operator.ne, lambda a, b: True)


def compute(name: str, numbers: Sequence[Any], scalar: Scalar, predicate: int) -> int | float | None:
    """`scalar` is the operands' type. None for other ops, and where the result is not defined."""
    if scalar.format:
        return _of_floats(name, numbers, predicate)
    unsigned = [number % 2**scalar.width for number in numbers]
    if (name.startswith("sh") and unsigned[1] >= scalar.width) or (("div" in name or "rem" in name) and not numbers[1]):
        return None
    if name == "cmpi" and predicate in _UNSIGNED_ORDERS:
        return bool(_UNSIGNED_ORDERS[predicate](*unsigned))
    if name in _ON_UNSIGNED:
        return _ON_UNSIGNED[name](*unsigned)
    return _ON_SIGNED[name](*map(scalar.value, unsigned)) if name in _ON_SIGNED else None


def _of_floats(name: str, numbers: Sequence[float], predicate: int) -> bool | float | None:
    has_nan = any(map(isnan, numbers))
    if name == "cmpf":
        is_unordered_true, order = divmod(predicate - 1, len(_FLOAT_ORDERS))
        if predicate in (0, 15):  # false, true
            return predicate == 15
        return bool(is_unordered_true) if has_nan else predicate != 14 and bool(_FLOAT_ORDERS[order](*numbers))
    if name in ("maximumf", "minimumf") and not has_nan:  # Here -0 is less than +0.
        return (max if name == "maximumf" else min)(numbers, key=lambda number: (number, copysign(1, number)))
    return numbers[0] if name == "extf" and not has_nan else None
