"""The regions of reductions, scatters and sorts: what they take and give, and running them on whole arrays."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import (
    Types,
    dtype,
    expect_fit,
    expect_one_element,
    is_promotable,
    shapes_fit,
)
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.values import Array, Code
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD, BITWISE_AND, BITWISE_OR, BITWISE_XOR, MAXIMUM, MINIMUM, MULTIPLY
from irtool.values.reducing import Reducer
from irtool.verifier.checks import Check, single_block, types_of
from irtool.verifier.types import element

PREDICATE = ir.TensorType((), ir.I1)


def signature(op: ir.Operation, index: int) -> tuple[Types, Types]:
    """What a region takes and gives."""
    block, last = single_block(op, index, "mhlo.return" if op.name.startswith("mhlo.") else "stablehlo.return")
    return types_of(block.arguments), types_of(last.operands)


def scalar_types(values: Sequence[ir.Value]) -> list[ir.Type]:
    return [ir.TensorType((), element(value.type)) for value in values]


def expect_reducer(label: str, op: ir.Operation, index: int, inputs: Sequence[ir.Value], initial: Types = ()) -> None:
    """It takes two values for each input and gives one. Their element type, which may be wider, is the result's.

    They are scalars, unless there are `initial` values of another shape.
    """
    initial = initial or scalar_types(inputs)
    taken, given = signature(op, index)
    if len(given) != len(inputs):
        raise violation(label, f"The reducer must give {len(inputs)} values, but gives {len(given)}")
    expect_fit(label, "What the reducer takes and twice what it gives", taken, [*given, *given])
    for place, (value, accumulator) in enumerate(zip(inputs, given, strict=True)):
        if not isinstance(accumulator, ir.TensorType) or not shapes_fit(accumulator, initial[place]):
            raise violation(label, f"The reducer must give the shape of {initial[place]}, but gives {accumulator}")
        if not is_promotable(dtype(value), accumulator.element.text):
            raise violation(label, f"Elements of {dtype(value)} cannot be accumulated in {accumulator.element}")
        for result in op.results[place : place + 1]:
            expect_one_element(label, "A result and what the reducer gives", dtype(result), accumulator.element.text)


def reducer_of_results(label: str) -> Check:
    """The operands are the inputs, then as many initial values or updates. A scatter's indices stand between."""

    def check(op: ir.Operation) -> None:
        count = len(op.results)
        inputs, others = op.operands[:count], op.operands[-count:]
        initial = () if op.name == "stablehlo.scatter" else types_of(others)
        for values in (inputs, others):
            expect_reducer(label, op, 0, values, initial)

    return check


def expect_comparator(label: str, op: ir.Operation, inputs: Sequence[ir.Value]) -> None:
    taken, given = signature(op, 0)
    pairs = [scalar for scalar in scalar_types(inputs) for _side in ("lhs", "rhs")]
    expect_fit(label, "What the comparator takes and two elements of each input", taken, pairs)
    expect_fit(label, "What the comparator gives and a predicate", given, [PREDICATE])


_ASSOCIATIVE = {
    "add": ADD,
    "and": BITWISE_AND,
    "maximum": MAXIMUM,
    "minimum": MINIMUM,
    "multiply": MULTIPLY,
    "or": BITWISE_OR,
    "xor": BITWISE_XOR,
}


def converted(arrays: Sequence[Array], dtypes: Sequence[str]) -> list[Array]:
    """Arrays in the types that a region takes. Those of narrow types arrive widened."""
    return [*map(DENSE.convert, arrays, dtypes)]


def reducer_of(code: Code) -> Reducer:
    """A primitive, if all that the code does is to combine its two arguments with it."""
    first, last = code.block.first, code.block.last
    if first is None or last is None or first.next is not last or len(code.block.arguments) != 2:
        return code
    is_plain = {*first.operands} == {*code.block.arguments} and [*last.operands] == [*first.results]
    dialect, _, name = first.name.partition(".")
    return _ASSOCIATIVE.get(name, code) if is_plain and dialect in ("stablehlo", "mhlo") else code
