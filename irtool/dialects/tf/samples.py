"""Strings that a decoding op accepts: images, sounds and records. Random words would only make it fail."""

import wave
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from math import prod
from typing import Any, NamedTuple

from irtool import ir
from irtool.opdefs.conversion import plain_attributes, tensor_of
from irtool.opdefs.dialect import Sampler
from irtool.values import Array, np
from irtool.values.examples import serialized_example

_IMAGE_FORMATS = {
    **dict.fromkeys(("tf.DecodeJpeg", "tf.DecodeAndCropJpeg", "tf.ExtractJpegShape"), "JPEG"),
    **dict.fromkeys(("tf.DecodeImage", "tf.DecodePng"), "PNG"),
    "tf.DecodeBmp": "BMP",
    "tf.DecodeGif": "GIF",
}
_IMAGE_SIZES = (37, 45, 3)  # The same for all, since a batch of them may be stacked.
_SOUND_SAMPLES = 2000
_INTEGER_LIMIT = 3
_MOST_FEATURE_ELEMENTS = 1 << 20


class _Feature(NamedTuple):
    """`length` is None if it may have any number of elements."""

    key: bytes
    dtype: str
    length: int | None


def sampler_of(op: ir.Operation, constants: Sequence[Array | None]) -> Sampler | None:
    """For the first operand. `constants` has each operand that is one."""
    if op.name in _IMAGE_FORMATS:
        return partial(_image, _IMAGE_FORMATS[op.name])
    if op.name == "tf.DecodeWav":
        return _sound
    if op.name == "tf.DecodeRaw":
        return lambda random, words: bytes(random.integers(1, 64, 48, np.uint8))
    features = _features(op, constants) if op.name in ("tf.ParseExampleV2", "tf.ParseSingleExample") else None
    return None if features is None else partial(_example, features)


def _image(format: str, random: Any, words: Sequence[bytes]) -> bytes:
    from PIL import Image

    file = BytesIO()
    Image.fromarray(random.integers(0, 256, _IMAGE_SIZES, np.uint8)).save(file, format)
    return file.getvalue() + b"\n"  # An .npz file could not hold one that ends in a zero byte.


def _sound(random: Any, words: Sequence[bytes]) -> bytes:
    file = BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(np.append(random.integers(-9000, 9000, _SOUND_SAMPLES - 1), 257).astype("<i2").tobytes())
    return file.getvalue()


def _features(op: ir.Operation, constants: Sequence[Array | None]) -> list[_Feature] | None:
    """The results are the indices, values and shapes of the sparse features, then the dense ones, then the ragged."""
    attributes = plain_attributes(op.attributes)
    if op.name == "tf.ParseSingleExample":
        keys = [[each.encode() for each in attributes.get(name, ())] for name in ("sparse_keys", "dense_keys", "none")]
    else:
        keys = [list(each.flat) for each in constants[2:5] if each is not None]
    shapes = attributes.get("dense_shapes", ())
    if len(keys) != 3 or len(shapes) != len(keys[1]):
        return None
    sparse, dense, ragged = keys
    dtypes = [tensor_of(result.type).dtype for result in op.results]
    dtypes = dtypes[len(sparse) : 2 * len(sparse)] + dtypes[3 * len(sparse) :]
    counts = [prod(size if isinstance(size, int) else 2 for size in shape or ()) for shape in shapes]
    if any(count > _MOST_FEATURE_ELEMENTS for count in counts):
        return None
    return list(map(_Feature, [*sparse, *dense, *ragged], dtypes, [None] * len(sparse) + counts + [None] * len(ragged)))


def _example(features: Sequence[_Feature], random: Any, words: Sequence[bytes]) -> bytes:
    lists = {}
    for key, dtype, count in features:
        length = int(random.integers(1, 4)) if count is None else count
        if dtype == "string":
            lists[key] = random.choice(np.array(words, object), length)
        else:
            lists[key] = random.integers(0, _INTEGER_LIMIT, length) if dtype == "i64" else random.normal(size=length)
    return serialized_example(lists)
