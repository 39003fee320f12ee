"""How quantized types are encoded."""

from math import prod

from irtool import ir
from irtool.formats.bytecode.entries import Encoding, Entry
from irtool.formats.bytecode.spelling import double, listed
from irtool.ir.attributes import constant_layout
from irtool.ir.types import scalar_of

_SIGNED = 1


def _storage(entry: Entry, flags: int, type: ir.Type) -> str:
    """Reads the range of the stored values, which goes without saying when it is the whole type."""
    least, greatest = entry.signed(), entry.signed()
    scalar = scalar_of(type)
    if scalar is None:
        raise entry.damaged("expected a number as a storage type")
    if scalar.format:
        name, is_whole = type.text, least == -greatest and scalar.format.encode(greatest) == scalar.format.largest
    else:
        lowest = -(1 << scalar.width) // 2 if flags & _SIGNED else 0
        name = f"{'i' if flags & _SIGNED else 'u'}{scalar.width}"
        is_whole = (least, greatest) == (lowest, lowest + (1 << scalar.width) - 1)
    return name if is_whole else f"{name}<{least}:{greatest}>"


def _parameters(scale: str, zero_point: int) -> str:
    return f"{scale}:{zero_point}" if zero_point else scale


def _any(entry: Entry) -> ir.Type:
    return ir.NamedType(f"!quant.any<{_storage(entry, entry.unsigned(), entry.type())}>")


def _any_with_expressed_type(entry: Entry) -> ir.Type:
    flags, storage, expressed = entry.unsigned(), entry.type(), entry.type()
    return ir.NamedType(f"!quant.any<{_storage(entry, flags, storage)}:{expressed}>")


def _calibrated(entry: Entry) -> ir.Type:
    return ir.NamedType(f"!quant.calibrated<{entry.type()}<{double(entry)}:{double(entry)}>>")


def uniform(entry: Entry) -> ir.Type:
    flags, storage, expressed = entry.unsigned(), entry.type(), entry.type()
    parameters = _parameters(double(entry), entry.signed())
    return ir.NamedType(f"!quant.uniform<{_storage(entry, flags, storage)}:{expressed}, {parameters}>")


def per_axis(entry: Entry) -> ir.Type:
    flags, storage, expressed, axis = entry.unsigned(), entry.type(), entry.type(), entry.unsigned()
    stored = _storage(entry, flags, storage)
    scales = [double(entry) for _ in range(entry.count())]
    zero_points = entry.integers()
    if len(scales) != len(zero_points):
        raise entry.damaged("expected a zero point for each scale")
    parameters = ",".join(map(_parameters, scales, zero_points))
    return ir.NamedType(f"!quant.uniform<{stored}:{expressed}:{axis}, {{{parameters}}}>")


def _per_block(entry: Entry) -> ir.Type:
    flags, storage, expressed = entry.unsigned(), entry.type(), entry.type()
    stored = _storage(entry, flags, storage)
    blocks = listed(f"{axis}:{size}" for axis, size in zip(entry.integers(), entry.integers(), strict=False))
    shape, scales = _elements(entry)
    _, zero_points = _elements(entry)
    items = [_parameters(scale, int(zero_point)) for scale, zero_point in zip(scales, zero_points, strict=False)]
    for size in reversed(shape):
        items = [f"{{{listed(items[start : start + size])}}}" for start in range(0, len(items), size)]
    return ir.NamedType(f"!quant.uniform<{stored}:{expressed}:{{{blocks}}}, {listed(items)}>")


def _elements(entry: Entry) -> tuple[tuple[int, ...], list[str]]:
    """The shape of a constant, and the literal of each element."""
    constant = entry.attribute_of(ir.DenseAttr)
    shape, element = constant_layout(constant.type)
    scalar = scalar_of(element)
    if scalar is None or isinstance(constant.data, tuple) or 0 in shape:
        raise entry.damaged("expected a constant of numbers")
    entry.grow(prod(shape) * len(shape))  # A constant whose elements are equal can stand for any number of them.
    literals = scalar.spell(bytes(constant.data))
    return shape, literals * prod(shape) if len(literals) == 1 else literals


ENCODING = Encoding({}, {1: _any, 2: _any_with_expressed_type, 3: _calibrated, 4: uniform, 5: per_axis, 6: _per_block})
