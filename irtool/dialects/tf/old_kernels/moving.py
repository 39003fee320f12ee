"""Ops that cut, join, repeat and rearrange elements. The op's shape rule has accepted the operands."""

from typing import Any

import numpy as np

from irtool.dialects.tf.old_kernels.registry import Array, kernel, sizes_of
from irtool.dialects.tf.ops.slicing import Masks, spans
from irtool.shapes import Tensor, all_known


def _is_within(indices: Array, size: Any) -> bool:
    return bool(((indices >= 0) & (indices < size)).all())


@kernel("BroadcastTo")
def broadcast_to(x: Array, shape: Array) -> Array:
    return x


@kernel("Fill")
def fill(dims: Array, value: Array) -> Array:
    return value


@kernel("IdentityN")
def identity_n(inputs: list[Array]) -> list[Array]:
    return inputs


@kernel("Transpose")
def transpose(x: Array, perm: Array) -> Array:
    return x.transpose(perm)


@kernel("Pack")
def pack(values: list[Array], *, axis: int) -> Array:
    return np.stack(values, axis)


@kernel("Unpack")
def unpack(value: Array, *, axis: int) -> list[Array]:
    return [*np.moveaxis(value, axis, 0)]


@kernel("ConcatV2")
def concatenate(values: list[Array], axis: Array) -> Array:
    return np.concatenate(values, axis.item())


@kernel("Split")
def split(axis: Array, value: Array, *, results: list[Tensor]) -> list[Array]:
    return np.split(
        value, np.cumsum([sizes_of(result)[axis.item()] for result in results[:-1]], dtype=int), axis.item()
    )


@kernel("SplitV")
def split_sizes(value: Array, size_splits: Array, axis: Array, *, results: list[Tensor]) -> list[Array]:
    return split(axis, value, results=results)


@kernel("Slice")
def slice_(x: Array, begin: Array, size: Array, *, results: list[Tensor]) -> Any:
    return x[tuple(map(slice, begin, begin + sizes_of(results[0])))] if x.ndim else x


@kernel("StridedSlice")
def strided_slice(x: Array, *bounds: Array, results: list[Tensor], **attributes: Any) -> Array | None:
    begin, end, strides = (Tensor(bound.shape, "i64", tuple(bound.tolist())) for bound in bounds)
    masks = Masks(
        *[attributes.get(f"{name}_mask", 0) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]
    )
    taken = spans(x.shape, begin, end, strides, masks)
    if taken is None:
        return None
    runs = [
        all_known((start, stride, 1 if length is None else length))
        for start, stride, length in taken
        if start is not None
    ]
    for axis, run in enumerate(runs):
        if run is None:
            return None
        x = x[(slice(None),) * axis + (slice(run[0], None, run[1]),)][(slice(None),) * axis + (slice(run[2]),)]
    return x.reshape(sizes_of(results[0]))


@kernel("Tile")
def tile(x: Array, multiples: Array) -> Array:
    return np.tile(x, multiples)


@kernel("ReverseV2")
def reverse(x: Array, axis: Array) -> Array:
    return np.flip(x, tuple(axis))


@kernel("Pad PadV2")
def pad(x: Array, paddings: Array, *constant_value: Array) -> Any:
    filler = constant_value[0] if constant_value else "" if x.dtype == object else 0
    return np.pad(x, paddings, constant_values=filler) if x.ndim else x


@kernel("MirrorPad")
def mirror_pad(x: Array, paddings: Array, *, mode: Any) -> Any:
    reach = np.array(x.shape)[:, None] + (1 if mode == "SYMMETRIC" else 0)
    return np.pad(x, paddings, mode.lower()) if x.ndim and _is_within(paddings, reach) else None


@kernel("GatherV2")
def gather(params: Array, indices: Array, axis: Array, *, batch_dims: int) -> Any:
    is_valid = not batch_dims and _is_within(indices, params.shape[axis.item()])
    return np.take(params, indices, axis.item()) if is_valid else None


@kernel("GatherNd")
def gather_nd(params: Array, indices: Array) -> Any:
    is_valid = _is_within(indices, params.shape[: indices.shape[-1]])
    return params[tuple(np.moveaxis(indices, -1, 0))] if is_valid else None


@kernel("OneHot")
def one_hot(indices: Array, depth: Array, on_value: Array, off_value: Array, *, axis: int) -> Array:
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth.item()), on_value, off_value), -1, axis)


@kernel("ScatterNd")
def scatter_nd(indices: Array, updates: Array, shape: Array) -> Array | None:
    if updates.dtype == object or not _is_within(indices, shape[: indices.shape[-1]]):
        return None
    target = np.zeros(shape, updates.dtype)
    np.add.at(target, tuple(np.moveaxis(indices, -1, 0)), updates)
    return target


@kernel("LinSpace")
def linear_space(start: Array, stop: Array, num: Array) -> Array:
    return np.linspace(start, stop, num.item(), dtype=start.dtype)


@kernel("Range")
def range_(start: Array, limit: Array, delta: Array, *, results: list[Tensor]) -> Any:
    """TensorFlow's folder adds `delta` again and again, and drifts from what its kernel gives."""
    return start + np.arange(sizes_of(results[0])[0]).astype(start.dtype) * delta
