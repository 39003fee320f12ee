"""The hash functions of TensorFlow's string ops. Models store their results, so they are exact to the bit."""

from collections.abc import Callable, Sequence
from struct import iter_unpack, pack
from typing import Any

from irtool.values.lazy import Array, LazyModule, np
from irtool.values.outcomes import fail_unless

_siphash: Any = LazyModule("siphash24")

_MASK = 2**64 - 1
_MURMUR_FACTOR = 0xC6A4A7935BD1E995
_MURMUR_SEED = 0xDECAFCAFFE

Hash = Callable[[bytes], int]


def hashed(function: Hash, texts: Array) -> Array:
    return np.fromiter(map(function, texts.flat), np.uint64, texts.size).reshape(texts.shape)


def keyed_hash(key: Sequence[int]) -> Hash:
    """SipHash-2-4."""
    fail_unless(len(key) == 2, "The key must have 2 elements")
    secret = pack("<qq", *key)
    return lambda text: int(_siphash.siphash24(text, key=secret).intdigest()) & _MASK


def murmur_hash(text: bytes) -> int:
    """MurmurHash64A."""
    state, whole = _MURMUR_SEED ^ (len(text) * _MURMUR_FACTOR & _MASK), len(text) // 8 * 8
    for (word,) in iter_unpack("<Q", text[:whole]):
        state = (state ^ _folded(word * _MURMUR_FACTOR & _MASK) * _MURMUR_FACTOR) * _MURMUR_FACTOR & _MASK
    if whole < len(text):
        state = (state ^ int.from_bytes(text[whole:], "little")) * _MURMUR_FACTOR & _MASK
    return int(_folded(_folded(state) * _MURMUR_FACTOR & _MASK))


def combined_fingerprints(first: Array, second: Array) -> Array:
    """TensorFlow's `FingerprintCat64`, on arrays of unsigned integers."""
    factor = np.uint64(_MURMUR_FACTOR)
    state = (first ^ factor ^ _folded(second * factor) * factor) * factor
    return _folded(_folded(state) * factor)


def _folded(word: Any) -> Any:
    return word ^ word >> 47
