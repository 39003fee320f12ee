"""`infer_shapes`: the node that a call describes, put through the op's rule."""

from collections.abc import Sequence
from itertools import islice, repeat
from numbers import Integral
from typing import Any

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.one_op.values import SEQUENCES, as_attribute, as_tensor
from irtool.opdefs.binding import MalformedOpError, Node, bind
from irtool.opdefs.consulted import error_context
from irtool.opdefs.conversion import static_shape
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.opdefs.inference import checked_shape
from irtool.opdefs.parts import full_name, rule
from irtool.opdefs.signature import Port, Signature, port_lengths
from irtool.shapes import ShapeError, Tensor

MAX_RESULTS = 1 << 20

_FIXED_DTYPES = {dtype: dtype for dtype in DTYPES_BY_NUMBER.values()}
_UNTYPED = Port("", "")


def infer_shapes(op: str, inputs: Sequence[Any] = (), *, name: str = "", **attributes: Any) -> list[ir.StaticShape]:
    """The shape of each result of `op`: a tuple in which None is an unknown size, or None for an unknown rank.

    An input is a shape, a NumPy or Python value, a `PartialValue`, a `HandleOf`, or a list of these for a variadic
    operand. Omitted attributes take their defaults. Raises `Error`, which calls the node `name`.
    """
    qualified = full_name(op)
    function, signature = rule.find(qualified), find_signature(qualified)
    if function is None and signature is None:
        raise ir.Error(f"Unknown op '{op}': it is not one of TensorFlow's, and no rule is registered for it")
    try:
        node = _node(qualified, signature, inputs, attributes)
    except MalformedOpError as error:
        raise ir.Error(f"{error} for '{name or op}' (op: '{op.removeprefix('tf.')}').") from None
    if function is None:
        return [None] * len(node.result_dtypes)
    try:
        return _result_shapes(bind(qualified, function)(node), len(node.result_dtypes) if signature else None)
    except ShapeError as error:
        raise ir.Error(f"{error} {error_context(function, node, name or op, with_attributes=False)}") from None


def _result_shapes(outcome: Any, count: int | None) -> list[ir.StaticShape]:
    """`count` is None for an op with no signature, which has as many results as its rule gives."""
    if not isinstance(outcome, list):
        return [_static_shape(outcome)] * (1 if count is None else count)
    if count is not None and len(outcome) != count:
        raise MalformedOpError(f"Expected {len(outcome)} results, but the op has {count}")
    return list(map(_static_shape, outcome))


def _static_shape(result: Any) -> ir.StaticShape:
    return static_shape(checked_shape(result.shape if isinstance(result, Tensor) else result))


def _node(op: str, signature: Signature | None, inputs: Sequence[Any], given: dict[str, Any]) -> Node:
    if not isinstance(inputs, SEQUENCES):
        raise MalformedOpError("The inputs must be a list with an entry per operand")
    attributes = _attributes(op, signature, given) if given else {}
    operands: list[Tensor] = []
    try:
        _add_operands(operands, signature.operands if signature else (_UNTYPED,) * len(inputs), inputs, attributes)
    except (AttributeError, TypeError, ValueError) as error:
        raise MalformedOpError(f"Invalid input[{len(operands)}] ({error})") from error
    result_dtypes = _result_dtypes(signature, attributes) if signature else [""]
    return Node(op, operands, attributes, result_dtypes)


def _attributes(op: str, signature: Signature | None, given: dict[str, Any]) -> dict[str, Any]:
    kinds = signature.attributes if signature else {}
    attributes = {}
    for name, value in given.items():
        if signature and name not in kinds and not name.startswith("_") and name not in _keywords(op):
            raise MalformedOpError(f"Unknown attribute '{name}' (the op has: {', '.join(kinds) or 'none'})")
        if value is None and kinds.get(name, "shape") != "shape":
            continue  # As in `tf.raw_ops`, None asks for the default.
        try:
            attributes[name] = as_attribute(value, kinds.get(name))
        except (AttributeError, TypeError, ValueError) as error:
            raise MalformedOpError(f"Attribute '{name}' must be of type {kinds.get(name)} ({error})") from error
    return attributes


def _keywords(op: str) -> Sequence[str]:
    """What the op's rule takes, which can be more than the signature lists."""
    function = rule.find(op)
    return bind(op, function).keywords if function else ()


def _add_operands(
    operands: list[Tensor], ports: tuple[Port, ...], inputs: Sequence[Any], attributes: dict[str, Any]
) -> None:
    """The lengths and dtypes that the operands imply are added to `attributes`."""
    for position, given in enumerate(_grouped(ports, inputs, attributes)):
        name, type, length, _ = ports[position]
        dtype = _FIXED_DTYPES.get(type) or attributes.get(type, "")
        if not length:
            operands.append(tensor := as_tensor(given, dtype))
            if type and not dtype and tensor.dtype:
                attributes[type] = tensor.dtype
            continue
        is_typed_list, stated = length == type, attributes.get(length)
        if stated is not None and (len(stated) if is_typed_list else stated) != len(given):
            raise MalformedOpError(f"Operand '{name}' has {len(given)} tensors, unlike attribute '{length}'")
        start = len(operands)
        operands.extend(map(as_tensor, given, dtype if is_typed_list and dtype else repeat(dtype)))
        attributes[length] = tuple([tensor.dtype for tensor in operands[start:]]) if is_typed_list else len(given)


def _grouped(ports: tuple[Port, ...], inputs: Sequence[Any], attributes: dict[str, Any]) -> Sequence[Any]:
    """An input per port. The tensors of a variadic one may come in a list, or one after the other."""
    if len(inputs) == len(ports):
        for port in ports:
            if port.length and not _is_group(inputs[ports.index(port)]):
                break
        else:
            return inputs
    lengths = port_lengths(ports, len(inputs), attributes)
    if lengths is None:
        names = ", ".join(f"[{port.name}...]" if port.length else port.name for port in ports)
        raise MalformedOpError(f"Expected the inputs ({names}), but got {len(inputs)}")
    rest = iter(inputs)
    pairs = zip(ports, lengths, strict=True)
    return [list(islice(rest, length)) if port.length else next(rest) for port, length in pairs]


def _is_group(given: Any) -> bool:
    """Whether this is several inputs rather than one shape.

    If it holds only None, a list is taken for inputs and a tuple for a shape.
    """
    if not isinstance(given, SEQUENCES):
        return False
    for item in given:
        if item is not None:
            return not isinstance(item, int if isinstance(given, list) else Integral)
    return isinstance(given, list)


def _result_dtypes(signature: Signature, attributes: dict[str, Any]) -> list[str]:
    dtypes: list[str] = []
    for _, type, length, _ in signature.results:
        dtype = _FIXED_DTYPES.get(type) or attributes.get(type) or signature.defaults.get(type) or ""
        count: Any = attributes.get(length, signature.defaults.get(length)) if length else 1
        if count is None:
            raise MalformedOpError(f"Missing attribute '{length}'")
        if length != type and not 0 <= count <= MAX_RESULTS:
            raise MalformedOpError(f"Attribute '{length}' must be between 0 and {MAX_RESULTS}, but is {count}")
        dtypes += count if length == type else [dtype] * count
    return dtypes
