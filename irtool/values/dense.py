"""The primitives on NumPy's arrays."""

from collections.abc import Sequence
from math import prod
from typing import Any, cast

from irtool.shapes import Dims, Element, Tensor
from irtool.values.dtypes import as_array, doubled, numpy_dtype, widened
from irtool.values.elementwise import ADD, MULTIPLY, Ufunc
from irtool.values.form import Elementwise, Form, Sizes
from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, OpFails

_FEW_ELEMENTS = 2**12  # Past this, an array that repeats one element is mapped as that element.
_LONG_ROW = 64


class Dense(Form):
    def __init__(self, is_compiled: bool = False, *, is_portable: bool = False) -> None:
        """With `is_portable`, there are no values for what the kernels of different devices do not agree on."""
        self.is_compiled = is_compiled
        self._is_portable = is_portable

    def sizes(self, x: Array) -> tuple[int, ...]:
        if isinstance(x, Tensor) and (x.shape is None or not all(isinstance(size, int) for size in x.shape)):
            raise NoValues("where its rule leaves a size open")
        return cast(tuple[int, ...], x.shape)

    def ints(self, x: Array) -> tuple[int, ...]:
        return tuple(x.ravel().tolist())

    def dims(self, x: Array) -> Dims:
        return self.ints(x)

    def constant(self, elements: Sequence[Element], sizes: Sizes, dtype: str) -> Array:
        items: Sequence[Any] = elements
        if dtype == "string":
            items = [str(each).encode("utf-8", "surrogateescape") for each in elements]
        flat = as_array(np.array(items, object if dtype == "string" else None), numpy_dtype(dtype))
        return np.broadcast_to(flat.reshape(()), sizes) if flat.size == 1 and sizes else flat.reshape(sizes)

    def unspecified(self, x: Array) -> Array:
        if self._is_portable:
            raise NoValues("that its kernel leaves open")
        return x

    def iota(self, length: int, dtype: str) -> Array:
        return np.arange(length).astype(numpy_dtype(dtype))

    def progression(self, start: Array, step: Array, length: int) -> Array:
        return self.map(ADD, start, self.map(MULTIPLY, np.arange(length).astype(step.dtype), step))

    def map(self, function: Elementwise, *operands: Array) -> Array:
        if operands[0].size > _FEW_ELEMENTS and all(each.size and not any(each.strides) for each in operands):
            element = self.map(function, *[each.flat[:1] for each in operands])
            return np.broadcast_to(element, np.broadcast_shapes(*[each.shape for each in operands]))
        outcome = function.on_arrays(*map(widened, operands))
        return as_array(outcome, numpy_dtype("i1") if function.is_test else operands[-1].dtype)

    def convert(self, x: Array, dtype: str) -> Array:
        target = numpy_dtype(dtype)
        if x.dtype == target:
            return x
        if x.dtype.kind == "c" and target.kind != "c":
            x = x.real
        x = widened(x)
        if x.dtype.kind == "f" and target.kind in "iu" and (self.is_compiled or self._is_portable):
            return self._saturated(x, target)
        # Kernels reach these types through single precision.
        return (x.astype(np.float32, copy=False) if dtype in ("bf16", "f16") else x).astype(target)

    def _saturated(self, x: Array, target: Any) -> Array:
        """XLA gives the nearest integer to a float that is out of range, and 0 for NaN."""
        limits, whole = np.iinfo(target), np.trunc(x)
        is_low, is_high = whole < float(limits.min), whole >= float(limits.max + 1)
        if self._is_portable and (is_low | is_high | np.isnan(x)).any():
            raise NoValues("of floats that are out of range")
        converted = np.nan_to_num(whole).astype(target)
        return np.where(is_low, limits.min, np.where(is_high, limits.max, converted))

    def reshape(self, x: Array, sizes: Sizes) -> Array:
        return x.reshape(sizes)

    def broadcast_to(self, x: Array, sizes: Sizes) -> Array:
        return x if x.shape == sizes else np.broadcast_to(x, sizes)

    def transpose(self, x: Array, axes: Sizes) -> Array:
        return x.transpose(axes)

    def slice(self, x: Array, runs: Sequence[range]) -> Array:
        return x[(*map(_as_slice, runs), ...)]

    def concatenate(self, parts: Sequence[Array], axis: int) -> Array:
        return np.concatenate(parts, axis)

    def pad(self, x: Array, filler: Array, low: Sizes, high: Sizes, steps: Sizes = ()) -> Array:
        sizes, kept, places = [], [], []
        for length, before, after, step in zip(x.shape, low, high, steps or [1] * x.ndim, strict=True):
            size = max(max((length - 1) * step + 1, 0) + before + after, 0)
            run = range(max(-(before // step), 0), min(-((before - size) // step), length))
            sizes.append(size)
            kept.append(run)
            places.append(range(before + run.start * step, before + run.stop * step, step))
        inner = self.slice(x, kept)
        if inner.shape == tuple(sizes):
            return inner
        padded = np.full(sizes, filler, x.dtype)
        self.slice(padded, places)[...] = inner
        return padded

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        check_indices(indices, x.shape[axis])
        return as_array(x[(*[slice(None)] * axis, indices, ...)], x.dtype)

    def gather(self, x: Array, coordinates: Sequence[Array]) -> Array:
        for indices, size in zip(coordinates, x.shape, strict=False):
            check_indices(indices, size)
        return as_array(x[(*coordinates, ...)], x.dtype)

    def scatter(self, function: Elementwise | None, x: Array, coordinates: Sequence[Array], updates: Array) -> Array:
        for indices, size in zip(coordinates, x.shape, strict=False):
            check_indices(indices, size)
        # Fresh zeros take no memory until they are written to.
        is_zero = not x.dtype.hasobject and x.size and not any(x.strides) and not any(x.flat[:1].tobytes())
        target = np.zeros(x.shape, x.dtype) if is_zero else x.copy()
        combine = function and function.on_arrays
        if isinstance(combine, Ufunc):
            _combine_at(getattr(np, combine.name), target, coordinates, updates)
        else:
            target[(*coordinates, ...)] = combine(target[(*coordinates, ...)], updates) if combine else updates
        return target

    def nonzero(self, x: Array) -> Array:
        return np.argwhere(widened(x))

    def find(self, x: Array, among: Array) -> Array:
        if not among.size:
            return np.full(x.shape, -1)
        distinct, firsts = np.unique(widened(among), return_index=True)
        places = np.searchsorted(distinct, widened(x)).clip(max=distinct.size - 1)
        return np.where(distinct[places] == widened(x), firsts[places], -1)

    def top(self, x: Array, count: int, *, is_least: bool = False) -> Array:
        x = widened(x)
        if count == 1:
            return (x.argmin if is_least else x.argmax)(-1, keepdims=True)
        keys = x if is_least else np.fmax(-x, -np.inf) if x.dtype.kind == "f" else ~x  # NaN counts as infinite.
        if 0 < count < x.shape[-1] // 8:  # Sort only those that are no worse than the last to be chosen.
            is_chosen = keys <= np.partition(keys, count - 1)[..., count - 1 : count]
            if (is_chosen.sum(-1) == count).all():
                places = np.nonzero(is_chosen)[-1].reshape(*x.shape[:-1], count)
                return np.take_along_axis(places, np.take_along_axis(keys, places, -1).argsort(kind="stable"), -1)
        return keys.argsort(kind="stable")[..., :count]

    def reduce(self, function: Elementwise, x: Array, axes: Sizes, initial: Element | None) -> Array:
        wide = doubled(x) if self._is_portable else widened(x)
        start = {"initial": initial} if not x.size and initial is not None else {}
        outcome = cast(Ufunc, function.on_arrays).reduce(wide, axis=tuple(axes), dtype=wide.dtype, **start)
        return as_array(outcome, x.dtype)

    def scan(self, function: Elementwise, x: Array, axis: int) -> Array:
        wide = doubled(x) if self._is_portable else widened(x)
        return as_array(getattr(np, cast(Ufunc, function.on_arrays).name).accumulate(wide, axis, wide.dtype), x.dtype)


def _combine_at(ufunc: Any, target: Array, coordinates: Sequence[Array], updates: Array) -> None:
    """NumPy's own way is slow for long rows, such as those of an embedding's gradient."""
    row_sizes = target.shape[len(coordinates) :]
    if prod(row_sizes) < _LONG_ROW:
        ufunc.at(target, tuple(coordinates), updates)
        return
    coordinates = np.broadcast_arrays(*coordinates)
    rows = np.broadcast_to(updates, coordinates[0].shape + row_sizes).reshape(-1, *row_sizes)
    for place, row in zip(zip(*[each.flat for each in coordinates], strict=True), rows, strict=True):
        ufunc(target[place], row, out=target[place], casting="unsafe")


def ordered(x: Array) -> Array:
    """`x`, for a kernel that compares its elements."""
    if x.dtype.kind not in "iub" and np.isnan(widened(x).max(initial=0)):
        raise NoValues("with NaN, where the order of the kernel's comparisons decides")
    return x


def require_finite(*arrays: Array) -> None:
    """For a kernel in which the order of the operations decides what becomes of NaN or an infinity."""
    if not all(np.isfinite(each).all() for each in arrays):
        raise NoValues("with NaN or an infinity")


def check_indices(indices: Array, size: int) -> None:
    if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < size:
        place = [int(index) for index in np.argwhere((indices < 0) | (indices >= size))[0]]
        raise OpFails(f"indices{place or ''} = {indices[tuple(place)]} is not in [0, {size})")


def _as_slice(run: range) -> slice:
    """A range that counts down to 0 stops at -1, which a slice takes for the last index."""
    return slice(run.start, run.stop if run.stop >= 0 else None, run.step) if run else slice(0)


DENSE = Dense()


def along(vector: Array, axis: int, rank: int) -> Array:
    """The vector, shaped to broadcast along one axis of a tensor of this rank. A scalar is kept."""
    return vector.reshape(-1, *[1] * (rank - axis - 1)) if vector.ndim else vector
