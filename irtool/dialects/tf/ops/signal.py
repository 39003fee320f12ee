"""Fourier transforms and audio."""

from collections.abc import Callable

from irtool.dialects.tf.ops.checks import kernel_only, unless_empty
from irtool.dialects.tf.ops.image import size_vector
from irtool.dialects.tf.ops.operands import rank_only
from irtool.opdefs.common_rules import fixed, scalars, unknown
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    all_known,
    at_most,
    ceil_div,
    concat,
    maximum,
    merge,
    minimum,
    replace_dim,
    require,
    subshape,
)

Lengths = Callable[[Dims], Dims]

rule("FFT IFFT")(fixed("[...,a] -> [...,a]"))
rule("FFT2D IFFT2D")(fixed("[...,a,b] -> [...,a,b]"))
rule("FFT3D IFFT3D")(fixed("[...,a,b,c] -> [...,a,b,c]"))
rule("EncodeWav")(fixed("[?,?] [] -> []"))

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


def _frame_count(samples: Dim, window: int, step: int) -> Dim:
    require(step > 0, f"The stride must be strictly positive, got {step}")
    return maximum((samples - window) // step + 1, 0)


@rule("AudioSpectrogram")
def spectrogram(input: Tensor, *, window_size: int, stride: int) -> Dims:
    require(window_size > 1, f"window size must be > 1, got {window_size}")
    samples, channels = input.dims(2)
    fft_length = 1 << (window_size - 1).bit_length()
    return channels, _frame_count(samples, window_size, stride), fft_length // 2 + 1


@rule("Mfcc")
def mfcc(spectrogram: Tensor, sample_rate: Tensor, *, dct_coefficient_count: int) -> Dims:
    scalars(sample_rate)
    return (*spectrogram.dims(3)[:2], dct_coefficient_count)


@rule("AudioMicrofrontend")
def microfrontend(
    audio: Tensor,
    *,
    sample_rate: int,
    window_size: int,
    window_step: int,
    num_channels: int,
    left_context: int,
    right_context: int,
    frame_stride: int,
) -> Dims:
    """The window is given in milliseconds."""
    (samples,), step = audio.dims(1), window_step * sample_rate // 1000
    frames = _frame_count(samples, window_size * sample_rate // 1000, step) if step > 0 else UNKNOWN
    kept = ceil_div(frames, frame_stride) if frame_stride > 0 else UNKNOWN
    return kept, num_channels * (left_context + 1 + right_context)


@rule("DecodeWav")
def decode_wav(contents: Tensor, *, desired_samples: int, desired_channels: int) -> list[Shape]:
    scalars(contents)
    return [tuple(UNKNOWN if size == -1 else size for size in (desired_samples, desired_channels)), ()]
