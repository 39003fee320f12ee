"""Small changes to a sample. Most keep the relations between its operands, so a valid sample often stays valid."""

from random import Random

import numpy as np

from tools.differential import drawing
from tools.differential.drawing import Constraints
from tools.differential.samples import Sample

_MAX_ELEMENTS = 20_000
_MAX_RANK = 6


class Mutator:
    def __init__(self, random: Random, constraints: Constraints) -> None:
        self.random = random
        self.constraints = constraints

    def mutated(self, sample: Sample, complaint: str) -> Sample:
        """A changed copy. What `complaint` names is the likeliest to change."""
        changed = Sample(sample.op, dict(sample.attributes), [list(arrays) for arrays in sample.arrays])
        changes = [self._change_attribute] * 2 * bool(sample.attributes)
        if any(sample.arrays):
            changes += [self._change_operand] * 4 + [self._rename_size, self._rename_size, self._change_ranks]
        for _ in range(self.random.choice((1, 1, 1, 2, 3)) if changes else 0):
            self.random.choice(changes)(changed, complaint)
        fits = all(a.size <= _MAX_ELEMENTS and a.ndim <= _MAX_RANK for arrays in changed.arrays for a in arrays)
        return changed if fits else sample

    def fit_lists(self, sample: Sample) -> None:
        """Give each variadic operand as many tensors as the attributes say."""
        for port, arrays in zip(sample.signature.operands, sample.arrays, strict=True):
            count = len(sample.dtypes(port))
            arrays += [arrays[-1] if arrays else drawing.values(self.random, (2,))] * (count - len(arrays))
            del arrays[count:]

    def _blamed(self, names: list[str], complaint: str) -> str:
        named = [name for name in names if len(name) > 1 and name.lower() in complaint]
        return self.random.choice(named if named and self.random.random() < 0.6 else names)

    def _change_attribute(self, sample: Sample, complaint: str) -> None:
        name = self._blamed(list(sample.attributes), complaint)
        followers = {
            "data_format": ("strides", "ksize", "dilations", "explicit_paddings"),
            "padding": ("explicit_paddings",),
        }
        for each in (name, *followers.get(name, ())):
            if each in sample.attributes:
                sample.attributes[each] = drawing.attribute(self.random, sample, each, self.constraints)
        self.fit_lists(sample)

    def _change_operand(self, sample: Sample, complaint: str) -> None:
        ports = {
            port.name: arrays for port, arrays in zip(sample.signature.operands, sample.arrays, strict=True) if arrays
        }
        if ports:
            arrays = ports[self._blamed(list(ports), complaint)]
            position = self.random.randrange(len(arrays))
            other = self.random.choice(self.random.choice(list(ports.values())))
            arrays[position] = self._changed_array(arrays[position], other)
            if self.random.random() < 0.4:
                arrays[:] = [arrays[position]] * len(arrays)

    def _changed_array(self, array: np.ndarray, other: np.ndarray) -> np.ndarray:
        random, sizes = self.random, list(array.shape)
        size = random.choice((*other.shape, other.ndim, drawing.size(random), drawing.size(random)))
        cut = random.randint(0, other.ndim)
        match random.randrange(12):
            case 0:
                return drawing.values(random, drawing.shape(random))
            case 1:
                return np.array(random.choice((other.shape, other.shape, other.shape[cut:], other.size)), dtype=float)
            case 2:
                sizes = list(random.choice((other.shape, other.shape, other.shape[:cut], other.shape[cut:])))
            case 3:
                sizes = random.choice(([], [], [1], [other.ndim], [other.ndim, 2], [size, other.ndim]))
            case 4:
                sizes.insert(random.randint(0, len(sizes)), size)
            case 5 if sizes:
                del sizes[random.randrange(len(sizes))]
            case 6 | 7 if sizes:
                sizes[random.randrange(len(sizes))] = size
            case 8 | 9 if array.size and array.dtype != object:
                changed = array.copy()
                changed.flat[random.randrange(array.size)] = random.choice((size, size, -1, 0, random.randint(-4, 6)))
                return changed
            case _ if array.dtype != object:
                return drawing.values(random, array.shape)
        return _resized(array, sizes)

    def _rename_size(self, sample: Sample, complaint: str) -> None:
        """Change a size in all operands: everywhere, or along one axis."""
        random = self.random
        axes = [(axis, size) for arrays in sample.arrays for a in arrays for axis, size in enumerate(a.shape)]
        axis, old = random.choice(axes or [(0, 0)])
        new, where, in_values = (
            drawing.size(random),
            random.choice(("all", "front", "back", "some")),
            random.random() < 0.5,
        )
        from_back = random.randint(1, 3)

        def renamed(array: np.ndarray) -> np.ndarray:
            if in_values and array.ndim <= 1 and array.dtype != object and old in array:
                return np.where(array == old, float(new), array)
            chosen = {"front": [axis], "back": [array.ndim - from_back], "some": [random.randint(0, array.ndim)]}
            places = chosen.get(where, range(array.ndim))
            return _resized(
                array, [new if size == old and at in places else size for at, size in enumerate(array.shape)]
            )

        sample.arrays[:] = [list(map(renamed, arrays)) for arrays in sample.arrays]

    def _change_ranks(self, sample: Sample, complaint: str) -> None:
        """Add or drop an outer axis of all the operands that have at least some rank."""
        random = self.random
        rank = random.choice([array.ndim for arrays in sample.arrays for array in arrays] or [0])
        size, change = drawing.size(random), random.randrange(4)

        def changed(array: np.ndarray) -> np.ndarray:
            sizes = array.shape
            return _resized(array, list(((size, *sizes), (*sizes, size), sizes[1:], sizes[:-1])[change]))

        sample.arrays[:] = [[changed(a) if a.ndim >= rank else a for a in arrays] for arrays in sample.arrays]


def _resized(array: np.ndarray, sizes: list[int]) -> np.ndarray:
    return np.resize(array, sizes) if array.size else np.zeros(sizes)
