"""Counting into bins."""

from irtool.dialects.tf.ops.checks import check_among, check_weights
from irtool.dialects.tf.ops.operands import scalar_size
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, Tensor, below, concat, element_count, require, same, subshape
from irtool.values import Array, fail_unless, np
from irtool.values.dense import DENSE


@rule("Bincount")
def bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    check_among(element_count(weights.shape), (0, element_count(values.shape)), "The number of weights")
    return (scalar_size(size, "size"),)


@rule("DenseBincount")
def dense_bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    check_weights(weights, values)
    return concat(subshape(values.at_most(2), 0, -1), (scalar_size(size, "size"),))


@values("Bincount DenseBincount")
def bincount_values(
    x: Array, size: Array, weights: Array, *, binary_output: bool = False, results: list[Tensor]
) -> Array:
    """What is past the last bin is not counted."""
    fail_unless((x >= 0).all(), "The input must be non-negative")
    counts = np.zeros(DENSE.sizes(results[0]), weights.dtype)
    x = x.ravel() if counts.ndim == 1 else x
    is_counted = x < size
    places = (*np.nonzero(is_counted)[:-1], x[is_counted])
    if binary_output:
        counts[places] = 1
    else:
        np.add.at(counts, places, weights.reshape(x.shape)[is_counted] if weights.size else counts.dtype.type(1))
    return counts


@rule("HistogramFixedWidth")
def histogram(values: Tensor, value_range: Tensor, nbins: Tensor) -> Shape:
    same(value_range.dims(1)[0], 2)
    bins = scalar_size(nbins, "nbins")
    require(below(0, bins), "Requires nbins > 0")
    return (bins,)


@values("HistogramFixedWidth")
def histogram_values(x: Array, value_range: Array, nbins: Array) -> Array:
    """What is outside the range counts for the nearest bin."""
    (low, high), count = value_range, nbins.item()
    fail_unless(low < high, "value_range must satisfy value_range[0] < value_range[1]")
    fail_unless(not np.isnan(x).any(), "Histogram values must not contain NaN")
    step = float(high) / count - float(low) / count
    bins = np.minimum((np.maximum(x, low).astype(float) - float(low)) / step, count - 1)
    return np.bincount(bins.astype(int).ravel(), minlength=count)
