"""Arithmetic on constants, and on operands that decide or do not affect the result."""

from irtool import ir
from irtool.dialects.arith.ops.verifiers import element_of
from irtool.ir.numbers import Number, encode
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.inference import evaluate
from irtool.rewrite import constant_of, producer, splat_of
from irtool.rewrite.constants import dense
from irtool.rewrite.evaluation import evaluated, node_of
from irtool.rewrite.inference import known_tensor
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import Tensor

_ALL_ONES = -1
# The second operand that leaves the first as it is, and the one that is itself the result.
_NEUTRAL: dict[str, Number] = {
    **dict.fromkeys(["addi", "subi", "ori", "xori", "shli", "shrsi", "shrui", "maxui"], 0),
    **dict.fromkeys(["muli", "divsi", "divui", "ceildivsi", "ceildivui", "floordivsi"], 1),
    "andi": _ALL_ONES,
    "minui": _ALL_ONES,
    "addf": -0.0,
    "subf": 0.0,
    "mulf": 1.0,
    "divf": 1.0,
}
_ABSORBING = {"muli": 0, "andi": 0, "minui": 0, "ori": _ALL_ONES, "maxui": _ALL_ONES}
_IDEMPOTENT = {"andi", "ori", "maxsi", "maxui", "minsi", "minui", "maximumf", "minimumf", "maxnumf", "minnumf"}
_REFLEXIVE_PREDICATES = {0, 3, 5, 7, 9}  # eq, sle, sge, ule, uge


def filled(number: Number, type: ir.Type) -> ir.Attribute | None:
    """The constant of this type, a number's or a tensor's, whose every element is `number`."""
    element, scalar = element_of(type), scalar_of(element_of(type))
    if scalar is None or isinstance(type, ir.ShapedType) or (isinstance(type, ir.TensorType) and not type.is_static):
        return None
    number = number if scalar.format else scalar.value(int(number.real))
    if isinstance(type, ir.TensorType):
        return dense([number], [size or 0 for size in type.shape or ()], element)
    if scalar.format:
        return ir.FloatAttr(encode([number], element), element)
    return ir.BoolAttr(bool(number)) if scalar.is_bool else ir.IntegerAttr(int(number.real), element)


def _is(value: ir.Value, number: Number | None) -> bool:
    """Whether the value is a constant of just this number. 0.0 and -0.0 count as different."""
    return number is not None and constant_of(value) is not None and constant_of(value) is filled(number, value.type)


@folder("arith.*")
def fold(op: ir.Operation) -> Folded:
    if len(op.results) != 1 or not op.operands:
        return None
    if len(op.operands) == 2 and (simpler := _without_arithmetic(op.name.removeprefix("arith."), op)):
        return simpler
    return _computed(op)


def _without_arithmetic(name: str, op: ir.Operation) -> ir.Value | ir.Attribute | None:
    (a, b), type = op.operands, op.results[0].type
    if _is(b, _NEUTRAL.get(name)) or (a is b and name in _IDEMPOTENT):
        return a
    if _is(b, _ABSORBING.get(name)):
        return b
    if (a is b and name in ("subi", "xori")) or (name in ("remsi", "remui") and _is(b, 1)):
        return filled(0, type)
    if a is b and name == "cmpi" and isinstance(predicate := op.attributes["predicate"], ir.IntegerAttr):
        return filled(predicate.value in _REFLEXIVE_PREDICATES, type)
    return _cancelled(name, a, b)


def _cancelled(name: str, a: ir.Value, b: ir.Value) -> ir.Value | None:
    """`(x - y) + y`, `(x + y) - y` and `(x ^ y) ^ y` are all `x`."""
    inverse = {"addi": "arith.subi", "subi": "arith.addi", "xori": "arith.xori"}.get(name, "")
    for first, second in [(a, b)] if name == "subi" else [(a, b), (b, a)]:
        if inner := producer(first, inverse):
            x, y = inner.operands
            if y is second or (x is second and name != "addi"):
                return x if y is second else y
    return None


@folder("arith.negf")
def negation(op: ir.Operation) -> Folded:
    inner = producer(op.operands[0], op.name)
    return inner.operands[0] if inner else None


@folder("arith.select")
def select(op: ir.Operation) -> Folded:
    condition, then, otherwise = op.operands
    if then is otherwise or splat_of(condition) is not None:
        return then if splat_of(condition) else otherwise
    return condition if condition.type is then.type and _is(then, True) and _is(otherwise, False) else None


@folder("arith.bitcast arith.index_cast arith.trunci")
def conversion(op: ir.Operation) -> Folded:
    undone = {"arith.trunci": ("arith.extsi", "arith.extui"), "arith.bitcast": (op.name,)}.get(op.name, ())
    inner = producer(op.operands[0], *undone)
    source = inner.operands[0] if inner else op.operands[0]
    return source if source.type is op.results[0].type else None


def _computed(op: ir.Operation) -> Folded:
    """Splats of any size are computed as their one element."""
    splats = [splat_of(operand) for operand in op.operands]
    if None in splats:
        are_constants = all(isinstance(constant_of(operand), ir.DenseAttr) for operand in op.operands)
        return evaluated(op, [*map(known_tensor, op.operands)]) if are_constants else None
    type = op.results[0].type
    operands = [
        Tensor((), dtype_of(element_of(operand.type)), (splat,))
        for operand, splat in zip(op.operands, splats, strict=True)
        if splat is not None
    ]
    dtype = dtype_of(element_of(type))
    (result,) = evaluate(node_of(op, operands)._replace(result_dtypes=[dtype]), [Tensor((), dtype)])
    return filled(result.value[0], type) if result.value and isinstance(result.value[0], int | float) else None
