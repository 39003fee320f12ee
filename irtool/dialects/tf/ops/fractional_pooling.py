"""Pools whose cells have random sizes, and their gradients."""

from collections.abc import Callable, Sequence
from math import ceil, floor, prod
from typing import Any

from irtool.dialects.tf.ops.generators import own_generator
from irtool.dialects.tf.ops.pooling_gradients import image_from_sizes
from irtool.dialects.tf.ops.windows import (
    summed_at,
)
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    at_most,
    require,
    require_to_run,
)
from irtool.values import Array, NoValues, Runtime, fail_unless, np, sampling
from irtool.values.numbers import rounded
from irtool.values.philox import Philox


@rule("FractionalAvgPool FractionalMaxPool")
def fractional_pool(value: Tensor, *, pooling_ratio: tuple[float, ...]) -> list[Shape]:
    """The sequences hold the boundaries of the cells, so there is one more of them than of cells."""
    require(len(pooling_ratio) == 4, "pooling_ratio field must specify 4 dimensions")
    sizes = tuple(map(_fraction, value.dims(4), pooling_ratio))
    return [sizes, (sizes[1] + 1,), (sizes[2] + 1,)]


def _fraction(size: Dim, ratio: float) -> Dim:
    require(ratio >= 1, f"pooling_ratio cannot be smaller than 1, got: {ratio}")
    if ratio == 1:
        return size
    require_to_run(at_most(ceil(ratio), size), "A size of {} is smaller than its pooling ratio", size)
    return floor(rounded(size / rounded(ratio, "f32"), "f32")) if isinstance(size, int) else UNKNOWN


rule("FractionalMaxPoolGrad")(fixed("[n,a,b,c] -> [n,a,b,c]"))


rule("FractionalAvgPoolGrad")(image_from_sizes)


def _boundaries(generator: Philox, size: int, count: int, *, is_regular: bool) -> tuple[Array, Philox]:
    """The cells' boundaries along one axis, and the generator for the next. The cells' sizes differ by 1 at most."""
    least, ratio = size // count, size / count
    if is_regular:
        latest = min((least + 2) / ratio - 1, (size + 1 - least) / ratio - (count - 1))
        shift = sampling.uniform(generator, 1, "f64") * latest
        return np.r_[0, np.ceil(ratio * (np.arange(1, count) + shift)).astype(int) - 1, size], generator.skipped(1)
    sizes = least + (np.array(sampling.permutation(generator, count)) < size % count)
    return np.r_[0, sizes.cumsum()], generator.skipped(-(-count // 4))


def _cells(shape: Sequence[int], rows: Array, columns: Array, overlapping: bool) -> tuple[Array, Array]:
    """The flat indices of each cell's elements, along a last axis, and a mask that is false for padding."""
    places = np.arange(prod(shape)).reshape(shape)
    is_own: Array = np.ones((), bool)
    for axis, edges in (2, columns), (1, rows):
        last = np.minimum(edges[1:] - (not overlapping), shape[axis] - 1)[:, None]
        if edges[0] < 0 or (edges[:-1, None] > last).any():
            raise NoValues("with a cell that is empty")
        runs = edges[:-1, None] + np.arange((last[:, 0] - edges[:-1]).max() + 1)
        places = places.take(np.minimum(runs, last), axis)
        is_own = np.multiply.outer(runs <= last, is_own)
    is_own = is_own.swapaxes(1, 2).reshape(len(rows) - 1, len(columns) - 1, 1, -1)
    return places.transpose(0, 1, 3, 5, 2, 4).reshape(shape[0], *is_own.shape[:2], shape[3], is_own.shape[-1]), is_own


def _pooling(reduce: Callable[[Array, Array], Array]) -> Callable[..., list[Array]]:
    def pool(
        x: Array,
        *,
        pooling_ratio: Sequence[float],
        pseudo_random: bool,
        overlapping: bool,
        deterministic: bool,
        seed: int,
        seed2: int,
        results: list[Any],
        runtime: Runtime,
    ) -> list[Array]:
        fail_unless(pooling_ratio[0] == pooling_ratio[3] == 1, "The batch and the channels cannot be pooled")
        fail_unless(deterministic or not (seed or seed2), "Seeds must be 0 unless deterministic is true")
        fail_unless(x.size, "The input must not be empty")
        generator = own_generator(runtime, seed, seed2, 0)
        generator = runtime.cached((runtime.op, "cells"), lambda: generator) if deterministic else generator
        rows, later = _boundaries(generator, x.shape[1], results[0].shape[1], is_regular=pseudo_random)
        columns, _ = _boundaries(later, x.shape[2], results[0].shape[2], is_regular=pseudo_random)
        places, is_own = _cells(x.shape, rows, columns, overlapping)
        return [reduce(x.take(places), is_own), rows, columns]

    return pool


values("FractionalAvgPool")(_pooling(lambda cells, is_own: cells.sum(-1, where=is_own) / is_own.sum(-1)))
values("FractionalMaxPool")(_pooling(lambda cells, is_own: cells.max(-1)))


def _cells_of(gradient: Array, shape: Sequence[int], *edges: Array, overlapping: bool) -> tuple[Array, Array]:
    fail_unless(gradient.ndim == 4, "The gradient must have rank 4")
    if not gradient.size or gradient.shape != (shape[0], *[each.size - 1 for each in edges], shape[3]):
        raise NoValues("with a gradient that is not shaped like the pool's result")
    return _cells(shape, edges[0].ravel(), edges[1].ravel(), overlapping)


@values("FractionalAvgPoolGrad")
def average_gradient(sizes: Array, gradient: Array, *edges: Array, overlapping: bool) -> Array:
    places, is_own = _cells_of(gradient, sizes.tolist(), *edges, overlapping=overlapping)
    return summed_at(places, gradient[..., None] * is_own / is_own.sum(-1, keepdims=True), sizes.tolist())


@values("FractionalMaxPoolGrad")
def maximum_gradient(x: Array, output: Array, gradient: Array, *edges: Array, overlapping: bool) -> Array:
    places, _ = _cells_of(gradient, x.shape, *edges, overlapping=overlapping)
    cells = x.take(places)
    fail_unless(np.array_equal(cells.max(-1), output), "orig_output is not the pool's result")
    return summed_at(np.take_along_axis(places, cells.argmax(-1)[..., None], -1), gradient, x.shape)
