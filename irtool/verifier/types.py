"""What checks ask of types and constant operands. A size is None where it is `?`, and a shape where it is `*`."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from math import prod
from typing import Any, cast

from irtool import ir
from irtool.opdefs.conversion import dtype_of, element_type, is_ref, shape_of, static_shape
from irtool.shapes import Shape, ShapeError, broadcast, merge
from irtool.structure.queries import constant_of
from irtool.verifier.checks import InvalidOpError, invalid, types_of

Sizes = tuple[int | None, ...]

INFERENCE_FAILED = "failed to infer returned types"

# A constant of one repeated element can stand for more than memory holds. No check needs so many.
_MAX_ELEMENTS = 1 << 20


def shape(value: ir.Value) -> ir.StaticShape:
    return value.type.shape if isinstance(value.type, ir.TensorType) else None


def rank(value: ir.Value) -> int | None:
    sizes = shape(value)
    return None if sizes is None else len(sizes)


def element(type: ir.Type) -> ir.Type:
    return type.element if isinstance(type, ir.TensorType) else type


def bit_width(type: ir.Type) -> int:
    """The width of an integer or a float type, and 0 for any other type."""
    found = re.match(r"(?:[su]?i|[bt]?f)(\d+)", type.text)
    return int(found[1]) if found else 0


def static(sizes: ir.StaticShape) -> tuple[int, ...] | None:
    """The sizes, if all are known."""
    return None if sizes is None or None in sizes else cast(tuple[int, ...], sizes)


def differ(a: int | None, b: int | None) -> bool:
    return a is not None and b is not None and a != b


def constant_shape(value: ir.Value) -> ir.StaticShape:
    """None unless the value is a constant, whose attribute may say more than its type."""
    constant = constant_of(value)
    type = constant.type if isinstance(constant, ir.ElementsAttr) else None
    return type.shape if isinstance(type, ir.TensorType) else None


def known_shape(value: ir.Value) -> ir.StaticShape:
    sizes = constant_shape(value)
    return shape(value) if sizes is None else sizes


def integers(value: ir.Value) -> tuple[int, ...] | None:
    """The elements of a constant of integers."""
    constant, sizes = constant_of(value), static(constant_shape(value))
    if not isinstance(constant, ir.DenseAttr) or sizes is None or prod(sizes) > _MAX_ELEMENTS:
        return None
    elements: tuple[Any, ...] | None = constant.elements()
    return elements if elements is not None and all(isinstance(each, int) for each in elements) else None


def expect_rank(op: ir.Operation, value: ir.Value, ranks: int | range, message: str) -> None:
    """An unranked value passes."""
    found = rank(value)
    if found is not None and not (found == ranks if isinstance(ranks, int) else found in ranks):
        raise invalid(op, message)


def at_least(rank: int) -> range:
    return range(rank, 1 << 62)


def listed(sizes: Iterable[int | None]) -> str:
    """As MLIR prints a list of sizes, in which an unknown one is the least 64-bit integer."""
    return ", ".join(str(-(1 << 63) if size is None else size) for size in sizes)


@lru_cache(maxsize=4096)
def merged(*shapes: ir.StaticShape) -> ir.StaticShape:
    """Raises `ShapeError` unless they agree."""
    return static_shape(merge(*map(shape_of, shapes)))


def shapes_agree(*shapes: ir.StaticShape) -> bool:
    try:
        merged(*shapes)
    except ShapeError:
        return False
    return True


@lru_cache(maxsize=4096)
def broadcast_sizes(*shapes: Sizes) -> Sizes | None:
    """None if they cannot be broadcast. MLIR leaves a size unknown where an unknown one meets 0."""
    scalar: Shape = ()
    try:
        sizes = static_shape(reduce(broadcast, map(shape_of, shapes), scalar)) or ()
    except ShapeError:
        return None
    unknown = {axis for each in shapes for axis, size in enumerate(each, -len(each)) if size is None}
    return tuple(None if size == 0 and axis in unknown else size for axis, size in enumerate(sizes, -len(sizes)))


def without_ref(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.TensorType) and is_ref(type):
        return type.with_element(element_type(dtype_of(type.element)))
    return type


@lru_cache(maxsize=4096)
def fits(a: ir.Type, b: ir.Type) -> bool:
    """TensorFlow's cast compatibility: one value could have both types. A ref does not fit a value."""
    if not isinstance(a, ir.TensorType) or not isinstance(b, ir.TensorType):
        return a is b
    return elements_fit(a, b) and shapes_agree(a.shape, b.shape)


def elements_fit(a: ir.Type, b: ir.Type) -> bool:
    """What two variants hold may differ, but what two resources hold must fit."""
    ours, theirs = element(a), element(b)
    if not isinstance(ours, ir.HandleType) or not isinstance(theirs, ir.HandleType) or ours.kind != theirs.kind:
        return ours is theirs
    if ours.kind == "variant" or not ours.subtypes or not theirs.subtypes:
        return True
    return len(ours.subtypes) == len(theirs.subtypes) and all(map(fits, ours.subtypes, theirs.subtypes))


def all_fit(types: Sequence[ir.Type]) -> bool:
    shapes = [type.shape for type in types if isinstance(type, ir.TensorType)]
    return all(fits(types[0], type) for type in types) and shapes_agree(*shapes)


def is_broadcastable(a: ir.Type, b: ir.Type) -> bool:
    """With one element type. Refs, and subtypes that only one has, make no difference."""
    a, b = without_ref(a), without_ref(b)
    if not isinstance(a, ir.TensorType) or not isinstance(b, ir.TensorType):
        return a is b
    ours, theirs = a.element, b.element
    if isinstance(ours, ir.HandleType) and isinstance(theirs, ir.HandleType) and ours.kind == theirs.kind:
        if not all(map(is_broadcastable, ours.subtypes, theirs.subtypes)):
            return False
    elif ours is not theirs:
        return False
    return a.shape is None or b.shape is None or broadcast_sizes(a.shape, b.shape) is not None


def expect_inferred(op: ir.Operation, inferred: Sequence[ir.Type], *, may_broadcast: bool = False) -> None:
    if not all(map(is_broadcastable if may_broadcast else fits, inferred, types_of(op.results))):
        raise inference_conflict(op, inferred)


def inference_conflict(op: ir.Operation, inferred: Sequence[ir.Type]) -> InvalidOpError:
    ours, theirs = (", ".join(f"'{type}'" for type in types) for types in (inferred, types_of(op.results)))
    message = f"inferred type(s) {ours} are incompatible with return type(s) of operation {theirs}"
    return invalid(op, message, sequel=INFERENCE_FAILED)
