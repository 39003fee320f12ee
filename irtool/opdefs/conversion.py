"""From the IR's types and attributes to what rules see, and back."""

from functools import lru_cache
from typing import Any

from irtool import ir
from irtool.opdefs.dialect import BoundsEncoding, UpperBounds
from irtool.opdefs.dtypes import DTYPES_BY_REF_NAME
from irtool.opdefs.registry import dialect_of
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Handle, Shape, Tensor, tracked_count
from irtool.shapes.lattice import with_dtypes

_PREFIXED_DTYPES = frozenset({"string", "qint8", "qint16", "qint32", "quint8", "quint16"})
_SCALAR_DTYPES = INTEGER_DTYPES | {"i1"}
_SHAPE_TYPES = {"!shape.size": Tensor((), "index"), "!shape.shape": Tensor((UNKNOWN,), "index")}
_CACHED_TYPES = 4096


def dtype_of(element: ir.Type) -> str:
    if isinstance(element, ir.HandleType):
        return element.kind
    name = element.text.removeprefix("!tf_type.")
    return DTYPES_BY_REF_NAME.get(name, name)


def element_type(dtype: str) -> ir.Type:
    if dtype in ("resource", "variant"):
        return ir.HandleType(dtype)
    return ir.NamedType(f"!tf_type.{dtype}" if dtype in _PREFIXED_DTYPES else dtype)


@lru_cache(maxsize=_CACHED_TYPES)
def is_ref(type: ir.Type) -> bool:
    return isinstance(type, ir.TensorType) and type.element.text.removeprefix("!tf_type.") in DTYPES_BY_REF_NAME


def shape_of(shape: ir.StaticShape) -> Shape:
    return None if shape is None else tuple([UNKNOWN if size is None else size for size in shape])


def static_shape(shape: Shape) -> ir.StaticShape:
    return None if shape is None else tuple([size if isinstance(size, int) else None for size in shape])


@lru_cache(maxsize=_CACHED_TYPES)
def tensor_of(type: ir.Type) -> Tensor:
    """What a type says. An integer counts as a scalar, and a shape as a vector. Any other non-tensor has no dtype."""
    if not isinstance(type, ir.TensorType):
        return Tensor((), type.text) if type.text in _SCALAR_DTYPES else _SHAPE_TYPES.get(type.text, Tensor())
    subtypes = type.element.subtypes if isinstance(type.element, ir.HandleType) else ()
    handle = Handle(tuple(map(tensor_of, subtypes))) if subtypes else None
    return Tensor(shape_of(type.shape), dtype_of(type.element), None, handle)


def type_of(tensor: Tensor, like: ir.Type) -> ir.Type:
    """The type with the shape and subtypes of `tensor`, and all else from `like`."""
    if not isinstance(like, ir.TensorType):
        return like
    element = like.element
    if isinstance(element, ir.HandleType):
        subtypes = with_dtypes(tensor.subtypes, tensor_of(like).subtypes)
        if all(subtype.dtype for subtype in subtypes):
            element = ir.HandleType(element.kind, tuple(map(_subtype, subtypes)))
    shape = static_shape(tensor.shape)
    return ir.TensorType(shape, element, like.encoding and _encoding_for(shape, like.encoding))


def upper_bounds(type: ir.Type) -> UpperBounds:
    """The bounds that a type's encoding puts on its sizes, if it has any."""
    encoding = type.encoding if isinstance(type, ir.TensorType) else None
    reader = _bounds_encoding(encoding) if encoding else None
    return (reader.read(encoding) if reader and encoding else None) or ()


def _bounds_encoding(encoding: str) -> BoundsEncoding | None:
    dialect = dialect_of(encoding.removeprefix("#"))
    return dialect.bounds if dialect else None


def _encoding_for(shape: ir.StaticShape, encoding: str) -> str | None:
    """The type's encoding for a new shape. Bounds are dropped from static sizes, where they are not allowed."""
    writer = _bounds_encoding(encoding)
    bounds = writer.read(encoding) if writer else None
    if writer is None or bounds is None:
        return encoding
    if shape is None or len(shape) != len(bounds):
        return None
    return writer.spell(tuple(bound if size is None else None for size, bound in zip(shape, bounds, strict=True)))


def _subtype(tensor: Tensor) -> ir.TensorType:
    element = element_type(tensor.dtype)
    if tensor.subtypes and isinstance(element, ir.HandleType):
        element = ir.HandleType(element.kind, tuple(map(_subtype, tensor.subtypes)))
    return ir.TensorType(static_shape(tensor.shape), element)


def tensor_of_constant(attribute: ir.ElementsAttr) -> Tensor:
    """A constant, with its value if it is small."""
    tensor = tensor_of(attribute.type)
    count = tracked_count(tensor.shape, tensor.dtype)
    value = None if count is None else attribute.elements()
    return tensor._replace(value=value) if value is not None and len(value) == count else tensor


def plain_value(attribute: ir.Attribute) -> Any:
    """An attribute as a rule takes it. One with no plain form stays as it is."""
    match attribute:
        case ir.IntegerAttr() | ir.StringAttr() | ir.BoolAttr() | ir.FloatAttr():
            return attribute.value
        case ir.ArrayAttr():
            return tuple(map(plain_value, attribute.items))
        case ir.ElementsAttr():
            return tensor_of_constant(attribute)
        case ir.TypeAttr():
            return dtype_of(attribute.value)
        case ir.ShapeAttr():
            return shape_of(attribute.shape)
        case ir.DenseArrayAttr():
            return attribute.elements()
        case ir.UnitAttr():
            return True
        case ir.SymbolRefAttr():
            return attribute.name
        case ir.FuncAttr():
            return attribute.symbol.name
    return attribute


def plain_attributes(attributes: ir.DictAttr) -> dict[str, Any]:
    return {name: plain_value(attribute) for name, attribute in attributes.entries}
