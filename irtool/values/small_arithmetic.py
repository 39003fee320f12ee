"""Arithmetic and casts on small tensors, rounded and wrapped as a kernel would."""

from collections.abc import Callable
from functools import cache, partial
from math import isfinite

from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Element, Expr, Tensor
from irtool.shapes.tensor import MAX_OTHER_ELEMENTS, Ratio
from irtool.values import scalars
from irtool.values.indexing import Elements, broadcast_to
from irtool.values.numbers import FLOAT_DTYPES, rounded, stored, wrapped

# What these give lies between their operands and 0, so it fits the type whenever the operands do.
_NEVER_OVERFLOWING = (scalars.choose, scalars.floor_divide, scalars.floor_modulo, scalars.maximum, scalars.minimum)


def mapped(function: Callable[..., Element], result: Tensor, *operands: Tensor) -> Elements | None:
    if all(operand.value is None for operand in operands):
        return None
    rows = list(zip(*[broadcast_to(operand, result) for operand in operands], strict=False))
    compute = partial(_computed, function, source=operands[-1].dtype, dtype=result.dtype)
    # Only tensors of integers and booleans are this long, so the cache cannot take -0.0 for 0.0.
    return tuple(map(cache(compute) if len(rows) > MAX_OTHER_ELEMENTS else compute, rows))


def _computed(function: Callable[..., Element], elements: Elements, source: str, dtype: str) -> Element:
    if Ratio in map(type, elements):
        from irtool.values import ratios  # Few models need it, and it imports `fractions`.

        return ratios.computed(function, elements, source, dtype)
    outcome = function(*elements)
    return (
        outcome
        if isinstance(outcome, Expr) and dtype in INTEGER_DTYPES and function in _NEVER_OVERFLOWING
        else stored(outcome, dtype)
    )


def converted(element: Element, source: str, dtype: str) -> Element:
    """An element of the dtype `source`, cast to `dtype`."""
    if isinstance(element, Ratio) or (isinstance(element, Expr) and dtype in FLOAT_DTYPES):
        from irtool.values import ratios

        return ratios.converted(element, source, dtype)
    if isinstance(element, Expr) and dtype in (source, "i64") and source != "ui64":
        return element
    return stored(_converted_number(element, dtype), dtype)


def _converted_number(element: Element, dtype: str) -> Element:
    if dtype == "i1":
        return scalars.is_nonzero(element)
    if isinstance(element, float) and dtype in INTEGER_DTYPES:
        fits = isfinite(element) and wrapped(int(element), dtype) == int(element)
        return int(element) if fits else UNKNOWN
    if isinstance(element, int | float) and dtype in ("bf16", "f16"):
        return rounded(element, "f32")  # Kernels go through single precision.
    return element
