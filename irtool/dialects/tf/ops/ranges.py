"""Evenly spaced numbers."""

from math import ceil, isfinite

from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import extremes, rule, values
from irtool.rewrite.evaluation import computed
from irtool.rewrite.patterns import folder
from irtool.shapes import (
    INTEGER_DTYPES,
    UNKNOWN,
    Dim,
    Element,
    Shape,
    Tensor,
    at_most,
    below,
    ceil_div,
    differs,
    exact_quotient,
    less_equal,
    plain,
    require,
)
from irtool.shapes.tensor import ElementRange, Ratio
from irtool.values import Array, Form, NoValues, fail_unless, np
from irtool.values.lazy import LazyModule
from irtool.values.numbers import rounded

_NOT_UPWARD = "Requires start <= limit when delta > 0"
_NOT_DOWNWARD = "Requires start >= limit when delta < 0"
_NO_STEP = "Requires delta != 0"
_MOST_SKIPPED_NUMBERS = 2**28
_QMC = LazyModule("scipy.stats.qmc")


@rule("Range")
def range_(start: Tensor, limit: Tensor, delta: Tensor) -> Shape:
    first, end, step = map(_only_element, (start, limit, delta))
    dtype = start.dtype or limit.dtype or delta.dtype
    if isinstance(first, Ratio) or isinstance(end, Ratio):
        from irtool.values.ratios import range_length  # Few models need it, and it imports `fractions`.

        require(step != 0, _NO_STEP)
        return (range_length(first, end, step, dtype),)
    if dtype in INTEGER_DTYPES or not any(isinstance(value, float) for value in (first, end, step)):
        return (_integer_length(limit.scalar() - start.scalar(), delta.scalar()),)
    if isinstance(first, int | float) and isinstance(end, int | float) and isinstance(step, int | float):
        return (_float_length(first, end, step, dtype),)
    return (UNKNOWN,)


def _only_element(tensor: Tensor) -> Element:
    tensor.at_most(1)
    elements = tensor.elements()
    require(elements is None or len(elements) == 1, "Shape must be rank 0 but is rank 1")
    return elements[0] if elements else UNKNOWN


def _integer_length(span: Dim, step: Dim) -> Dim:
    require(differs(step, 0), _NO_STEP)
    if less_equal(0, step):
        require(at_most(0, span), _NOT_UPWARD)
        return _steps(span, step)
    if less_equal(step, 0):
        require(at_most(span, 0), _NOT_DOWNWARD)
        return _steps(-span, -step)
    return UNKNOWN


def _steps(span: Dim, step: Dim) -> Dim:
    exact = exact_quotient(plain(span), plain(step))
    return ceil_div(span, step) if exact is None else exact


def _float_length(start: float, limit: float, delta: float, dtype: str) -> Dim:
    require(delta != 0, _NO_STEP)
    require(start <= limit if delta > 0 else start >= limit, _NOT_UPWARD if delta > 0 else _NOT_DOWNWARD)
    steps = rounded(rounded(limit - start, dtype) / delta, dtype)
    return ceil(abs(steps)) if isfinite(steps) else UNKNOWN


@values("Range")
def range_values(start: Array, limit: Array, delta: Array, *, results: list[Tensor], xp: Form) -> Array:
    """TensorFlow's folder adds `delta` again and again, and so drifts from this, which its kernel gives."""
    return xp.progression(start, delta, *xp.sizes(results[0]))


@extremes("Range")
def range_extremes(start: Tensor, limit: Tensor, delta: Tensor, *, results: list[Tensor]) -> ElementRange | None:
    if results[0].dtype not in INTEGER_DTYPES:
        return None
    first, step = start.scalar(), delta.scalar()
    last = first + (results[0].dim(0) - 1) * step
    return (first, last, step) if less_equal(0, step) else (last, first) if less_equal(step, 0) else None


folder("Range")(computed)  # TensorFlow folds it whatever the size of the result.


@rule("LinSpace")
def linspace(start: Tensor, stop: Tensor, num: Tensor) -> Shape:
    scalars(start, stop, num)
    require(below(0, num.scalar()), "Requires num > 0")
    return (num.scalar(),)


@values("LinSpace")
def linspace_values(start: Array, stop: Array, num: Array) -> Array:
    count = num.item()
    if count == 1:
        return start.reshape(1)
    return np.append(start + (stop - start) / (count - 1) * np.arange(count - 1, dtype=start.dtype), stop)


@rule("SobolSample")
def sobol_sample(dim: Tensor, num_results: Tensor, skip: Tensor) -> Shape:
    scalars(dim, num_results, skip)
    return checked_size(num_results.scalar(), "num_results"), checked_size(dim.scalar(), "dim")


@values("SobolSample")
def sobol_values(dim: Array, num_results: Array, skip: Array) -> Array:
    """The sequence starts after the origin."""
    width, count, skipped = dim.item(), num_results.item(), skip.item()
    fail_unless(
        1 <= width < _QMC.Sobol.MAXDIM and count >= 1 and skipped >= 0, "dim, num_results or skip is out of range"
    )
    if width * skipped > _MOST_SKIPPED_NUMBERS:
        raise NoValues("that skips so many points")
    return _QMC.Sobol(width, scramble=False, bits=32).fast_forward(skipped + 1).random(count)
