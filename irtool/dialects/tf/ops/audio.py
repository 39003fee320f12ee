"""Sound files, and the features of speech."""

import struct

from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, ceil_div, maximum, require
from irtool.values import Array, NoValues, Runtime, fail_unless, np
from irtool.values.dense import DENSE, require_finite

_WAV_HEADER = struct.Struct("<4sI8sIHHIIHH")
_CHUNK_HEADER = struct.Struct("<4sI")
_FULL_SCALE = 2**15
_LEAST_ENERGY = 1e-12

rule("EncodeWav")(fixed("[?,?] [] -> []"))


def _frame_count(samples: Dim, window: int, step: int) -> Dim:
    require(step > 0, f"The stride must be strictly positive, got {step}")
    return maximum((samples - window) // step + 1, 0)


@rule("AudioSpectrogram")
def spectrogram(input: Tensor, *, window_size: int, stride: int) -> Dims:
    require(window_size > 1, f"window size must be > 1, got {window_size}")
    samples, channels = input.dims(2)
    fft_length = 1 << (window_size - 1).bit_length()
    return channels, _frame_count(samples, window_size, stride), fft_length // 2 + 1


@values("AudioSpectrogram")
def spectra(x: Array, *, window_size: int, stride: int, magnitude_squared: bool, results: list[Tensor]) -> Array:
    """Each frame is weighted by a periodic Hann window, and padded to a power of 2."""
    channels, count, bins = DENSE.sizes(results[0])
    frames = x.T[:, np.arange(count)[:, None] * stride + np.arange(window_size if count else 0)]
    if not count or not channels:
        return np.zeros((channels, count, bins))
    require_finite(frames)
    magnitudes = abs(np.fft.rfft(frames * np.hanning(window_size + 1)[:-1], 2 * (bins - 1)))
    return np.square(magnitudes) if magnitude_squared else magnitudes


@rule("Mfcc")
def mfcc(spectrogram: Tensor, sample_rate: Tensor, *, dct_coefficient_count: int) -> Dims:
    scalars(sample_rate)
    return (*spectrogram.dims(3)[:2], dct_coefficient_count)


@values("Mfcc")
def cepstra(
    energies: Array,
    sample_rate: Array,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
    runtime: Runtime,
) -> Array:
    bins, count = energies.shape[-1], filterbank_channel_count
    is_valid = bins > 1 and sample_rate > 0 and 0 <= lower_frequency_limit < upper_frequency_limit
    fail_unless(is_valid and 1 <= dct_coefficient_count <= count, "Mfcc initialization failed")
    runtime.reserve(8 * count * max(bins, dct_coefficient_count, energies.size // bins))
    filters = _mel_filters(bins, sample_rate.item(), lower_frequency_limit, upper_frequency_limit, count)
    logs = np.log(np.maximum(np.sqrt(energies) @ filters, _LEAST_ENERGY))
    angles = np.outer(np.arange(count) + 0.5, np.arange(dct_coefficient_count)) * (np.pi / count)
    return logs @ (np.sqrt(2 / count) * np.cos(angles))


def _mel_filters(bins: int, sample_rate: int, lowest: float, highest: float, count: int) -> Array:
    """For each bin, its weight in each of the triangles that lie evenly along the mel scale."""
    step, places = sample_rate / 2 / (bins - 1), np.arange(bins)
    if int(highest / step) >= bins:
        raise NoValues("with an upper limit past half the sample rate")
    mels, low, high = (np.log1p(hertz / 700) for hertz in (places * step, lowest, highest))
    distances = (mels[:, None] - low) * (count + 1) / (high - low) - np.arange(1, count + 1)
    is_used = (int(1.5 + lowest / step) <= places) & (places <= int(highest / step))
    return np.maximum(1 - abs(distances), 0) * is_used[:, None]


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


@values("DecodeWav")
def decoded(contents: Array, *, desired_samples: int, desired_channels: int, runtime: Runtime) -> list[Array]:
    """Missing samples are silent, and the last channel stands in for any missing ones."""
    samples, sample_rate = _read_wav(contents.item())
    count, channels = samples.shape
    sizes = [
        count if desired_samples == -1 else desired_samples,
        channels if desired_channels == -1 else desired_channels,
    ]
    runtime.reserve(4 * sizes[0] * sizes[1])
    audio = np.zeros(sizes, np.float32)
    audio[:count] = samples[: sizes[0], np.arange(sizes[1]).clip(max=channels - 1)] / _FULL_SCALE
    return [audio, sample_rate]


def _read_wav(data: bytes) -> tuple[Array, int]:
    fail_unless(len(data) >= _WAV_HEADER.size, "Data too short for a WAV header")
    riff, _, wave, length, encoding, channels, rate, byte_rate, frame_bytes, bits = _WAV_HEADER.unpack_from(data)
    fail_unless((riff, wave) == (b"RIFF", b"WAVEfmt ") and length in (16, 18), "Header mismatch: this is no WAV file")
    fail_unless((encoding, bits) == (1, 16), "Can only read WAV files of 16-bit PCM")
    fail_unless(channels and (frame_bytes, byte_rate) == (2 * channels, 2 * channels * rate), "Bad sizes in WAV header")
    offset, found = _WAV_HEADER.size + length - 16, []
    while offset < len(data):
        fail_unless(offset + _CHUNK_HEADER.size <= len(data), "Data too short for a chunk of a WAV file")
        name, length = _CHUNK_HEADER.unpack_from(data, offset)
        offset += _CHUNK_HEADER.size
        if name == b"data":
            length -= length % frame_bytes
            fail_unless(offset + length <= len(data), "Data too short for the samples of a WAV file")
            found.append(np.frombuffer(data, "<i2", length // 2, offset))
        offset += length
    fail_unless(len(found) == 1, "A WAV file must have one chunk of data")
    return found[0].reshape(-1, channels), rate


@values("EncodeWav")
def encoded(audio: Array, sample_rate: Array) -> bytes:
    channels, rate = audio.shape[1], sample_rate.item()
    fail_unless(0 < channels < 2**15 and rate > 0, "The channels and the sample rate must be positive")
    scaled = audio.astype(np.float64) * _FULL_SCALE
    data = np.trunc(scaled + np.copysign(0.5, scaled)).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype("<i2").tobytes()
    form = (16, 1, channels, rate, 2 * channels * rate % 2**32, 2 * channels, 16)
    header = _WAV_HEADER.pack(b"RIFF", _WAV_HEADER.size + len(data), b"WAVEfmt ", *form)
    return bytes(header + _CHUNK_HEADER.pack(b"data", len(data)) + data)
