"""Reading and updating a slice of a tensor for each index in a batch, as XLA's gather and scatter do."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool.values import Array, Elementwise, NoValues, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import dtype_named, is_float, widened
from irtool.values.form import Sizes
from irtool.values.moving import places_along, turns
from irtool.values.reducing import Reducer
from irtool.values.windows import Window, windows_of


class SliceAxes(NamedTuple):
    """The dimension numbers of either op, in the order that both list them."""

    window: tuple[int, ...]
    collapsed: tuple[int, ...]
    operand_batch: tuple[int, ...]
    indices_batch: tuple[int, ...]
    index_map: tuple[int, ...]
    index_vector: int


def gathered(operand: Array, indices: Array, numbers: SliceAxes, slice_sizes: Sizes) -> Array:
    """A slice that lies partly outside is moved inside."""
    batch, starts = _starts(numbers, indices, operand.ndim)
    dropped = numbers.collapsed + numbers.operand_batch
    sizes = (*batch, *[size for axis, size in enumerate(slice_sizes) if axis not in dropped])
    if 0 in sizes:
        taken = np.zeros(sizes, operand.dtype)
    elif 0 in slice_sizes:
        raise NoValues("with empty slices for a result that is not empty")
    else:
        slices = windows_of(operand, Window.of(slice_sizes))
        places = [np.clip(start, 0, count - 1) for start, count in zip(starts, slices.shape, strict=False)]
        taken = np.broadcast_to(slices[(*places, ...)], (*batch, *slice_sizes)).reshape(sizes)
    return np.moveaxis(taken, range(len(batch), len(sizes)), numbers.window)


def _starts(numbers: SliceAxes, indices: Array, rank: int) -> tuple[tuple[int, ...], list[Array]]:
    """The shape of the batch of windows, and where they start along each axis of the operand."""
    if indices.dtype == np.uint64:
        indices = indices.clip(max=np.iinfo(np.int64).max)
    vectors = indices[None] if numbers.index_vector == indices.ndim else np.moveaxis(indices, numbers.index_vector, 0)
    batch = vectors.shape[1:]
    starts = dict(zip(numbers.index_map, vectors.astype(np.int64), strict=True))
    for axis, paired in zip(numbers.operand_batch, numbers.indices_batch, strict=True):
        starts[axis] = places_along(batch, paired - (paired > numbers.index_vector), DENSE)
    return batch, [starts.get(axis, 0) for axis in range(rank)]


def scattered_slices(
    reducer: Reducer, inputs: Sequence[Array], indices: Array, updates: Sequence[Array], numbers: SliceAxes
) -> list[Array]:
    """The whole of a slice that lies partly outside is left out."""
    sizes = inputs[0].shape
    if not inputs[0].size or not updates[0].size:
        return [*inputs]
    batch, starts = _starts(numbers, indices, len(sizes))
    window_sizes = iter([updates[0].shape[axis] for axis in numbers.window])
    firsts, offsets, is_inside = np.zeros(batch, np.int64), np.zeros(1, np.int64), np.ones(batch, bool)
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        length = 1 if axis in numbers.collapsed + numbers.operand_batch else next(window_sizes)
        firsts, offsets = firsts * size + start, (offsets[:, None] * size + np.arange(length)).ravel()
        is_inside &= (start >= 0) & (start <= size - length)
    kept = slice(None) if is_inside.all() else is_inside.ravel()
    rows = [np.moveaxis(x, numbers.window, range(len(batch), x.ndim)).reshape(-1, len(offsets))[kept] for x in updates]
    return scattered(reducer, inputs, (firsts.reshape(-1, 1)[kept] + offsets).ravel(), [row.ravel() for row in rows])


def scattered(reducer: Reducer, inputs: Sequence[Array], places: Array, updates: Sequence[Array]) -> list[Array]:
    """The inputs, with the element at each flat place combined with its update, in turn."""
    if isinstance(reducer, Elementwise):
        x, update = inputs[0], updates[0]
        if is_float(dtype_named(x.dtype) or ""):  # A narrow float is rounded after each update.
            return [DENSE.scatter(reducer, x.ravel(), [places], update).reshape(x.shape)]
        return [DENSE.scatter(reducer, widened(x).ravel(), [places], widened(update)).reshape(x.shape)]
    block = reducer.block
    replaces = block.last is not None and [*block.last.operands] == block.arguments[len(inputs) :]
    targets = [x.flatten() for x in inputs]
    for turn in [slice(None)] if replaces else turns(places):
        given = [update[turn] for update in updates]
        outcomes = given if replaces else reducer.mapped(*[target[places[turn]] for target in targets], *given)
        for target, outcome in zip(targets, outcomes, strict=True):
            target[places[turn]] = outcome
    return [target.reshape(inputs[0].shape) for target in targets]
