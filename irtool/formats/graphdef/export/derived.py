"""The attributes that a node states, and that an op says by its types."""

from collections.abc import Mapping, Sequence
from itertools import islice

from irtool import ir
from irtool.formats.graphdef.definitions import Definition
from irtool.formats.graphdef.export.attributes import Inexpressible
from irtool.formats.graphdef.forms import FUNCTIONAL_OPS
from irtool.formats.graphdef.messages import GraphError
from irtool.opdefs.conversion import dtype_of, element_type, plain_value
from irtool.opdefs.signature import Port, port_lengths


def _dtype(type: ir.TensorType) -> ir.Attribute:
    return ir.TypeAttr(element_type(dtype_of(type.element)))


def shapes_of(types: Sequence[ir.TensorType]) -> ir.ArrayAttr:
    return ir.ArrayAttr(tuple(ir.ShapeAttr(type.shape) for type in types))


def derive_from_ports(
    given: dict[str, ir.Attribute],
    definition: Definition,
    ports: Sequence[Port],
    types: Sequence[ir.TensorType],
    segments: ir.Attribute | None,
) -> Sequence[int]:
    """Set the attributes that the operands or the results imply, such as `T` and `N`. Gives each port's length."""
    lengths = plain_value(segments) if segments else port_lengths(ports, len(types), _lengths_in(given, ports))
    if lengths is None or len(lengths) != len(ports) or sum(lengths) != len(types):
        raise Inexpressible("its operands or results do not fit TensorFlow's definition of it")
    remaining = iter(types)
    for port, length in zip(ports, lengths, strict=True):
        dtypes = list(map(_dtype, islice(remaining, length)))
        if port.length == port.type:
            given[port.type] = ir.ArrayAttr(tuple(dtypes))
            continue
        if port.length:
            given[port.length] = ir.IntegerAttr(length)
        if port.type in definition.kinds and dtypes:
            given[port.type] = dtypes[0]
    return list(lengths)


def require_dtypes(given: Mapping[str, ir.Attribute], definition: Definition, types: Sequence[ir.TensorType]) -> None:
    """The dialect lets some dtypes differ that the runtime ties together."""
    attributes = {name: value for name, value in definition.defaults.items() if value} | dict(given)
    try:
        wanted = [
            each for port in (*definition.operands, *definition.results) for each in definition.types(port, attributes)
        ]
    except GraphError as error:
        raise Inexpressible(error.message) from None
    for one, other in zip(wanted, types, strict=False):
        if _dtype(one) is not _dtype(other):
            raise Inexpressible(f"it has a {other} where TensorFlow's definition of it needs {dtype_of(one.element)}")


def _lengths_in(given: Mapping[str, ir.Attribute], ports: Sequence[Port]) -> dict[str, object]:
    return {port.length: plain_value(given[port.length]) for port in ports if port.length in given}


def derive_from_types(
    op: str,
    given: dict[str, ir.Attribute],
    definition: Definition,
    operands: Sequence[ir.TensorType],
    results: Sequence[ir.TensorType],
) -> None:
    """The attributes that the dialect says by a shape, or by what a handle holds."""
    handles = [type.element for type in (*results, *operands) if isinstance(type.element, ir.HandleType)]
    if held := next((subtype for handle in handles for subtype in handle.subtypes), None):
        if op == "VarHandleOp":
            given.setdefault("dtype", _dtype(held))
            given.setdefault("shape", ir.ShapeAttr(held.shape))
        elif "element_dtype" in definition.kinds:
            given.setdefault("element_dtype", _dtype(held))
    if op in ("Placeholder", "PlaceholderV2") and (results[0].shape is not None or "shape" not in given):
        given["shape"] = ir.ShapeAttr(results[0].shape)
    elif op == "PlaceholderWithDefault":
        given.setdefault("shape", ir.ShapeAttr(results[0].shape))
    elif op in FUNCTIONAL_OPS:
        given["output_shapes"] = _output_shapes(given.get("output_shapes"), results)


def _output_shapes(stated: ir.Attribute | None, results: Sequence[ir.TensorType]) -> ir.Attribute:
    """With none, TensorFlow takes a loop to keep the shapes of its inputs."""
    listed = stated.items if isinstance(stated, ir.ArrayAttr) else ()
    if stated and len(listed) in (0, len(results)) and all(type.shape is None for type in results):
        return stated
    return shapes_of(results)
