"""Which of an op's attributes and types decide its values."""

from collections.abc import Hashable
from struct import pack

from irtool import ir
from irtool.comparing.proof.nodes import Label
from irtool.opdefs.binding import bind
from irtool.opdefs.conversion import dtype_of, plain_value
from irtool.opdefs.parts import rule, values
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Signature

_HINTS = frozenset({"device", "mhlo.sharding", "sdy.sharding", "_class", "_output_shapes"})
_BESIDE_SIGNATURE = frozenset({"_kernel", "operandSegmentSizes", "resultSegmentSizes"})


def label_of(op: ir.Operation) -> Label:
    """The functions that it names are left as blanks: their code is numbered as an operand is."""
    signature = definition_of(op.name).signature
    entries = dict(op.attributes.entries)
    if op.properties is not None:
        entries |= op.properties.entries if isinstance(op.properties, ir.DictAttr) else {"<>": op.properties}
    kept = [(name, each) for name, each in sorted(entries.items()) if _matters(name, each, signature)]
    attributes = tuple([(name, _without_symbols(each)) for name, each in kept])
    shapes_matter = _reads_declared_shapes(op.name)
    return Label(op.name, attributes, tuple([_of_result(result.type, shapes_matter) for result in op.results]))


def _matters(name: str, attribute: ir.Attribute, signature: Signature | None) -> bool:
    if signature is None or name not in signature.attributes:
        return name in _BESIDE_SIGNATURE or (signature is None and name not in _HINTS)
    ports = (*signature.operands, *signature.results)
    lengths = [port.length for port in ports if port.length]
    is_implied = len({*lengths}) == 1 if name in lengths else any(port.type == name for port in ports)
    return not is_implied and not (name in signature.defaults and _is_default(attribute, signature.defaults[name]))


def _is_default(attribute: ir.Attribute, default: object) -> bool:
    if isinstance(attribute, ir.FloatAttr):
        return isinstance(default, int | float) and attribute.data == pack("<f", default)
    plain = plain_value(attribute)
    return isinstance(plain, int | str | tuple) and plain == (tuple(default) if isinstance(default, list) else default)


def _without_symbols(attribute: ir.Attribute) -> Hashable:
    if isinstance(attribute, ir.SymbolRefAttr | ir.FuncAttr):
        return "@", attribute.attributes if isinstance(attribute, ir.FuncAttr) else ir.NO_ATTRIBUTES
    if isinstance(attribute, ir.ArrayAttr) and any(ir.symbol_references(attribute)):
        return tuple(map(_without_symbols, attribute.items))
    return attribute


def _reads_declared_shapes(op: str) -> bool:
    """StableHLO's reshape does. So may any op that we know nothing of."""
    if definition_of(op).signature:
        return False
    functions = [function for function in (rule.find(op), values.find(op)) if function]
    return not functions or any("declared" in bind(op, function).keywords for function in functions)


def _of_result(type: ir.Type, shapes_matter: bool) -> Hashable:
    return dtype_of(type.element) if isinstance(type, ir.TensorType) and not shapes_matter else type
