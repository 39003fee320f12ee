"""Joining the items of a TensorList into one tensor."""

from irtool import ir
from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.list_contents import (
    contents_of,
    partial_shape,
    spelling,
)
from irtool.dialects.tf.ops.lists import blank, expect_element_shape, list_in, shape_for_reading, spelled_shape
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import (
    Shape,
    Tensor,
    element_count,
    equals,
    require,
    same,
)
from irtool.values import Array, NoValues, fail_unless, np, numpy_dtype
from irtool.values.lists import PartialShape, TensorList, full_shape, merged_shapes
from irtool.verifier.checks import once_per_case


def _stacked(items: list[Array | None], shape: tuple[int, ...], dtype: str) -> Array:
    if not items:
        return np.empty((0, *shape), numpy_dtype(dtype))
    fail_unless(all(item is None or item.shape == shape for item in items), f"the items are not all {list(shape)}")
    return np.stack([blank(shape, dtype) if item is None else item for item in items])


def _require_full_buffer(source: TensorList, is_compiled: bool) -> None:
    if is_compiled and source.capacity > source.length:
        raise NoValues("under XLA, with a list that is not full")


@rule("TensorListStack")
def stack(handle: Tensor, element_shape: Tensor, *, num_elements: int) -> Shape:
    contents = contents_of(handle)
    return contents.stacked(
        element_shape, contents.length if num_elements == -1 else same(contents.length, num_elements)
    )


@values("TensorListStack")
def stack_values(
    handle: Array, element_shape: Array, *, num_elements: int, result_dtypes: list[str], is_compiled: bool
) -> Array:
    source = list_in(handle, result_dtypes[0])
    _require_full_buffer(source, is_compiled)
    fail_unless(num_elements in (-1, source.length), f"The list has {source.length} elements, not {num_elements}")
    if (tensor := source.as_tensor()) is not None:
        merged_shapes(tensor.shape[1:], spelled_shape(element_shape))
        return tensor
    return _stacked(source.items(), shape_for_reading(source, spelled_shape(element_shape)), result_dtypes[0])


@rule("TensorListGather")
def gather(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    for size in handle.shape or ():
        require(equals(size, 1), "The handle must be of one list")
    contents = contents_of(handle)
    result = contents.stacked(element_shape, element_count(indices.shape))
    require_indices(indices, contents.length, result)
    return result


@values("TensorListGather")
def gather_values(
    handle: Array, indices: Array, element_shape: Array, *, result_dtypes: list[str], is_compiled: bool
) -> Array:
    source = list_in(handle, result_dtypes[0])
    items = [source.item(source.clamped(index) if is_compiled else index) for index in indices.ravel().tolist()]
    shape = merged_shapes(source.element_shape, spelled_shape(element_shape))
    shape = next((merged_shapes(shape, item.shape) for item in items if item is not None), shape)
    return _stacked(items, full_shape(shape), result_dtypes[0])


@rule("TensorListConcat")
def concat_items(handle: Tensor, *, element_shape: Shape) -> list[Shape]:
    contents = contents_of(handle)
    return [contents.concatenated(spelling(element_shape)), (contents.length,)]


@rule("TensorListConcatV2")
def concat_items_v2(handle: Tensor, element_shape: Tensor, leading_dims: Tensor) -> list[Shape]:
    contents = contents_of(handle)
    return [contents.concatenated(element_shape, element_count(leading_dims.shape) != 0), (contents.length,)]


@values("TensorListConcat")
def concat_values(handle: Array, *, element_shape: Shape, result_dtypes: list[str]) -> list[Array]:
    return _concatenated(list_in(handle, result_dtypes[0]), partial_shape(element_shape), [], result_dtypes[0])


@values("TensorListConcatV2")
def concat_v2_values(
    handle: Array, element_shape: Array, leading_dims: Array, *, result_dtypes: list[str]
) -> list[Array]:
    source = list_in(handle, result_dtypes[0])
    return _concatenated(source, spelled_shape(element_shape), leading_dims.ravel().tolist(), result_dtypes[0])


def _concatenated(source: TensorList, wanted: PartialShape, gap_sizes: list[int], dtype: str) -> list[Array]:
    """An unset item has the first size of the element shape, or else of all other items, or else from `gap_sizes`."""
    items, declared = source.items(), source.element_shape
    shapes = {item.shape for item in items if item is not None}
    fail_unless(() not in (declared, wanted, *shapes), "Concat requires elements to be at least vectors")
    rest, first = wanted and wanted[1:], -1
    if rest is None or -1 in rest:
        rest, first = merged_shapes(rest, declared and declared[1:]), declared[0] if declared else -1
        if rest is None or -1 in rest:
            for shape in shapes:
                rest = merged_shapes(rest, shape[1:])
            if first == -1 and len(shapes) == 1:
                ((first, *_),) = shapes
    rest = full_shape(rest)
    fail_unless(all(shape[1:] == rest for shape in shapes), "The items differ after their first sizes")
    parts = []
    for index, item in enumerate(items):
        fail_unless(item is not None or first >= 0 or index < len(gap_sizes), f"The size of item {index} is not known")
        parts.append(blank((first if first >= 0 else gap_sizes[index], *rest), dtype) if item is None else item)
    return [np.concatenate([np.empty((0, *rest), numpy_dtype(dtype)), *parts]), np.array([*map(len, parts)], np.int64)]


@verifier("TensorListStack")
@once_per_case
def verify_stack(op: ir.Operation) -> None:
    expect_element_shape(op, 1)
