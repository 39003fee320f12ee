"""An op against its signature: what TensorFlow's runtime checks of each node when it loads a graph."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from irtool import ir
from irtool.opdefs.conversion import dtype_of, plain_attributes, plain_value
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.signature import Port, Signature, port_lengths
from irtool.verifier.types import element

Group = tuple[Port, Sequence[ir.Value]]

_CLASSES: dict[str, tuple[type[ir.Attribute], ...]] = {
    "bool": (ir.BoolAttr,),
    "float": (ir.FloatAttr,),
    "func": (ir.SymbolRefAttr, ir.FuncAttr),
    "int": (ir.IntegerAttr,),
    "shape": (ir.ShapeAttr,),
    "string": (ir.StringAttr,),
    "tensor": (ir.ElementsAttr,),
    "type": (ir.TypeAttr,),
}
# Early importers wrote dtypes, shapes and tensors as strings, and TensorFlow still reads them.
_MANGLED = ("tfdtype$", "tfshape$", "tftensor$")


def signature_fault(op: ir.Operation, signature: Signature) -> str | None:
    """The first thing about the op's attributes and dtypes that the runtime would refuse."""
    return next(_faults(op, signature), None)


def groups_of(op: ir.Operation, signature: Signature, side: str) -> list[Group] | None:
    """Each port of the operands, or of the results, with its values. None if that cannot be told."""
    values, ports = (op.operands, signature.operands) if side == "operand" else (op.results, signature.results)
    stated = op.attributes.get(f"{side}SegmentSizes")
    lengths = plain_value(stated) if isinstance(stated, ir.DenseArrayAttr) else None
    if not lengths or len(lengths) != len(ports) or sum(lengths) != len(values):
        lists = sum(bool(port.length) for port in ports)
        lengths = port_lengths(ports, len(values), plain_attributes(op.attributes) if lists > 1 else {})
    if lengths is None:
        return None
    spans = pairwise(accumulate(lengths, initial=0))
    return [(port, values[start:stop]) for port, (start, stop) in zip(ports, spans, strict=True)]


def _faults(op: ir.Operation, signature: Signature) -> Iterator[str]:
    """The op's faults. Take only the first: each later check assumes that the earlier ones passed."""
    yield from attribute_faults(op, signature)
    dtypes: dict[str, tuple[list[str], str]] = {}
    lengths: dict[str, tuple[int, str]] = {}
    for name, attribute in op.attributes.entries:
        kind, source = signature.attributes.get(name), f"attribute '{name}'"
        if kind in ("type", "list(type)") and not _is_mangled(attribute):
            dtypes[name] = [plain_value(item) for item in _items(attribute)], source
        elif kind == "int" and isinstance(attribute, ir.IntegerAttr):
            lengths[name] = attribute.value, source
    for side, values in (("operand", op.operands), ("result", op.results)):
        groups = groups_of(op, signature, side)
        if groups is None and declaration_of(op.name) is None:
            yield f"has the wrong number of {side}s: {len(values)}"
        for port, group in groups or ():
            source = f"{side} '{port.name}'"
            yield from _length_faults(signature, port, len(group), source, lengths)
            yield from _dtype_faults(signature, port, group, source, dtypes)


def _items(attribute: ir.Attribute) -> Sequence[ir.Attribute]:
    return attribute.items if isinstance(attribute, ir.ArrayAttr) else (attribute,)


def _is_mangled(attribute: ir.Attribute) -> bool:
    return any(isinstance(item, ir.StringAttr) and item.value.startswith(_MANGLED) for item in _items(attribute))


def attribute_faults(op: ir.Operation, signature: Signature) -> Iterator[str]:
    declaration = declaration_of(op.name)
    implied = {name for port in (*signature.operands, *signature.results) for name in (port.type, port.length)}
    for name, kind in signature.attributes.items():
        attribute = op.attributes.get(name)
        if attribute is None:
            # MLIR derives from the types whatever a declaration leaves out.
            is_stated = declaration is None or name in declaration.attributes
            if is_stated and name not in implied and name not in signature.defaults:
                yield f"requires attribute '{name}'"
        elif not _is_mangled(attribute):
            yield from _value_faults(signature, name, kind, attribute)


def _value_faults(signature: Signature, name: str, kind: str, attribute: ir.Attribute) -> Iterator[str]:
    is_list, items = kind.startswith("list("), _items(attribute)
    classes = _CLASSES.get(kind.removeprefix("list(").removesuffix(")"), (ir.Attribute,))
    if is_list != isinstance(attribute, ir.ArrayAttr) or not all(isinstance(item, classes) for item in items):
        yield f"attribute '{name}' must be of type {kind}"
    allowed = signature.allowed.get(name, ())
    for value in map(plain_value, items) if allowed else ():
        if value not in allowed:
            yield f"attribute '{name}' is {value!r}, but must be {_one_of(list(map(repr, allowed)))}"
    least = signature.minimums.get(name)
    if least is not None and is_list and len(items) < least:
        yield f"attribute '{name}' has {len(items)} values, but must have at least {least}"
    if least is not None and isinstance(attribute, ir.IntegerAttr) and attribute.value < least:
        yield f"attribute '{name}' is {attribute.value}, but must be at least {least}"


def _length_faults(
    signature: Signature, port: Port, length: int, source: str, lengths: dict[str, tuple[int, str]]
) -> Iterator[str]:
    """`lengths` has, for each attribute that counts tensors, its value and where that was first seen."""
    if port.length:
        wanted, origin = lengths.setdefault(port.length, (length, source))
        if length != wanted:
            yield f"{source} has {length} tensors, but {origin} asks for {wanted}"
        if length < (least := signature.minimums.get(port.length, 0)):
            yield f"{source} has {length} tensors, but must have at least {least}"


def _dtype_faults(
    signature: Signature, port: Port, values: Sequence[ir.Value], source: str, dtypes: dict[str, tuple[list[str], str]]
) -> Iterator[str]:
    """`dtypes` has, for each type attribute, its dtypes and where they were first seen."""
    for value in values:
        if not isinstance(value.type, ir.TensorType):
            yield f"{source} must be a tensor, but is {value.type}"
    found = [dtype_of(element(value.type)) for value in values]
    allowed = signature.allowed.get(port.type) if port.type in signature.attributes else [port.type]
    for dtype in found:
        if allowed and dtype not in allowed:
            yield f"{source} is {dtype}, but must be {_one_of(allowed)}"
    if port.type in signature.attributes:
        for seen in [found] if port.length == port.type else [[dtype] for dtype in found]:
            wanted, origin = dtypes.setdefault(port.type, (seen, source))
            if seen != wanted:
                ours, theirs = (", ".join(each) or "empty" for each in (seen, wanted))
                yield f"{source} is {ours}, but must be {theirs} like {'its first' if origin == source else origin}"


def _one_of(choices: Sequence[str]) -> str:
    return choices[0] if len(choices) == 1 else f"one of {', '.join(choices)}"
