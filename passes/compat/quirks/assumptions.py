"""Ops whose shape function assumes more than the kernel checks, or does not look at operands that matter."""

from functools import wraps
from typing import Any

from irtool.dialects.tf.ops import counts, list_joining, quantization, ragged, signal
from irtool.dialects.tf.ops.list_contents import contents_of
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.inferrer import Rule
from irtool.shapes import UNKNOWN, Shape, ShapeError, Tensor, concat, merge, relax
from irtool.shapes.lattice import compatible

from . import quirk
from .common import needing_ranks


def unless_contradicted(claim: Rule, truth: Rule) -> Rule:
    """TensorFlow's `claim`, without whatever a run could contradict. It stands whole when the op cannot run."""

    @wraps(claim)
    def checked(*operands: Tensor, **attributes: Any) -> Any:
        claimed = claim(*operands, **attributes)
        try:
            true = truth(*operands, **attributes)
        except ShapeError:
            return claimed
        return list(map(_reconciled, claimed, true)) if isinstance(claimed, list) else _reconciled(claimed, true)

    return checked


def _reconciled(claimed: Shape, true: Shape) -> Shape:
    return relax(claimed, true) if compatible(claimed, true) else true


def _quantize(input: Tensor, low: Tensor, high: Tensor, *, axis: int = -1) -> list[Shape]:
    quantization.limits_along(input, axis, low)
    limits = high.dims(0 if axis == -1 else 1)
    return [input.shape, limits, limits]


def _fill_empty_rows(row_ids: Tensor, values: Tensor, row_count: Tensor, default: Tensor) -> list[Shape]:
    count = ragged.fill_empty_rows(row_ids, values, Tensor(row_count.shape), default)[-1]
    return [(UNKNOWN,), (UNKNOWN,), (UNKNOWN,), count]


def _gather_items(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    return concat(indices.shape, merge(contents_of(handle).bound, element_shape.as_shape()))


_UNTRANSFORMED = fixed("[...,n] -> [...,n]")

# TensorFlow gives the input's shape, whatever `fft_length` says.
quirk("FFTND IFFTND IRFFTND")(unless_contradicted(_UNTRANSFORMED, signal.transform_on_axes))
quirk("RFFTND")(unless_contradicted(_UNTRANSFORMED, signal.real_transform_on_axes))
# TensorFlow gives vectors of limits along an axis. For one slice, the kernel gives scalars.
quirk("QuantizeV2")(unless_contradicted(_quantize, quantization.quantize))
# TensorFlow gives a vector of row ids. With no rows, the kernel gives a matrix.
quirk("RaggedFillEmptyRows")(unless_contradicted(_fill_empty_rows, ragged.fill_empty_rows))
# TensorFlow keeps the input's dense rank. The kernel gives at most 2.
quirk("SparseCountSparseOutput")(unless_contradicted(fixed("[?,r] -> [?,r] [?] [r]"), counts.count_sparse))
# TensorFlow keeps the shape of the indices. The kernel flattens them.
quirk("TensorListGather")(needing_ranks(unless_contradicted(_gather_items, list_joining.gather), 1))
