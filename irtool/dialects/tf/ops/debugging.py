"""The debugger's summaries of a tensor's numbers."""

from irtool.opdefs.common_rules import fixed
from irtool.opdefs.dtypes import NUMBERS_BY_DTYPE
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor
from irtool.values import Array, fail_unless, np

# By `tensor_debug_mode`.
_SUMMARY_LENGTHS = {2: 2, 3: 5, 4: 11, 5: 10, 8: 3}

rule("DebugNanCount")(fixed("-> [1]"))


@values("DebugNanCount")
def count_nans(x: Array) -> Array:
    return np.isnan(x).sum().reshape(1)


@rule("DebugNumericSummary")
def numeric_summary(tensor: Tensor) -> Shape:
    """Fourteen statistics, and then the sizes."""
    return (UNKNOWN if tensor.shape is None else 14 + len(tensor.shape),)


@values("DebugNumericSummary")
def numeric_summary_values(x: Array, *, lower_bound: float, upper_bound: float, operand_dtypes: list[str]) -> Array:
    """A number past a bound counts as an infinity, but not for the extremes, the mean and the variance."""
    numbers = x.astype(float).ravel()
    finite = numbers[np.isfinite(numbers)]
    bounded = np.where(numbers <= lower_bound, -np.inf, np.where(numbers >= upper_bound, np.inf, numbers))
    below, above, nans, *signs = _census(bounded)
    moments = (finite.mean(), finite.var()) if finite.size else (np.nan, np.nan)
    ends = finite.min(initial=np.inf), finite.max(initial=-np.inf)
    return np.array(
        [1, x.size, nans, below, *signs, above, *ends, *moments, NUMBERS_BY_DTYPE[operand_dtypes[0]], x.ndim, *x.shape]
    )


def _census(x: Array) -> list[int]:
    """The counts of -inf, inf and NaN, and of the other numbers that are negative, zero and positive."""
    finite = x[np.isfinite(x)]
    kinds = (x == -np.inf, x == np.inf, np.isnan(x), finite < 0, finite == 0, finite > 0)
    return [int(flags.sum()) for flags in kinds]


@rule("DebugNumericSummaryV2")
def numeric_summary_v2(tensor: Tensor, *, tensor_debug_mode: int) -> Shape:
    return (_SUMMARY_LENGTHS[tensor_debug_mode],) if tensor_debug_mode in _SUMMARY_LENGTHS else None


@values("DebugNumericSummaryV2")
@exact_dtypes
def numeric_summary_v2_values(x: Array, *, tensor_debug_mode: int, tensor_id: int, operand_dtypes: list[str]) -> Array:
    fail_unless(tensor_debug_mode in _SUMMARY_LENGTHS, f"Unsupported tensor debug mode: {tensor_debug_mode}")
    counts, layout = _census(x.astype(float)), (NUMBERS_BY_DTYPE[operand_dtypes[0]], x.ndim, x.size)
    summaries = {
        2: (tensor_id, any(counts[:3])),
        3: (tensor_id, x.size, *counts[:3]),
        4: (tensor_id, -1, *layout, *counts),
        5: (tensor_id, *layout, *x.shape[-6:], *[0] * (6 - x.ndim)),
        8: np.where(counts[:3], (-np.inf, np.inf, np.nan), 0),
    }
    return np.array(summaries[tensor_debug_mode])
