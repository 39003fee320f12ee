"""Ops whose purpose is to compute with shapes and axes."""

from itertools import accumulate

from irtool.dialects.tf.ops.gradient_axes import shape_value, summed_axes
from irtool.opdefs.parts import partial_values
from irtool.shapes import UNKNOWN, Dims, Tensor, all_known, broadcast
from irtool.values.indexing import Elements, array, axes_of, sizes_of


@partial_values("BroadcastArgs")
def broadcast_args(s0: Tensor, s1: Tensor) -> Elements | None:
    return broadcast(shape_value(s0), shape_value(s1))


@partial_values("BroadcastGradientArgs")
def broadcast_gradient_args(s0: Tensor, s1: Tensor) -> list[Elements | None] | None:
    x, y = shape_value(s0), shape_value(s1)
    return None if x is None or y is None else [_listed(summed_axes(x, y)), _listed(summed_axes(y, x))]


def _listed(flags: Dims) -> Elements | None:
    return None if all_known(flags) is None else tuple(axis for axis, flag in enumerate(flags) if flag)


@partial_values("ConcatOffset")
def concat_offset(axis: Tensor, shapes: list[Tensor], *, results: list[Tensor]) -> list[Elements]:
    (rank,) = sizes_of(results[0])
    (along,) = axes_of(axis, rank)
    sizes = [(shape.ints() or (UNKNOWN,) * rank)[along] for shape in shapes[:-1]]
    return [tuple(start if each == along else 0 for each in range(rank)) for start in accumulate(sizes, initial=0)]


@partial_values("InvertPermutation")
def invert_permutation(x: Tensor) -> Elements:
    places = {axis: place for place, axis in enumerate(x.ints() or ())}
    return tuple(places.get(axis, UNKNOWN) for axis in range(*sizes_of(x)))


@partial_values("DataFormatDimMap")
def map_axes(x: Tensor, *, src_format: str, dst_format: str) -> Elements:
    return tuple(dst_format.index(src_format[axis]) for axis in axes_of(x, len(src_format)))


@partial_values("DataFormatVecPermute")
def permute_sizes(x: Tensor, *, src_format: str, dst_format: str) -> Elements:
    source = array(x)
    if source.sizes[0] == len(src_format) - 2:  # The spatial sizes alone.
        src_format, dst_format = [layout.replace("N", "").replace("C", "") for layout in (src_format, dst_format)]
    return source.along(0, map(src_format.index, dst_format))
