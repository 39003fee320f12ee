"""Philox 4x32-10, the generator behind TensorFlow's random ops. Each value of its counter gives a block of 4 words."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from irtool.values.lazy import Array, np

_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_ROUNDS = 10
_MIXING_KEY = 0x02461E29_3EC8F720
_WORD = 2**32 - 1
_BLOCKS_AT_ONCE = 2**13  # So that the temporaries stay in the cache.
_BLOCKS_IN_STREAM = 64


class Philox(NamedTuple):
    key: int
    counter: int

    def skipped(self, count: int) -> "Philox":
        return Philox(self.key, (self.counter + count) % 2**128)

    def blocks(self, offsets: Array) -> Array:
        """The block at each distance from the counter, along a new last axis."""
        flat, words = offsets.astype(np.uint64).reshape(-1), np.empty((offsets.size, 4), np.uint32)
        for start in range(0, flat.size, _BLOCKS_AT_ONCE):
            part = slice(start, start + _BLOCKS_AT_ONCE)
            words[part] = np.stack(self._words_at(flat[part]), -1)
        return words.reshape(*offsets.shape, 4)

    def words(self, count: int) -> Array:
        """The first words, with as many more as fill the last block."""
        return self.blocks(np.arange(-(-count // 4))).reshape(-1)

    def stream(self) -> Iterator[int]:
        """The words one by one, for a sequential algorithm."""
        for start in itertools.count(0, _BLOCKS_IN_STREAM):
            yield from self.skipped(start).words(4 * _BLOCKS_IN_STREAM).tolist()

    def _words_at(self, offsets: Array) -> tuple[Array, Array, Array, Array]:
        upper, lower = divmod(self.counter, 2**64)
        low = offsets + np.uint64(lower)
        high = (low < offsets) + np.uint64(upper)
        a, b, c, d = low & _WORD, low >> 32, high & _WORD, high >> 32
        for step in range(_ROUNDS):
            first_key = (self.key + step * _KEY_STEPS[0]) & _WORD
            second_key = ((self.key >> 32) + step * _KEY_STEPS[1]) & _WORD
            first, second = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
            a, b, c, d = (second >> 32) ^ b ^ first_key, second & _WORD, (first >> 32) ^ d ^ second_key, first & _WORD
        return a, b, c, d


def joined(halves: Array) -> int:
    """The counter whose lower and upper 64 bits these are."""
    return int(halves[0]) % 2**64 | int(halves[1]) % 2**64 << 64


def halves_of(counter: int) -> Array:
    return np.array(divmod(counter, 2**64)[::-1], np.uint64)


def from_seed_pair(seed: int, seed2: int) -> Philox:
    """The generator of a stateful op or a dataset."""
    return Philox(seed % 2**64, seed2 % 2**64 << 64)


def from_seed(seed: Array) -> Philox:
    """The generator of a stateless op. Its two seeds are mixed, so that similar ones give unrelated numbers."""
    key, upper = Philox(_MIXING_KEY, joined(seed)).words(4).view(np.uint64).tolist()
    return Philox(key, upper << 64)
