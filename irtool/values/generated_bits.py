"""The random bits of XLA's `rng_bit_generator`, and the Threefry function."""

from collections.abc import Sequence
from math import prod

from irtool.values import Array, NoValues, np
from irtool.values.dense import DENSE
from irtool.values.philox import Philox, halves_of, joined

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PARITY = 0x1BD11BDA


def threefry(key: Sequence[Array], counter: Sequence[Array]) -> list[Array]:
    """Threefry-2x32 with 20 rounds. The key, the counter and the result are each two arrays of 32-bit words."""
    keys = [key[0], key[1], key[0] ^ key[1] ^ _PARITY]
    x, y = counter[0] + keys[0], counter[1] + keys[1]
    for turn in range(5):
        for rotation in _ROTATIONS[turn % 2]:
            x = x + y
            y = (y << rotation | y >> 32 - rotation) ^ x
        x, y = x + keys[(turn + 1) % 3], y + keys[(turn + 2) % 3] + (turn + 1)
    return [x, y]


def generated_bits(state: Array, sizes: tuple[int, ...], width: int, *, is_threefry: bool) -> list[Array]:
    """The next state, and words of at least `width` bits. The state is a key and a counter."""
    if state.dtype != np.uint64 or state.shape not in ((2,), (2 if is_threefry else 3,)) or width < 8:
        raise NoValues("with a state or a result of this type")
    if is_threefry:
        bits, steps = _threefry_bits(int(state[0]), int(state[1]), sizes, width)
        return [state + np.array([0, steps], np.uint64), bits.reshape(sizes)]
    generator = Philox(int(state[0]), joined(np.roll(state, -1)))  # A short state lends its key to the counter.
    words = generator.words(prod(sizes) * max(width // 32, 1))
    counter = halves_of(generator.skipped(len(words) // 4).counter)
    bits = words.view(np.uint64 if width == 64 else np.uint32)[: prod(sizes)]
    return [np.concatenate([state[:1], counter])[: len(state)], bits.reshape(sizes)]


def _threefry_bits(key: int, counter: int, sizes: tuple[int, ...], width: int) -> tuple[Array, int]:
    """Each count gives two words. Unless they make one element, they lie side by side along one axis."""
    sizes = sizes or (1,)
    axis = next((axis for axis, size in enumerate(sizes) if size % 2 == 0), sizes.index(max(sizes)))
    halved = [*sizes[:axis], -(-sizes[axis] // 2), *sizes[axis + 1 :]]
    count = prod(sizes if width == 64 else halved)
    counts = np.arange(count, dtype=np.uint64) + np.uint64(counter)
    words = threefry([*np.array([key], np.uint64).view(np.uint32)], [*counts.view(np.uint32).reshape(-1, 2).T])
    if width == 64:
        return np.stack(words, -1).view(np.uint64), count
    pairs = np.stack([word.reshape(halved) for word in words], axis + 1)
    return DENSE.part(
        pairs.reshape(*sizes[:axis], 2 * halved[axis], *sizes[axis + 1 :]), axis, range(sizes[axis])
    ), count
