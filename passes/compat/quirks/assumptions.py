"""Ops whose shape function assumes more than the kernel checks, or does not look at operands that matter."""

from functools import wraps
from typing import Any

from irtool.dialects.tf.rules import image_gradients, quantization, ragged, recurrent, signal, sparse
from irtool.dialects.tf.rules.common import fixed
from irtool.shapes import UNKNOWN, Shape, ShapeError, Tensor, relax
from irtool.shapes.lattice import compatible

from . import quirk
from .common import Rule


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


def _lstm_cell_gradient(x: Tensor, cs_prev: Tensor, *others: Tensor) -> list[Shape]:
    batch, units = x.dims(2)[0], cs_prev.dims(2)[1]
    return [(batch, units), (batch, recurrent.LSTM_GATES * units), (units,), (units,), (units,)]


def _quantize(input: Tensor, low: Tensor, high: Tensor, *, axis: int = -1) -> list[Shape]:
    quantization.limits_along(input, axis, low)
    limits = high.dims(0 if axis == -1 else 1)
    return [input.shape, limits, limits]


def _fill_empty_rows(row_ids: Tensor, values: Tensor, row_count: Tensor, default: Tensor) -> list[Shape]:
    count = ragged.fill_empty_rows(row_ids, values, Tensor(row_count.shape), default)[-1]
    return [(UNKNOWN,), (UNKNOWN,), (UNKNOWN,), count]


def _count_ragged(splits: Tensor, values: Tensor, weights: Tensor) -> list[Shape]:
    return sparse.sparse_tensors(1, UNKNOWN if values.shape is None else len(values.shape) + 1)


_UNTRANSFORMED = fixed("[...,n] -> [...,n]")

quirk("FFTND IFFTND IRFFTND")(unless_contradicted(_UNTRANSFORMED, signal.transform_on_axes))
quirk("RFFTND")(unless_contradicted(_UNTRANSFORMED, signal.real_transform_on_axes))
quirk(image_gradients.RESIZE_OPS)(unless_contradicted(image_gradients.like_second, image_gradients.resize_gradient))
quirk("LSTMBlockCellGrad")(unless_contradicted(_lstm_cell_gradient, recurrent.lstm_cell_gradient))
quirk("QuantizeV2")(unless_contradicted(_quantize, quantization.quantize))
quirk("RaggedFillEmptyRows")(unless_contradicted(_fill_empty_rows, ragged.fill_empty_rows))
quirk("RaggedCountSparseOutput")(unless_contradicted(_count_ragged, sparse.count_ragged))
quirk("SparseCountSparseOutput")(unless_contradicted(fixed("[?,r] -> [?,r] [?] [r]"), sparse.count_sparse))
