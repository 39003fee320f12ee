"""The table in which both versions' values get their numbers."""

from collections.abc import Hashable

from irtool.opdefs.arrays import without_repeats
from irtool.values import Array, np

_SAMPLED_ELEMENTS = 256


class Terms:
    """A term is what a value is made from: an op and the numbers of its operands, an input, or a constant."""

    def __init__(self) -> None:
        self.constants: dict[int, Array] = {}
        self._numbers: dict[Hashable, int] = {}
        self._alike: dict[Hashable, list[int]] = {}

    def number(self, *term: Hashable) -> int:
        return self._numbers.setdefault(term, len(self._numbers))

    def fresh(self) -> int:
        """A number that equals no other."""
        return self.number(object())

    def constant(self, array: Array, dtype: str) -> int:
        """Weights are looked up by a sample, and then compared bit for bit, which is quicker than hashing them all."""
        stored = _compact(array)
        sample = stored.reshape(-1)[:: max(stored.size // _SAMPLED_ELEMENTS, 1)]
        key = dtype, array.shape, stored.size, tuple(sample) if array.dtype.hasobject else sample.tobytes()
        candidates = self._alike.setdefault(key, [])
        for number in candidates:
            if sample.size == stored.size or _are_identical(self.constants[number], array):
                return number
        candidates.append(number := self.fresh())
        self.constants[number] = array
        return number


def _compact(array: Array) -> Array:
    """One element, if all are the same."""
    stored = without_repeats(array)
    if stored.size <= 1 or stored.dtype.hasobject:
        return stored
    rows = _bytes_of(stored).reshape(stored.size, -1)
    is_splat = (rows[-1] == rows[0]).all() and (rows[len(rows) // 2] == rows[0]).all() and (rows == rows[0]).all()
    return stored.reshape(-1)[:1] if is_splat else stored


def _are_identical(a: Array, b: Array) -> bool:
    is_same_memory = (a.ctypes.data, a.strides) == (b.ctypes.data, b.strides)  # As a variable and its frozen form are.
    return is_same_memory or bool(
        np.array_equal(a, b) if a.dtype.hasobject else np.array_equal(_bytes_of(a), _bytes_of(b))
    )


def _bytes_of(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
