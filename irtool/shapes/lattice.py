"""Combining what is known about tensors: either of two, both of two, and with sizes replaced."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import eq
from typing import Any

from irtool.shapes.dims import plain
from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import UNKNOWN, Dim, Expr
from irtool.shapes.shape import Shape, merge
from irtool.shapes.tensor import Element, ElementRange, Handle, Ratio, Tensor

MAX_HANDLE_DEPTH = 6
"""Lists of lists of lists: what lies deeper is forgotten, so that a loop cannot nest them without end."""

Agreement = Callable[[Any, Any], bool]


def join(a: Tensor, b: Tensor, agree: Agreement = eq) -> Tensor:
    """What is true of a tensor that is either. Sizes and elements of `a` are kept where they `agree` with `b`'s."""
    if a == b:
        return a
    shape = _agreed(a.shape, b.shape, agree)
    value = _agreed(a.value, b.value, agree) if a.shape == b.shape and a.dtype == b.dtype else None
    handle = _join_handles(a.handle, b.handle, agree) if a.handle and b.handle else None
    ends = None
    if a.element_range and b.element_range and a.dtype == b.dtype:
        ends = _agreed(a.element_range[: len(b.element_range)], b.element_range[: len(a.element_range)], agree)
    return Tensor(shape, a.dtype, _informative(value), handle, _whole_range(ends))


def _agreed(a: tuple[Any, ...] | None, b: tuple[Any, ...] | None, agree: Agreement) -> tuple[Any, ...] | None:
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple([x if agree(x, y) else UNKNOWN for x, y in zip(a, b, strict=True)])


def _informative(value: tuple[Element, ...] | None) -> tuple[Element, ...] | None:
    return None if value and value.count(UNKNOWN) == len(value) else value


def _whole_range(ends: tuple[Element, ...] | None) -> ElementRange | None:
    return None if ends is None or UNKNOWN in ends[:2] else ends[:2] if UNKNOWN in ends else ends


def _dtypes(tensors: tuple[Tensor, ...]) -> list[str]:
    return [tensor.dtype for tensor in tensors]


def _join_handles(a: Handle, b: Handle, agree: Agreement) -> Handle:
    alike = _dtypes(a.subtypes) == _dtypes(b.subtypes)
    subtypes = tuple(join(x, y, agree) for x, y in zip(a.subtypes, b.subtypes, strict=True)) if alike else ()
    if a.kind != b.kind or (a.slots and b.slots and len(a.slots) != len(b.slots)):
        return Handle(subtypes)
    slots = tuple(join(x, y, agree) if x and y else x or y for x, y in zip(a.slots, b.slots, strict=False))
    return Handle(subtypes, a.kind, slots or a.slots or b.slots)


def meet(inferred: Tensor, declared: Tensor) -> Tensor:
    """`inferred`, sharpened by the type that is declared for it. Raises `ShapeError` if their shapes conflict."""
    shape = merge(inferred.shape, declared.shape)
    value, ends = (inferred.value, inferred.element_range) if inferred.dtype == declared.dtype else (None, None)
    handle = inferred.handle
    if declared.handle:
        if declared.dtype == "resource" and not all(map(fits, inferred.subtypes, declared.subtypes)):
            raise ShapeError("A variable cannot have two shapes")
        handle = (handle or Handle())._replace(subtypes=_sharpen_subtypes(inferred.subtypes, declared.subtypes))
    met = Tensor(shape, declared.dtype, value, handle, ends)
    return _shallow(met, MAX_HANDLE_DEPTH) if handle else met


def compatible(a: Shape, b: Shape) -> bool:
    """Whether no rank or number in one differs from the other's."""
    if a is None or b is None:
        return True
    return len(a) == len(b) and not any(
        isinstance(x, int) and isinstance(y, int) and x != y for x, y in zip(a, b, strict=True)
    )


def fits(a: Tensor, b: Tensor) -> bool:
    """Whether the shapes are compatible, and those of the subtypes too."""
    return compatible(a.shape, b.shape) and all(map(fits, a.subtypes, b.subtypes))


def with_dtypes(inferred: tuple[Tensor, ...], declared: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """Some rules know a subtype's shape only, because the IR states its dtype in the result's type alone."""
    if len(inferred) != len(declared):
        return inferred
    return tuple([a if a.dtype else a._replace(dtype=b.dtype) for a, b in zip(inferred, declared, strict=True)])


def _sharpen_subtypes(inferred: tuple[Tensor, ...], declared: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """A list may be empty, so subtypes that differ prove nothing; the declared ones stand."""
    inferred = with_dtypes(inferred, declared)
    if _dtypes(inferred) != _dtypes(declared):
        return declared or inferred
    sharpened = []
    for found, stated in zip(inferred, declared, strict=True):
        if not compatible(found.shape, stated.shape):
            return declared
        shape = stated.shape if found.shape is None else found.shape
        if found.shape and stated.shape:
            shape = tuple(x if y is UNKNOWN else y for x, y in zip(found.shape, stated.shape, strict=True))
        sharpened.append(meet(found._replace(shape=shape), stated._replace(shape=None)))
    return tuple(sharpened)


def map_contents(handle: Handle, change: Callable[[Tensor], Tensor]) -> Handle:
    slots = tuple([slot and change(slot) for slot in handle.slots])
    return Handle(tuple(map(change, handle.subtypes)), handle.kind, slots)


def _shallow(tensor: Tensor, depth: int) -> Tensor:
    if not tensor.handle or not tensor.handle.slots:
        return tensor
    if not depth:
        return tensor._replace(handle=None)
    return tensor._replace(handle=map_contents(tensor.handle, lambda inner: _shallow(inner, depth - 1)))


def map_expressions(tensor: Tensor, change: Callable[[Expr], Dim]) -> Tensor:
    """`tensor` with `change` applied to each expression in its shape, its value and its handle."""
    shape, dtype, value, handle, ends = tensor
    if shape:
        shape = tuple([_size(change(size)) if isinstance(size, Expr) else size for size in shape])
    if value:
        value = _informative(_map_elements(value, change))
    if ends:
        ends = _whole_range(_map_elements(ends, change))
    if handle:
        handle = map_contents(handle, lambda inner: map_expressions(inner, change))
    return Tensor(shape, dtype, value, handle, ends)


def expressions_in(tensor: Tensor) -> list[Expr]:
    """The expressions in the tensor's shape, value and handle, each as often as it occurs."""
    found = [size for size in tensor.shape or () if isinstance(size, Expr)]
    for element in tensor.value or tensor.element_range or ():
        size = element.numerator if isinstance(element, Ratio) else element
        if isinstance(size, Expr):
            found.append(size)
    if handle := tensor.handle:
        found += [size for inner in (*handle.subtypes, *handle.slots) if inner for size in expressions_in(inner)]
    return found


def _map_elements(elements: tuple[Element, ...], change: Callable[[Expr], Dim]) -> tuple[Element, ...]:
    changed = list(elements)
    for index, element in enumerate(elements):
        if isinstance(element, Expr):
            changed[index] = change(element)
        elif isinstance(element, Ratio):
            changed[index] = element.substituted(change)
    return tuple(changed)


def _size(dim: Dim) -> Dim:
    dim = plain(dim)
    return UNKNOWN if isinstance(dim, int) and dim < 0 else dim


def forget_newer(tensor: Tensor, serial: int) -> Tensor:
    """`tensor` without what depends on symbols made since `serial`."""
    return map_expressions(tensor, lambda dim: UNKNOWN if dim.newest.serial > serial else dim)


def join_all(tensors: Sequence[Tensor]) -> Tensor:
    """What is true of a tensor that may be any one of these."""
    return reduce(join, tensors)
