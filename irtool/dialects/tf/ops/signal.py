"""Fourier transforms."""

from collections.abc import Callable, Sequence

from irtool.dialects.tf.ops.checks import kernel_only, unless_empty
from irtool.dialects.tf.ops.image import size_vector
from irtool.dialects.tf.ops.operands import rank_only
from irtool.opdefs.common_rules import fixed, unknown
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    Dims,
    Shape,
    Tensor,
    all_known,
    at_most,
    concat,
    merge,
    minimum,
    replace_dim,
    require,
    subshape,
)
from irtool.values import Array, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import check_same_precision

Lengths = Callable[[Dims], Dims]

rule("FFT IFFT")(fixed("[...,a] -> [...,a]"))
rule("FFT2D IFFT2D")(fixed("[...,a,b] -> [...,a,b]"))
rule("FFT3D IFFT3D")(fixed("[...,a,b,c] -> [...,a,b,c]"))

# TensorFlow still lists these, but refuses to run them.
rule("BatchFFT BatchFFT2D BatchFFT3D BatchIFFT BatchIFFT2D BatchIFFT3D")(unknown)


def _one_sided(lengths: Dims) -> Dims:
    """The spectrum of a real signal is symmetric, so only half of its last axis is kept."""
    return (*lengths[:-1], minimum(lengths[-1], lengths[-1] // 2 + 1))


@kernel_only
def _require_input_lengths(input: Tensor, needed: Dims) -> None:
    """The last axes are cropped to these lengths, and never padded."""
    for size, length in zip(subshape(input.shape, -len(needed)) or (), needed, strict=False):
        with unless_empty((size,)):
            require(at_most(length, size), "Input dimension must have length of at least {} but got: {}", length, size)


def _real_transform(rank: int, sizes: Lengths, reads: Lengths) -> Callable[..., Shape]:
    """From the lengths of the transform, `sizes` gives those of the result and `reads` those of the input."""

    def transform(input: Tensor, fft_length: Tensor) -> Shape:
        batch, lengths = subshape(input.at_least(rank), 0, -rank), size_vector(fft_length, rank)
        _require_input_lengths(input, reads(lengths))
        return concat(batch, sizes(lengths))

    return transform


def _transformed(name: str, x: Array, lengths: Sequence[int], axes: Sequence[int], result: Tensor) -> Array:
    """`name` is that of NumPy's function."""
    check_same_precision(x, result.dtype)
    if not x.size or not all(lengths):
        return np.zeros(DENSE.sizes(result))
    return getattr(np.fft, name)(x, lengths, axes)


def _on_last_axes(name: str, rank: int) -> Callable[..., Array]:
    def transformed(x: Array, *fft_length: Array, results: list[Tensor]) -> Array:
        lengths = fft_length[0].tolist() if fft_length else x.shape[-rank:]
        return _transformed(name, x, lengths, range(-rank, 0), results[0])

    return transformed


def _on_given_axes(name: str) -> Callable[..., Array]:
    return lambda x, lengths, axes, *, results: _transformed(name, x, lengths.tolist(), axes.tolist(), results[0])


for _name in ("FFT", "IFFT", "RFFT", "IRFFT"):
    values(f"{_name}ND")(_on_given_axes(f"{_name.lower()}n"))
    for _rank, _suffix in enumerate(("", "2D", "3D"), start=1):
        values(f"{_name}{_suffix}")(_on_last_axes(f"{_name.lower()}n", _rank))

for _rank, _suffix in enumerate(("", "2D", "3D"), start=1):
    rule(f"RFFT{_suffix}")(_real_transform(_rank, _one_sided, reads=tuple))
    rule(f"IRFFT{_suffix}")(_real_transform(_rank, tuple, reads=_one_sided))


@rule("FFTND IFFTND IRFFTND")
def transform_on_axes(input: Tensor, fft_length: Tensor, axes: Tensor, sizes: Lengths = tuple) -> Shape:
    shape = input.at_least(1)
    merge(fft_length.dims(1), axes.dims(1))
    listed = all_known(axes.ints())
    if shape is None or not listed:
        return rank_only(shape)
    for axis, size in zip(listed, sizes(size_vector(fft_length, len(listed))), strict=True):
        shape = replace_dim(shape, axis, size)
    return shape


@rule("RFFTND")
def real_transform_on_axes(input: Tensor, fft_length: Tensor, axes: Tensor) -> Shape:
    return transform_on_axes(input, fft_length, axes, _one_sided)
