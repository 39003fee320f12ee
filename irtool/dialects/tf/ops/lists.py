"""TensorLists. A list is a value, so each op gives the facts of a new one."""

from itertools import repeat

from irtool import ir
from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.handles import expect_one_subtype, users_like
from irtool.dialects.tf.ops.list_contents import (
    Contents,
    check_pieces,
    contents_of,
    length_for,
    new_contents,
    piece_of,
    require_position,
    row_of,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.replacing import (
    derived,
)
from irtool.dialects.tf.ops.variables import held_shape
from irtool.opdefs.common_rules import merged, scalar
from irtool.opdefs.parts import partial_values, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import folder
from irtool.shapes import (
    Dims,
    Enforcer,
    Handle,
    Shape,
    Tensor,
    as_size,
    at_most,
    element_count,
    less_equal,
    maximum,
    merge,
    require_to_run,
    same,
    subshape,
)
from irtool.values import Array, NoValues, boxed, fail_unless, np, numpy_dtype
from irtool.values.indexing import Elements
from irtool.values.lists import PartialShape, TensorList, checked_length, full_shape, merged_shapes, pieces_of
from irtool.values.state import held, require_dtype, zeros
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import expect_rank

rule("TensorListLength")(scalar)
folder("TensorListElementShape")(held_shape)


def _list(contents: Contents) -> Tensor:
    return Tensor((), handle=contents.handle())


def list_in(handle: Array, dtype: str = "") -> TensorList:
    fail_unless(handle.size == 1, "The handle must be of one list")
    found = held(handle, TensorList)
    require_dtype(found.dtype, dtype or found.dtype, "the list")
    return found


def spelled_shape(element_shape: Array) -> PartialShape:
    sizes = element_shape.tolist()
    is_shape = sizes == -1 if element_shape.ndim != 1 else min(sizes, default=0) >= -1
    fail_unless(is_shape, f"{sizes} is not an element shape")
    return tuple(sizes) if element_shape.ndim else None


def _count(count: Array, least: int) -> int:
    fail_unless(count.ndim == 0 and count >= least, f"The number of elements must be a scalar of at least {least}")
    return int(count)


def shape_for_reading(source: TensorList, wanted: PartialShape) -> tuple[int, ...]:
    """What the element shapes leave open is taken from the items."""
    shape = merged_shapes(source.element_shape, wanted)
    if shape is None or -1 in shape:
        for each in {item.shape for item in source.items() if item is not None}:
            shape = merged_shapes(shape, each)
    return full_shape(shape)


def _item_or_zeros(source: TensorList, index: int, element_shape: Array, dtype: str) -> Array:
    item = source.item(index)
    return blank(shape_for_reading(source, spelled_shape(element_shape)), dtype) if item is None else item


def blank(shape: tuple[int, ...], dtype: str) -> Array:
    if dtype in ("variant", "resource"):
        raise NoValues("with an unset handle")
    return zeros(shape, numpy_dtype(dtype))


def _rows(tensor: Array) -> list[Array]:
    return [tensor[index, ...] for index in range(len(tensor))]


@rule("EmptyTensorList")
def empty(element_shape: Tensor, max_num_elements: Tensor, *, element_dtype: str = "") -> Tensor:
    return _list(new_contents(0, element_shape, element_dtype))


@values("EmptyTensorList")
def empty_values(element_shape: Array, capacity: Array, *, element_dtype: str = "", declared: list[Tensor]) -> Array:
    dtype = element_dtype or declared[0].subtypes[0].dtype
    return boxed(TensorList(dtype, spelled_shape(element_shape), capacity=_count(capacity, -(2**31))))


@rule("TensorListReserve")
def reserve(element_shape: Tensor, count: Tensor, *, element_dtype: str = "") -> Tensor:
    return resize(empty(element_shape, count, element_dtype=element_dtype), count)


@values("TensorListReserve")
def reserve_values(element_shape: Array, count: Array, *, element_dtype: str = "", declared: list[Tensor]) -> Array:
    dtype = element_dtype or declared[0].subtypes[0].dtype
    return boxed(TensorList(dtype, spelled_shape(element_shape)).resized(_count(count, 0)))


@rule("TensorListFromTensor")
def from_tensor(tensor: Tensor, element_shape: Tensor) -> Tensor:
    row = row_of(tensor)
    return _list(new_contents(tensor.dim(0), element_shape, tensor.dtype).writing(row))


@values("TensorListFromTensor")
def from_tensor_values(tensor: Array, element_shape: Array, *, operand_dtypes: list[str]) -> Array:
    return boxed(TensorList(operand_dtypes[0], spelled_shape(element_shape), tensor))


@rule("TensorListSplit")
def split(tensor: Tensor, element_shape: Tensor, lengths: Tensor) -> Tensor:
    """The kernel does not hold the pieces to the first size of the element shape."""
    contents = new_contents(lengths.dims(1)[0], element_shape, tensor.dtype)
    merge(subshape(contents.bound, 1), row_of(tensor).shape)
    check_pieces(tensor, lengths)
    return _list(contents._replace(items=piece_of(tensor, lengths)))


@values("TensorListSplit")
def split_values(tensor: Array, element_shape: Array, lengths: Array, *, operand_dtypes: list[str]) -> Array:
    shape = spelled_shape(element_shape)
    fail_unless(shape != (), "TensorListSplit requires element_shape to be at least of rank 1")
    return boxed(TensorList(operand_dtypes[0], shape).with_items(enumerate(pieces_of(tensor, lengths))))


@rule("TensorListScatter")
def scatter(tensor: Tensor, indices: Tensor, element_shape: Tensor) -> Tensor:
    return scatter_into(_list(new_contents(0, element_shape, tensor.dtype)), tensor, indices)


@rule("TensorListScatterV2")
def scatter_sized(tensor: Tensor, indices: Tensor, element_shape: Tensor, count: Tensor) -> Tensor:
    """A count of -1 makes the list just long enough."""
    contents = new_contents(0, element_shape, tensor.dtype).resized(maximum(count.scalar(), 0))
    if less_equal(0, count.scalar()):
        require_indices(indices, count.scalar())
    return scatter_into(_list(contents), tensor, indices)


@values("TensorListScatter TensorListScatterV2")
def scatter_values(
    tensor: Array, indices: Array, element_shape: Array, count: Array = None, *, operand_dtypes: list[str]
) -> Array:
    length = -1 if count is None else _count(count, -1)
    fail_unless(length < 0 or (indices < length).all(), f"an index is past the {length} elements of the list")
    start = TensorList(operand_dtypes[0], spelled_shape(element_shape)).resized(max(length, 0))
    merged_shapes(start.element_shape, tensor.shape[1:])
    return boxed(start.with_items(zip(indices.ravel().tolist(), _rows(tensor), strict=True)))


@rule("TensorListScatterIntoExistingList")
def scatter_into(handle: Tensor, tensor: Tensor, indices: Tensor) -> Tensor:
    """The kernel does not hold the rows to the element shape."""
    same(element_count(indices.shape), tensor.dim(0))
    return _list(contents_of(handle).reaching(length_for(indices)).holding(row_of(tensor)))


@values("TensorListScatterIntoExistingList")
def scatter_into_values(handle: Array, tensor: Array, indices: Array, *, operand_dtypes: list[str]) -> Array:
    fail_unless(indices.ndim == 1, "Expected indices to be a vector")
    target = list_in(handle, operand_dtypes[1])
    # The kernel fills the places that it adds with empty vectors, where other ops leave them unset.
    added = range(target.length, checked_length(int(indices.max(initial=-1)) + 1))
    target = target.with_items(zip(added, repeat(np.empty(0, np.float32))))
    return boxed(target.with_items(zip(indices.tolist(), _rows(tensor), strict=True)))


@rule("TensorListResize")
def resize(handle: Tensor, size: Tensor) -> Tensor:
    return _list(contents_of(handle).resized(checked_size(size.scalar(), "The number of elements")))


@values("TensorListResize")
def resize_values(handle: Array, size: Array) -> Array:
    return boxed(list_in(handle).resized(_count(size, 0)))


@rule("TensorListSetItem")
def set_item(handle: Tensor, index: Tensor, item: Tensor, *, resize_if_index_out_of_bounds: bool = False) -> Tensor:
    contents = contents_of(handle).writing(item)
    if resize_if_index_out_of_bounds:
        return _list(contents.reaching(index.scalar() + 1))
    require_position(index, contents.length)
    return _list(contents)


@values("TensorListSetItem")
def set_item_values(
    handle: Array,
    index: Array,
    item: Array,
    *,
    resize_if_index_out_of_bounds: bool,
    operand_dtypes: list[str],
    is_compiled: bool,
) -> Array:
    target = list_in(handle, operand_dtypes[2])
    place = target.clamped(index.item()) if is_compiled else index.item()
    merged_shapes(target.element_shape, item.shape)
    fits = resize_if_index_out_of_bounds or place < target.length
    fail_unless(fits, f"Trying to modify element {place} in a list with {target.length} elements")
    return boxed(target.with_item(place, item))


@rule("TensorListPushBack")
def push_back(handle: Tensor, item: Tensor) -> Tensor:
    contents = contents_of(handle).writing(item)
    return _list(contents._replace(length=contents.length + 1))


@values("TensorListPushBack")
def push_back_values(handle: Array, item: Array, *, operand_dtypes: list[str]) -> Array:
    target = list_in(handle, operand_dtypes[1])
    merged_shapes(target.element_shape, item.shape)
    fail_unless(target.capacity == -1 or target.length < target.capacity, "Tried to push item into a full list")
    return boxed(target.with_item(target.length, item))


@rule("TensorListPopBack")
def pop_back(handle: Tensor, element_shape: Tensor) -> list[Tensor]:
    contents = contents_of(handle)
    require_to_run(at_most(1, contents.length), "Trying to pop from an empty list", by=Enforcer.CPU_KERNEL)
    return [_list(contents._replace(length=maximum(contents.length - 1, 0))), contents.item(element_shape)]


@values("TensorListPopBack")
def pop_back_values(handle: Array, element_shape: Array, *, result_dtypes: list[str]) -> list[Array]:
    source = list_in(handle, result_dtypes[1])
    fail_unless(source.length, "Trying to pop from an empty list")
    item = source.item(source.length - 1)
    if item is None:
        item = blank(full_shape(merged_shapes(source.element_shape, spelled_shape(element_shape))), result_dtypes[1])
    return [boxed(source.resized(source.length - 1)), item]


@rule("TensorListGetItem")
def get_item(handle: Tensor, index: Tensor, element_shape: Tensor) -> Tensor:
    contents = contents_of(handle)
    require_position(index, contents.length)
    return contents.item(element_shape)


@values("TensorListGetItem")
def get_item_values(
    handle: Array, index: Array, element_shape: Array, *, result_dtypes: list[str], is_compiled: bool
) -> Array:
    source = list_in(handle, result_dtypes[0])
    place = source.clamped(index.item()) if is_compiled else index.item()
    return _item_or_zeros(source, place, element_shape, result_dtypes[0])


@values("TensorListLength")
def length_values(handle: Array, *, is_compiled: bool) -> int:
    source = list_in(handle)
    return max(source.length, source.capacity) if is_compiled else source.length


@rule("TensorListElementShape")
def element_shape(handle: Tensor) -> Shape:
    return contents_of(handle).declared.shape


@values("TensorListElementShape")
def element_shape_values(handle: Array) -> Array:
    shape = list_in(handle).element_shape
    return np.array(-1 if shape is None else shape, np.int64)


@rule("TensorListPushBackBatch")
def push_back_batch(handles: Tensor, tensor: Tensor) -> Tensor:
    return Tensor(merge(handles.dims(1), subshape(tensor.at_least(1), 0, 1)), handle=Handle(handles.subtypes))


@values("TensorListPushBackBatch")
def push_back_batch_values(handles: Array, tensor: Array, *, operand_dtypes: list[str]) -> Array:
    pairs = zip(_rows(handles), _rows(tensor), strict=True)
    return np.array([push_back_values(*pair, operand_dtypes=operand_dtypes).item() for pair in pairs], object)


@rule("TensorListConcatLists")
def concat_lists(a: Tensor, b: Tensor) -> Tensor:
    first, second = contents_of(a), contents_of(b)
    both = first.holding(second.items) if second.items else first
    both = both._replace(length=first.length + second.length, has_gaps=first.has_gaps or second.has_gaps)
    return Tensor(merged(a, b), handle=both._replace(subtypes=a.subtypes or b.subtypes).handle())


@values("TensorListConcatLists")
def concat_lists_values(a: Array, b: Array) -> Array:
    joined = np.empty(a.shape, object)
    for place in np.ndindex(a.shape):
        first = list_in(a[(*place, ...)])
        second = list_in(b[(*place, ...)], first.dtype)
        fail_unless(first.element_shape == second.element_shape, "The lists' element shapes differ")
        joined[place] = first.with_items(enumerate(second.items(), first.length))
    return joined


@canonicalization("TensorListGetItem")
def tensor_list_get_item_to_gather(first: ir.Operation, rewriter: Rewriter) -> None:
    if source := producer(first.operands[0], "tf.TensorListFromTensor"):
        for get in users_like(first):
            rewriter.replace(
                get, derived(rewriter.before(get), get, "tf.Gather", [source.operands[0], get.operands[1]])
            )


def expect_element_shape(op: ir.Operation, position: int) -> None:
    expect_rank(op, op.operands[position], range(2), "requires element_shape operand to be 0D/1D tensor")


@verifier("EmptyTensorList TensorListReserve")
@once_per_case
def verify_new_list(op: ir.Operation) -> None:
    expect_one_subtype(op, "variant")
    expect_element_shape(op, 0)
    name = "max_num_elements" if op.name == "tf.EmptyTensorList" else "num_elements"
    expect_rank(op, op.operands[1], 0, f"requires {name} operand to be 0D tensor")


@partial_values("TensorListLength")
def known_length(handle: Tensor) -> Dims:
    return (as_size(contents_of(handle).length),)


@partial_values("TensorListElementShape")
def known_element_shape(handle: Tensor) -> Elements | None:
    return contents_of(handle).declared.value


def _item(contents: Contents) -> Elements | None:
    return contents.items.value if contents.items and not contents.has_gaps else None


@partial_values("TensorListGetItem")
def known_item(handle: Tensor, index: Tensor, element_shape: Tensor) -> Elements | None:
    return _item(contents_of(handle))


@partial_values("TensorListPopBack")
def known_last_item(handle: Tensor, element_shape: Tensor) -> list[Elements | None]:
    return [None, _item(contents_of(handle))]
