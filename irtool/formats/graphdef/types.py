"""TensorFlow's dtypes and shapes as the IR's types."""

from functools import lru_cache

from irtool import ir
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.opdefs.conversion import dtype_of, element_type
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER, DTYPES_BY_REF_NAME
from irtool.shapes.shape import MAX_RANK

REF_OFFSET = 100
_REF_NAMES = {dtype: name for name, dtype in DTYPES_BY_REF_NAME.items()}


@lru_cache(maxsize=256)
def element_of(number: int) -> ir.Type:
    """The element type for a `DataType`."""
    dtype = DTYPES_BY_NUMBER.get(number - REF_OFFSET if number > REF_OFFSET else number)
    if dtype is None:
        raise GraphError(f"{number or 'DT_INVALID'} is not a dtype")
    return as_ref(element_type(dtype)) if number > REF_OFFSET else element_type(dtype)


def as_ref(element: ir.Type) -> ir.Type:
    name = _REF_NAMES.get(dtype_of(element))
    return ir.NamedType(f"!tf_type.{name}") if name else element


def shape_of(shape: Message) -> ir.StaticShape:
    if shape.unknown_rank:
        return None
    sizes = [dim.size for dim in shape.dim]
    if len(sizes) > MAX_RANK:
        raise GraphError(f"a shape has {len(sizes)} dimensions, and the limit is {MAX_RANK}")
    # Grappler numbers its unknown sizes from -2 down.
    return tuple([None if size < 0 else size for size in sizes])


def handle_holding(kind: str, shape: ir.StaticShape, dtype: int) -> ir.Type:
    return ir.HandleType(kind, (ir.TensorType(shape, element_type(dtype_of(element_of(dtype)))),))
