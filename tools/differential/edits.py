"""Single edits to an op of a module. Most make it invalid, and TensorFlow says which."""

from collections.abc import Callable
from math import prod
from random import Random

from irtool import ir
from irtool.opdefs.conversion import element_type
from irtool.syntax.reader import parse_attribute

_DTYPES = ("f32", "f16", "f64", "bf16", "i1", "i8", "i32", "i64", "ui8", "complex<f32>", "string", "qint8", "variant")
_ELEMENTS = [*map(element_type, _DTYPES), ir.HandleType("resource"), ir.NamedType("!tf_type.f32ref")]
_ATTRIBUTES = ("-3", "0", "1", "7", "2 : i32", "0.5 : f32", "true", '"other"', '"SAME"', "[]", "[1]", "f32", "@nobody")


def edit(op: ir.Operation, random: Random) -> None:
    """Types are changed at their definitions, so the edit may also touch the other users of a value."""
    edits: list[Callable[[ir.Operation, Random], None]] = [_change_result] * 3 * bool(op.results)
    edits += [_change_attribute] * 3 * bool(op.attributes)
    edits += [_change_operand] * 4 * bool(op.operands) + [_change_operand_list] * bool(op.operands)
    edits += [_change_constant] * 4 * any(map(_integers_of, op.operands))
    if edits:
        random.choice(edits)(op, random)


def _changed_type(type: ir.Type, random: Random) -> ir.Type:
    if not isinstance(type, ir.TensorType):
        return ir.TensorType((), ir.F32)
    sizes = list(type.shape or ())
    size, axis = random.choice((None, 0, 1, 2, 3, 4, 6)), random.randrange(len(sizes) or 1)
    match random.randrange(8):
        case 0 | 1:
            return type.with_element(random.choice(_ELEMENTS))
        case 2:
            return type.with_shape(random.choice((None, ())))
        case 3:
            sizes.insert(axis, size)
        case 4:
            del sizes[axis : axis + 1]
        case _:
            sizes[axis : axis + 1] = [size]
    return type.with_shape(tuple(sizes))


def _change_result(op: ir.Operation, random: Random) -> None:
    result = random.choice(op.results)
    result.type = _changed_type(result.type, random)


def _change_operand(op: ir.Operation, random: Random) -> None:
    """The new operand is the result of an op that nobody defines."""
    position = random.randrange(len(op.operands))
    source = ir.Operation("tf.Source", (), [_changed_type(op.operands[position].type, random)])
    source.insert_before(op)
    op.set_operand(position, source.results[0])


def _change_operand_list(op: ir.Operation, random: Random) -> None:
    operands = op.operands
    op.set_operands(random.choice((operands[:-1], [*operands, operands[0]], random.sample(operands, len(operands)))))


def _change_attribute(op: ir.Operation, random: Random) -> None:
    name = random.choice(list(op.attributes))
    old, other = op.attributes[name], parse_attribute(random.choice(_ATTRIBUTES))
    new = random.choice((None, other, other))
    if isinstance(old, ir.IntegerAttr) and random.random() < 0.7:
        new = ir.IntegerAttr(random.randint(-5, 20), old.type)
    elif isinstance(old, ir.ArrayAttr) and random.random() < 0.7:
        items = old.items
        new = ir.ArrayAttr(random.choice((items[1:], (*items, *items[:1]), (*items[:-1], other))))
    op.set_attribute(name, new)


def _integers_of(value: ir.Value) -> list[int]:
    constant = value.owner.attributes.get("value") if isinstance(value.owner, ir.Operation) else None
    if not isinstance(constant, ir.DenseAttr) or not constant.type.text.endswith(("i32>", "i64>")):
        return []
    is_small = isinstance(constant.type, ir.TensorType) and prod(size or 0 for size in constant.type.shape or ()) <= 64
    return [each for each in constant.elements() or () if isinstance(each, int)] if is_small else []


def _change_constant(op: ir.Operation, random: Random) -> None:
    position = random.choice([position for position, value in enumerate(op.operands) if _integers_of(value)])
    old = op.operands[position]
    assert isinstance(old.owner, ir.Operation)
    numbers, constant = _integers_of(old), old.owner.attributes["value"]
    assert isinstance(constant, ir.DenseAttr)
    numbers[random.randrange(len(numbers))] = random.randint(-4, 6)
    width = 4 if constant.type.text.endswith("i32>") else 8
    data = b"".join(number.to_bytes(width, "little", signed=number < 0) for number in numbers)
    changed = old.owner.clone()
    changed.set_attribute("value", ir.DenseAttr(constant.type, data[:width] if len({*numbers}) == 1 else data))
    changed.insert_before(op)
    op.set_operand(position, changed.results[0])
