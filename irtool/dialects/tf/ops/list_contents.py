"""What is known of the items of a TensorList or a TensorArray, and what writing and reading do with that."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from irtool.dialects.tf.ops.checks import kernel_only
from irtool.dialects.tf.ops.handles import LIST, trusting
from irtool.opdefs.common_rules import slots_of
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Enforcer,
    Handle,
    Shape,
    ShapeError,
    Tensor,
    all_known,
    at_most,
    below,
    concat,
    data_decides,
    element_count,
    equals,
    less_equal,
    maximum,
    merge,
    plain,
    relax,
    require,
    require_to_run,
    select,
    subshape,
    total,
)
from irtool.shapes.lattice import join

ANY_SHAPE = Tensor((), "i32", (-1,))
_PRESENT = Tensor(())


class Contents(NamedTuple):
    """What is known of a list.

    `declared` is the element shape operand that the list was made with. In it, -1 is a size that the list leaves open,
    and `UNKNOWN` is an element that we do not know.

    `items` is true of every item that has been written, and is None while there is none. If `has_gaps`, some items
    may be unset, and read as zeros. `subtypes` is what the list's type states.
    """

    length: Dim
    declared: Tensor
    items: Tensor | None = None
    has_gaps: bool = False
    subtypes: tuple[Tensor, ...] = ()

    @property
    def bound(self) -> Shape:
        """The shape that an item must fit to be written."""
        declared = self.declared.as_shape()
        return trusting(declared and tuple(map(plain, declared)), self.subtypes[0].shape if self.subtypes else None)

    def handle(self) -> Handle:
        length = Tensor((), "i32", None if self.length is UNKNOWN else (self.length,))
        return Handle(self.subtypes, LIST, (length, self.declared, self.items, _PRESENT if self.has_gaps else None))

    def holding(self, item: Tensor) -> Contents:
        return self._replace(items=join(self.items, item) if self.items else item)

    def writing(self, item: Tensor) -> Contents:
        """Like `holding`, for an op that fails unless the item fits the declared shape."""
        return self.holding(item._replace(shape=merge(self.bound, item.shape)))

    def resized(self, length: Dim) -> Contents:
        return self._replace(length=length, has_gaps=self.has_gaps or not less_equal(length, self.length))

    def reaching(self, length: Dim) -> Contents:
        """Grown, if need be, to this length."""
        return self.resized(maximum(self.length, length))

    def item(self, wanted: Tensor) -> Tensor:
        """One item. `wanted` is the reader's element shape, which the kernel uses only for an unset item."""
        blank = self.bound
        with suppress(ShapeError):
            blank = trusting(blank, wanted.as_shape())
        if self.items is None:
            return Tensor(blank)
        shape = trusting(self.items.shape, self.bound)
        if not self.has_gaps:
            return self.items._replace(shape=shape)
        return Tensor(shape if self._takes_shape_from_items(wanted) else relax(shape, blank))

    def common_shape(self, wanted: Tensor, count: Dim) -> Shape:
        """The one shape of `count` items that are read together."""
        shape = merge(self.bound, wanted.as_shape())
        if self._takes_shape_from_items(wanted):
            message = "With no item to read, the element shape must be fully defined"
            require_to_run(at_most(1, count), message, by=Enforcer.CPU_KERNEL)
            if self.items is None:
                data_decides()
        if self.items and (self.items.shape is None or UNKNOWN in self.items.shape) and not less_equal(count, 1):
            data_decides()  # The items may differ.
        reads_an_item = not self.has_gaps and less_equal(1, count)
        if self.items and (reads_an_item or self._takes_shape_from_items(wanted)):
            return merge(shape, self.items.shape)
        return shape

    def stacked(self, wanted: Tensor, count: Dim) -> Shape:
        return concat((count,), self.common_shape(wanted, count))

    def concatenated(self, wanted: Tensor, has_gap_sizes: bool = False) -> Shape:
        """The items end to end. They may differ in their first size, which the reader may give for the unset ones."""
        items = self.items and Tensor(subshape(self.items.shape, 1))
        rows = Contents(self.length, _rest(self.declared), items, self.has_gaps, (Tensor(subshape(self.bound, 1)),))
        blank_size = (self.bound or (UNKNOWN,))[0]
        size = (self.items.shape or (UNKNOWN,))[0] if self.items else blank_size
        if self.has_gaps and (has_gap_sizes or size != blank_size):
            size = UNKNOWN
        # The kernel does not look at the list when the reader gives all the other sizes.
        rest = all_known(_rest(wanted).as_shape())
        return concat((self.length * size,), rows.common_shape(_rest(wanted), self.length) if rest is None else rest)

    def _takes_shape_from_items(self, wanted: Tensor) -> bool:
        """Whether a size is sure to be left open, so that a read fails unless a written item gives it."""
        vectors = [spelled.ints() or () for spelled in (self.declared, wanted) if spelled.rank != 0]
        return not vectors or any({*sizes} == {-1} for sizes in zip(*vectors, strict=False))


def _rest(spelled: Tensor) -> Tensor:
    """An element shape operand without its first size."""
    sizes = spelled.ints() if spelled.rank == 1 else None
    return Tensor((len(sizes) - 1,), "i32", sizes[1:]) if sizes else spelled if spelled.rank == 0 else Tensor()


def spelling(shape: Shape, open_size: Dim = -1) -> Tensor:
    """The element shape operand that stands for `shape`."""
    if shape is None:
        return ANY_SHAPE if open_size == -1 else Tensor(None, "i32")
    return Tensor((len(shape),), "i32", tuple(open_size if size is UNKNOWN else size for size in shape))


def new_contents(length: Dim, element_shape: Tensor, dtype: str) -> Contents:
    declared = ANY_SHAPE if element_shape.rank == 0 else Tensor(element_shape.shape, "i32", element_shape.value)
    return Contents(length, declared, subtypes=(Tensor(element_shape.as_shape(), dtype),))


def contents_of(holder: Tensor) -> Contents:
    """Of a list that was made elsewhere, only the type is known."""
    subtypes = holder.subtypes[:1]
    match slots_of(holder, LIST):
        case (Tensor() as length, Tensor() as declared, items, gaps):
            return Contents(length.scalar(), declared, items, gaps is not None, subtypes)
    stated = subtypes[0] if subtypes else Tensor()
    return Contents(UNKNOWN, spelling(stated.shape, UNKNOWN), stated, True, subtypes)


def row_of(tensor: Tensor) -> Tensor:
    return Tensor(subshape(tensor.at_least(1), 1), tensor.dtype)


def piece_of(tensor: Tensor, lengths: Tensor) -> Tensor:
    """What is true of each piece when `tensor` is split into these lengths."""
    sizes = {*(lengths.ints() or ())}
    size = sizes.pop() if len(sizes) == 1 else UNKNOWN
    return Tensor(concat((size,), row_of(tensor).shape), tensor.dtype)


def length_for(indices: Tensor) -> Dim:
    """One more than the largest index."""
    if (elements := indices.ints()) is not None and indices.element_range is None:
        return maximum(-1, *elements) + 1
    return select(at_most(1, element_count(indices.shape)), maximum(-1, indices.extremes()[1]) + 1, 0)


def require_position(index: Tensor, length: Dim) -> None:
    """For an op that fails on an item past the end."""
    position = index.scalar()
    message = "Trying to access element {} in a list with {} elements"
    require_to_run(below(position, length), message, position, length, by=Enforcer.CPU_KERNEL)


@kernel_only
def check_pieces(tensor: Tensor, lengths: Tensor) -> None:
    """For an op that splits all of `tensor` into pieces of these lengths."""
    sizes = lengths.ints()
    used, rows = UNKNOWN if sizes is None else total(sizes), tensor.dim(0)
    require(equals(used, rows), "The lengths add up to {}, but there are {} rows", used, rows)


def partial_shape(shape: Shape) -> tuple[int, ...] | None:
    """An attribute's shape, with -1 for an open size."""
    return None if shape is None else tuple(size if isinstance(size, int) else -1 for size in shape)
