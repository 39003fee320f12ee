"""TensorFlow's ways of combining two types."""

from functools import lru_cache

from irtool import ir
from irtool.opdefs.conversion import dtype_of, shape_of
from irtool.shapes.lattice import MAX_HANDLE_DEPTH, compatible

_CACHED = 4096


def subtypes(type: ir.Type) -> tuple[ir.TensorType, ...]:
    return type.element.subtypes if isinstance(type, ir.TensorType) and isinstance(type.element, ir.HandleType) else ()


def with_subtypes(type: ir.Type, held: tuple[ir.Type, ...]) -> ir.Type:
    """A handle's type with other subtypes. Any other type stays as it is."""
    if not isinstance(type, ir.TensorType) or not isinstance(type.element, ir.HandleType):
        return type
    tensors = tuple(each for each in held if isinstance(each, ir.TensorType))
    return type.with_element(ir.HandleType(type.element.kind, tensors))


def shape(type: ir.Type) -> ir.StaticShape:
    return type.shape if isinstance(type, ir.TensorType) else None


def with_shape(type: ir.Type, sizes: ir.StaticShape) -> ir.Type:
    return type.with_shape(sizes) if isinstance(type, ir.TensorType) else type


def is_static(type: ir.Type) -> bool:
    return isinstance(type, ir.TensorType) and type.is_static


def same_dtype(a: ir.Type, b: ir.Type) -> bool:
    """Whether both are tensors of one element type, refs and subtypes aside."""
    return isinstance(a, ir.TensorType) and isinstance(b, ir.TensorType) and dtype_of(a.element) == dtype_of(b.element)


@lru_cache(maxsize=_CACHED)
def can_be_refined(type: ir.Type) -> bool:
    if not isinstance(type, ir.TensorType):
        return False
    if isinstance(type.element, ir.HandleType) and type.is_static:
        return not type.element.subtypes or any(map(can_be_refined, type.element.subtypes))
    return not type.is_static


@lru_cache(maxsize=_CACHED)
def can_be_cast(type: ir.Type) -> bool:
    """TensorFlow adds casts only for builtin element types: not for its own strings and handles."""
    return isinstance(type, ir.TensorType) and not type.element.text.startswith("!")


@lru_cache(maxsize=_CACHED)
def merged(current: ir.Type, offered: ir.Type) -> ir.Type:
    """`current` with its unknowns filled from `offered`.

    `current` wins every conflict. Subtypes are merged only if neither type has more than one.
    """
    if current is offered or not isinstance(current, ir.TensorType) or not isinstance(offered, ir.TensorType):
        return current
    sizes = offered.shape if current.shape is None else current.shape
    if current.shape is not None and offered.shape is not None:
        if len(current.shape) != len(offered.shape):
            return current
        sizes = tuple([y if x is None else x for x, y in zip(current.shape, offered.shape, strict=True)])
    result = current.with_shape(sizes)
    have, get = subtypes(current), subtypes(offered)
    if len(get) != 1 or len(have) > 1 or _depth(offered) > MAX_HANDLE_DEPTH:
        return result
    return with_subtypes(result, (merged(have[0], get[0]),) if have else get)


def _depth(type: ir.Type) -> int:
    return max((1 + _depth(subtype) for subtype in subtypes(type)), default=0)


def replaced(current: ir.Type, offered: ir.Type) -> ir.Type:
    """`offered`, whole, if it adds anything: `4x?` offered `?x8` becomes `?x8`."""
    return current if merged(current, offered) is current else offered


@lru_cache(maxsize=_CACHED)
def joined(a: ir.Type, b: ir.Type) -> ir.Type:
    """The type that holds for both: `a`, with each size unknown where `b` has another."""
    if a is b:
        return a
    ours, theirs = subtypes(a), subtypes(b)
    if len(ours) == len(theirs) and all(map(same_dtype, ours, theirs)):
        held = tuple(map(joined, ours, theirs))
    else:  # A handle never changes its dtypes, whatever else is lost.
        held = tuple(subtype.with_shape(None) for subtype in ours)
    return with_subtypes(with_shape(a, agreed_sizes(shape(a), shape(b))), held)


def agreed_sizes(a: ir.StaticShape, b: ir.StaticShape) -> ir.StaticShape:
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple([x if x == y else None for x, y in zip(a, b, strict=True)])


def conflict(a: ir.Type, b: ir.Type) -> bool:
    """Whether no tensor can have both shapes, or hold both subtypes."""
    return not compatible(shape_of(shape(a)), shape_of(shape(b))) or any(map(conflict, subtypes(a), subtypes(b)))
