"""Windows that slide over a tensor: views of them, reductions over them, and the way back to the tensor."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple

from irtool.values.dense import DENSE
from irtool.values.form import Sizes
from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues

Arrays = Sequence[Array]
Combine = Callable[[Arrays, Arrays], Arrays]
"""An associative function of two groups of arrays, which gives one such group."""

_MAX_TAPS_IN_ORDER = 16
# A result's shape bounds neither, so attributes alone could take all memory or time.
_MAX_TAPS = 2**20
_MAX_PADDING_ELEMENTS = 2**28


class Window(NamedTuple):
    """Each field has an entry per axis. Negative padding cuts. `base_dilations` spread the tensor, before padding."""

    sizes: Sizes
    strides: Sizes
    low: Sizes
    high: Sizes
    dilations: Sizes
    base_dilations: Sizes

    @classmethod
    def of(cls, sizes: Sizes, **given: Sizes | None) -> "Window":
        """The other fields default to no padding, and to steps of 1."""
        defaults = {name: (0 if name in ("low", "high") else 1,) * len(sizes) for name in cls._fields[1:]}
        return cls(sizes, **defaults | {name: numbers for name, numbers in given.items() if numbers})

    def framed(self, before: int, after: int) -> "Window":
        """The window with further axes, such as the batch and the channels, on which it takes one element."""
        first, last = Window.of((1,) * before), Window.of((1,) * after)
        return Window(*[(*a, *b, *c) for a, b, c in zip(first, self, last, strict=True)])

    def counts(self, shape: Sizes) -> tuple[int, ...]:
        """The number of places that the window takes along each axis."""
        return tuple(
            max((max((length - 1) * base + 1, 0) + low + high - (size - 1) * dilation - 1) // stride + 1, 0)
            for length, size, stride, low, high, dilation, base in zip(shape, *self, strict=True)
        )

    def padded(self, x: Array, filler: Any) -> Array:
        extents = zip(x.shape, self.base_dilations, self.low, self.high, strict=True)
        if (
            prod(max(size * step + low + high, 0) for size, step, low, high in extents)
            > _MAX_PADDING_ELEMENTS + 16 * x.size
        ):
            raise NoValues("with so much padding")
        return DENSE.pad(x, filler, self.low, self.high, self.base_dilations)

    def taps(self, counts: Sizes) -> Iterator[tuple[Any, ...]]:
        """For each element of the window, in order, the index of that element of all windows in the padded tensor."""
        if prod(self.sizes) > _MAX_TAPS:
            raise NoValues("with so large a window")
        axes = zip(self.sizes, self.strides, self.dilations, counts, strict=True)
        runs = [
            [slice(at * gap, at * gap + count * step, step) for at in range(size)] for size, step, gap, count in axes
        ]
        return ((*tap, ...) for tap in product(*runs))


def windows_of(x: Array, window: Window, filler: Any = 0) -> Array:
    """A view whose axes are the places of the window, and then those within it."""
    counts, padded = window.counts(x.shape), window.padded(x, filler)
    steps = [*zip(padded.strides, window.strides, strict=True), *zip(padded.strides, window.dilations, strict=True)]
    return np.lib.stride_tricks.as_strided(padded, (*counts, *window.sizes), [*map(prod, steps)], writeable=False)


def pooled(function: Callable[[Array, Array], Array], x: Array, window: Window, initial: Any) -> Array:
    """Each window reduced by a function such as `np.maximum`. The padding holds `initial`."""
    return reduce_windows(lambda a, b: [function(a[0], b[0])], [x], window, [np.asarray(initial, x.dtype)])[0]


def reduce_windows(combine: Combine, inputs: Arrays, window: Window, initials: Arrays) -> Arrays:
    counts = window.counts(inputs[0].shape)
    start = [np.broadcast_to(initial, counts) for initial in initials]
    if 0 in counts:
        return start
    arrays: Arrays = [*map(window.padded, inputs, initials)]
    if prod(window.sizes) <= _MAX_TAPS_IN_ORDER:
        return reduce(combine, ([x[tap] for x in arrays] for tap in window.taps(counts)), start)
    for axis, count in enumerate(counts):
        arrays = _reduce_runs(combine, arrays, window, axis, count)
    return combine(start, arrays)


def _reduce_runs(combine: Combine, arrays: Arrays, window: Window, axis: int, count: int) -> Arrays:
    """Along one axis. It joins runs of 1, 2, 4, … elements, so that a cumulative sum does not take quadratic time."""

    def cut(start: int, stop: int | None, step: int = 1) -> Arrays:
        return [x[(*[slice(None)] * axis, slice(start, stop, step))] for x in arrays]

    size, stride, shift = window.sizes[axis], window.strides[axis], window.dilations[axis]
    parts, start = [], 0
    while size:
        if size % 2:
            parts.append(cut(start, start + count * stride, stride))
            start += shift
        if size := size // 2:
            arrays = combine(cut(0, -shift), cut(shift, None))
            shift *= 2
    return reduce(combine, parts)


def chosen_places(keeps: Callable[[Array, Array], Array], x: Array, window: Window) -> Array:
    """The flat index in `x` of one element of each window, or -1 if it holds only padding.

    Elements are offered in order, and `keeps(chosen, offered)` says where the earlier choice stands.
    """
    counts = window.counts(x.shape)
    elements, places = window.padded(x, 0), window.padded(np.arange(x.size).reshape(x.shape), -1)
    best, chosen = np.zeros(counts, x.dtype), np.full(counts, -1)
    for tap in window.taps(counts) if chosen.size else ():
        changes = (places[tap] >= 0) & ((chosen < 0) | ~keeps(best, elements[tap]))
        best, chosen = np.where(changes, elements[tap], best), np.where(changes, places[tap], chosen)
    return chosen


def summed_back(windows: Array, window: Window, shape: Sizes) -> Array:
    """The transpose of `windows_of`: a tensor of this shape, where each element sums its copies in the windows."""
    counts = window.counts(shape)
    total = window.padded(np.zeros(shape, windows.dtype), 0)
    windows = np.broadcast_to(windows, (*counts, *window.sizes))
    for tap, within in zip(window.taps(counts), np.ndindex(*window.sizes), strict=True):
        total[tap] += windows[(..., *within)]
    extents = [max((length - 1) * step + 1, 0) for length, step in zip(shape, window.base_dilations, strict=True)]
    high = [extent + low - size for extent, low, size in zip(extents, window.low, total.shape, strict=True)]
    unpadded = DENSE.pad(total, 0, [-low for low in window.low], high)
    return unpadded[(*[slice(None, None, step) for step in window.base_dilations], ...)]
