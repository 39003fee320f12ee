"""A custom op that cuts each signal of a batch into overlapping frames."""

import numpy as np

import irtool
from irtool.shapes import Shape, Tensor, at_most, require


@irtool.rule("FrameSignal")
def frame_signal(signals: Tensor, *, length: int, step: int) -> Shape:
    batch, samples = signals.dims(2)
    require(step > 0, "The step must be positive")
    require(at_most(length, samples), "Signals of {} samples are shorter than one frame", samples)
    return batch, (samples - length) // step + 1, length


@irtool.op_values("FrameSignal")
def frames(signals: np.ndarray, *, length: int, step: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(signals, length, axis=1)[:, ::step]
