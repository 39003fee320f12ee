"""TensorLists. A list is a value, so each op gives the facts of a new one."""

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
    spelling,
)
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.replacing import (
    derived,
)
from irtool.dialects.tf.ops.variables import held_shape
from irtool.opdefs.common_rules import merged, scalar
from irtool.opdefs.parts import partial_values, rule, verifier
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
    equals,
    less_equal,
    maximum,
    merge,
    require,
    require_to_run,
    same,
    subshape,
)
from irtool.values.indexing import Elements
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import expect_rank

rule("TensorListLength")(scalar)
folder("TensorListElementShape")(held_shape)


def _list(contents: Contents) -> Tensor:
    return Tensor((), handle=contents.handle())


@rule("EmptyTensorList")
def empty(element_shape: Tensor, max_num_elements: Tensor, *, element_dtype: str = "") -> Tensor:
    return _list(new_contents(0, element_shape, element_dtype))


@rule("TensorListReserve")
def reserve(element_shape: Tensor, count: Tensor, *, element_dtype: str = "") -> Tensor:
    return resize(empty(element_shape, count, element_dtype=element_dtype), count)


@rule("TensorListFromTensor")
def from_tensor(tensor: Tensor, element_shape: Tensor) -> Tensor:
    row = row_of(tensor)
    return _list(new_contents(tensor.dim(0), element_shape, tensor.dtype).writing(row))


@rule("TensorListSplit")
def split(tensor: Tensor, element_shape: Tensor, lengths: Tensor) -> Tensor:
    """The kernel does not hold the pieces to the first size of the element shape."""
    contents = new_contents(lengths.dims(1)[0], element_shape, tensor.dtype)
    merge(subshape(contents.bound, 1), row_of(tensor).shape)
    check_pieces(tensor, lengths)
    return _list(contents._replace(items=piece_of(tensor, lengths)))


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


@rule("TensorListScatterIntoExistingList")
def scatter_into(handle: Tensor, tensor: Tensor, indices: Tensor) -> Tensor:
    """The kernel does not hold the rows to the element shape."""
    same(element_count(indices.shape), tensor.dim(0))
    return _list(contents_of(handle).reaching(length_for(indices)).holding(row_of(tensor)))


@rule("TensorListResize")
def resize(handle: Tensor, size: Tensor) -> Tensor:
    return _list(contents_of(handle).resized(checked_size(size.scalar(), "The number of elements")))


@rule("TensorListSetItem")
def set_item(handle: Tensor, index: Tensor, item: Tensor, *, resize_if_index_out_of_bounds: bool = False) -> Tensor:
    contents = contents_of(handle).writing(item)
    if resize_if_index_out_of_bounds:
        return _list(contents.reaching(index.scalar() + 1))
    require_position(index, contents.length)
    return _list(contents)


@rule("TensorListPushBack")
def push_back(handle: Tensor, item: Tensor) -> Tensor:
    contents = contents_of(handle).writing(item)
    return _list(contents._replace(length=contents.length + 1))


@rule("TensorListPopBack")
def pop_back(handle: Tensor, element_shape: Tensor) -> list[Tensor]:
    contents = contents_of(handle)
    require_to_run(at_most(1, contents.length), "Trying to pop from an empty list", by=Enforcer.CPU_KERNEL)
    return [_list(contents._replace(length=maximum(contents.length - 1, 0))), contents.item(element_shape)]


@rule("TensorListGetItem")
def get_item(handle: Tensor, index: Tensor, element_shape: Tensor) -> Tensor:
    contents = contents_of(handle)
    require_position(index, contents.length)
    return contents.item(element_shape)


@rule("TensorListElementShape")
def element_shape(handle: Tensor) -> Shape:
    return contents_of(handle).declared.shape


@rule("TensorListStack")
def stack(handle: Tensor, element_shape: Tensor, *, num_elements: int) -> Shape:
    contents = contents_of(handle)
    return contents.stacked(
        element_shape, contents.length if num_elements == -1 else same(contents.length, num_elements)
    )


@rule("TensorListGather")
def gather(handle: Tensor, indices: Tensor, element_shape: Tensor) -> Shape:
    for size in handle.shape or ():
        require(equals(size, 1), "The handle must be of one list")
    contents = contents_of(handle)
    result = contents.stacked(element_shape, element_count(indices.shape))
    require_indices(indices, contents.length, result)
    return result


@rule("TensorListConcat")
def concat_items(handle: Tensor, *, element_shape: Shape) -> list[Shape]:
    contents = contents_of(handle)
    return [contents.concatenated(spelling(element_shape)), (contents.length,)]


@rule("TensorListConcatV2")
def concat_items_v2(handle: Tensor, element_shape: Tensor, leading_dims: Tensor) -> list[Shape]:
    contents = contents_of(handle)
    return [contents.concatenated(element_shape, element_count(leading_dims.shape) != 0), (contents.length,)]


@rule("TensorListPushBackBatch")
def push_back_batch(handles: Tensor, tensor: Tensor) -> Tensor:
    return Tensor(merge(handles.dims(1), subshape(tensor.at_least(1), 0, 1)), handle=Handle(handles.subtypes))


@rule("TensorListConcatLists")
def concat_lists(a: Tensor, b: Tensor) -> Tensor:
    first, second = contents_of(a), contents_of(b)
    both = first.holding(second.items) if second.items else first
    both = both._replace(length=first.length + second.length, has_gaps=first.has_gaps or second.has_gaps)
    return Tensor(merged(a, b), handle=both._replace(subtypes=a.subtypes or b.subtypes).handle())


@canonicalization("TensorListGetItem")
def tensor_list_get_item_to_gather(first: ir.Operation, rewriter: Rewriter) -> None:
    if source := producer(first.operands[0], "tf.TensorListFromTensor"):
        for get in users_like(first):
            rewriter.replace(
                get, derived(rewriter.before(get), get, "tf.Gather", [source.operands[0], get.operands[1]])
            )


def _expect_element_shape(op: ir.Operation, position: int) -> None:
    expect_rank(op, op.operands[position], range(2), "requires element_shape operand to be 0D/1D tensor")


@verifier("EmptyTensorList TensorListReserve")
@once_per_case
def verify_new_list(op: ir.Operation) -> None:
    expect_one_subtype(op, "variant")
    _expect_element_shape(op, 0)
    name = "max_num_elements" if op.name == "tf.EmptyTensorList" else "num_elements"
    expect_rank(op, op.operands[1], 0, f"requires {name} operand to be 0D tensor")


@verifier("TensorListStack")
@once_per_case
def verify_stack(op: ir.Operation) -> None:
    _expect_element_shape(op, 1)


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
