"""The shape rule of a custom op that cuts each signal of a batch into overlapping frames."""

import irtool
from irtool.shapes import Shape, Tensor, less_equal, require


@irtool.rule("FrameSignal")
def frame_signal(signals: Tensor, *, length: int, step: int) -> Shape:
    batch, samples = signals.dims(2)
    require(step > 0, "The step must be positive")
    require(less_equal(length, samples), "The signals are shorter than one frame")
    return batch, (samples - length) // step + 1, length
