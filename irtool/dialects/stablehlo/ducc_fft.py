"""The Fourier transforms that JAX called on a CPU until 2024. A flatbuffer describes each."""

import struct
from collections.abc import Sequence

from irtool.dialects.stablehlo.elements import is_complex
from irtool.formats.flatbuffers import Table
from irtool.shapes import Tensor
from irtool.values import Array, NoValues, np
from irtool.values.dense import DENSE

_AXES, _IS_FORWARD, _SCALE = 5, 6, 7
_DYNAMIC_AXES, _DYNAMIC_IS_FORWARD = 3, 4


def transformed(operands: Sequence[Array], result: Tensor) -> Array:
    """With dynamic shapes, further operands give the shape, two lists of strides and the scale."""
    descriptor, x, *dynamic = operands
    try:
        table = Table(memoryview(descriptor.tobytes()), 0)
        axes = table.numbers(_DYNAMIC_AXES if dynamic else _AXES, "I")
        is_forward = table.scalar(_DYNAMIC_IS_FORWARD if dynamic else _IS_FORWARD, "?")
        scale = dynamic[-1] if dynamic else table.scalar(_SCALE, "d")
    except (struct.error, ValueError):
        axes = ()
    if not axes or axes != tuple(range(x.ndim))[-len(axes) :]:
        raise NoValues("with this descriptor")
    if not is_complex(result.dtype):
        return np.fft.irfftn(x, DENSE.sizes(result)[-len(axes) :], axes, "forward") * scale
    if x.dtype.kind != "c":
        return np.fft.rfftn(x, axes=axes) * scale
    return (np.fft.fftn(x, axes=axes) if is_forward else np.fft.ifftn(x, axes=axes, norm="forward")) * scale
