"""The shapes and values of arithmetic, which is elementwise and never broadcasts.

Each op reads integers as signed or as unsigned. A division by zero or a shift past the width has no values.
"""

import operator
from collections.abc import Callable
from typing import Any

from irtool.opdefs.common_rules import merged, unchanged
from irtool.opdefs.parts import exact_dtypes, partial_values, rule, values
from irtool.shapes import UNKNOWN, Element, Shape, Tensor
from irtool.values import Array, Elementwise, Form, NoValues, np, numpy_dtype
from irtool.values import elementwise as primitives
from irtool.values.dense import DENSE
from irtool.values.elementwise import mapping
from irtool.values.indexing import Elements
from irtool.values.numbers import integer_width

Reading = Callable[[Array, str, Form], Array]
"""Gives the numbers that the bits of an operand of some dtype stand for."""


@rule("arith.constant")
def constant(*, value: object) -> Shape:
    return value.shape if isinstance(value, Tensor) else () if isinstance(value, int) else None


@partial_values("arith.constant")
def elements(*, value: Tensor | int | float) -> Elements | None:
    return value.value if isinstance(value, Tensor) else (value,)


@rule("arith.select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor) -> Shape:
    return merged(then, otherwise)


values("arith.select")(mapping(primitives.SELECT))


def _signed(x: Array, dtype: str, xp: Form) -> Array:
    return xp.map(primitives.NEGATE, xp.convert(x, "i8")) if dtype == "i1" else x


def _unsigned(x: Array, dtype: str, xp: Form) -> Array:
    return xp.convert(x, f"ui{max(integer_width(dtype), 8)}")


def _truncated(x: Array, dtype: str, xp: Form) -> Array:
    """Integers as a dtype holds them. A boolean is the last bit."""
    if dtype == "i1":
        x = xp.map(primitives.BITWISE_AND, xp.convert(x, "i8"), xp.constant([1], (), "i8"))
    return xp.convert(x, dtype)


def _defined_for(is_defined: Callable[[Array], Array], function: Elementwise) -> Elementwise:
    """`is_defined` judges the second operand."""

    def on_arrays(x: Array, y: Array) -> Array:
        if not is_defined(y).all():
            raise NoValues("where its result is not defined")
        return function.on_arrays(x, y)

    return function._replace(on_arrays=on_arrays)


def _dividing(function: Elementwise) -> Elementwise:
    return _defined_for(lambda y: y != 0, function)


def _ceiling_quotient(a: Element, b: Element) -> Element:
    return -(-a // b) if isinstance(a, int) and isinstance(b, int) and b else UNKNOWN


_CEILING_DIVIDE = Elementwise(_ceiling_quotient, lambda x, y: x // y + (x % y != 0))

_ON_BITS_OR_FLOATS = {
    "arith.addf": primitives.ADD,
    "arith.andi": primitives.BITWISE_AND,
    "arith.divf": primitives.DIVIDE,
    "arith.maximumf": primitives.MAXIMUM,
    "arith.minimumf": primitives.MINIMUM,
    "arith.mulf": primitives.MULTIPLY,
    "arith.negf": primitives.NEGATE,
    "arith.ori": primitives.BITWISE_OR,
    "arith.subf": primitives.SUBTRACT,
    "arith.xori": primitives.BITWISE_XOR,
}
_ON_INTEGERS: dict[str, Elementwise] = {
    "arith.addi": primitives.ADD,
    "arith.ceildivsi arith.ceildivui": _dividing(_CEILING_DIVIDE),
    "arith.divsi arith.divui": _dividing(primitives.DIVIDE),
    "arith.floordivsi": _dividing(primitives.FLOOR_DIVIDE),
    "arith.maxsi arith.maxui": primitives.MAXIMUM,
    "arith.minsi arith.minui": primitives.MINIMUM,
    "arith.muli": primitives.MULTIPLY,
    "arith.remsi arith.remui": _dividing(primitives.REMAINDER),
    "arith.subi": primitives.SUBTRACT,
}


def _on_integers(function: Elementwise, read: Reading) -> Callable[..., Array]:
    def computed(x: Array, y: Array, *, result_dtypes: list[str], xp: Form) -> Array:
        (dtype,) = result_dtypes
        return _truncated(xp.map(function, read(x, dtype, xp), read(y, dtype, xp)), dtype, xp)

    return computed


def _shifting(read: Reading, *, is_left: bool) -> Callable[..., Array]:
    def shifted(x: Array, count: Array, *, result_dtypes: list[str], xp: Form) -> Array:
        (dtype,) = result_dtypes
        shift = _defined_for(lambda y: (y >= 0) & (y < integer_width(dtype)), primitives.shift(dtype, is_left=is_left))
        return _on_integers(shift, read)(x, count, result_dtypes=result_dtypes, xp=xp)

    return shifted


rule(*[op for op in _ON_BITS_OR_FLOATS if op != "arith.negf"], *_ON_INTEGERS)(merged)
for _op, _function in _ON_BITS_OR_FLOATS.items():
    values(_op)(mapping(_function))
for _ops, _function in _ON_INTEGERS.items():
    for _op in _ops.split():
        values(_op)(_on_integers(_function, _unsigned if _op.endswith("ui") else _signed))

rule("arith.maxnumf arith.minnumf arith.remf arith.shli arith.shrsi arith.shrui")(merged)
values("arith.maxnumf")(lambda x, y: np.fmax(x, y))
values("arith.minnumf")(lambda x, y: np.fmin(x, y))
values("arith.remf")(lambda x, y: np.fmod(x, y))
values("arith.shli")(_shifting(_signed, is_left=True))
values("arith.shrsi")(_shifting(_signed, is_left=False))
values("arith.shrui")(_shifting(_unsigned, is_left=False))

rule("arith.addui_extended arith.mulsi_extended arith.mului_extended")(merged)


@values("arith.addui_extended")
def sum_and_carry(x: Array, y: Array, *, result_dtypes: list[str]) -> list[Array]:
    dtype = result_dtypes[0]
    total = _truncated(np.asarray(_unsigned(x, dtype, DENSE) + _unsigned(y, dtype, DENSE)), dtype, DENSE)
    return [total, _unsigned(total, dtype, DENSE) < _unsigned(x, dtype, DENSE)]


def _product_in_halves(read: Reading) -> Callable[..., list[Array]]:
    def halves(x: Array, y: Array, *, result_dtypes: list[str]) -> list[Array]:
        dtype = result_dtypes[0]
        width = integer_width(dtype)
        # Python's integers, since NumPy has none of 128 bits.
        product = read(x, dtype, DENSE).astype(object) * read(y, dtype, DENSE).astype(object)
        return [np.asarray(half % 2**width, np.uint64) for half in (product, product >> width)]

    return halves


values("arith.mulsi_extended")(_product_in_halves(_signed))
values("arith.mului_extended")(_product_in_halves(_unsigned))

rule("arith.cmpf arith.cmpi")(merged)

# By the number of the predicate. Those of `cmpi` end with the four orders again, for unsigned integers.
_INTEGER_TESTS = (
    primitives.EQUAL,
    primitives.NOT_EQUAL,
    *[primitives.LESS, primitives.LESS_EQUAL, primitives.GREATER, primitives.GREATER_EQUAL] * 2,
)
_FIRST_UNSIGNED_TEST = 6
# Whether a predicate of `cmpf` holds for operands that are less, equal or greater. Past 7 they hold for NaN too.
_FLOAT_TESTS = ("", "=", ">", "=>", "<", "<=", "<>", "<=>", "=", ">", "=>", "<", "<=", "<>", "", "<=>")
_ORDERS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


@values("arith.cmpi")
def compared_integers(x: Array, y: Array, *, predicate: int, operand_dtypes: list[str], xp: Form) -> Array:
    read = _signed if predicate < _FIRST_UNSIGNED_TEST else _unsigned
    return xp.map(_INTEGER_TESTS[predicate], read(x, operand_dtypes[0], xp), read(y, operand_dtypes[0], xp))


@values("arith.cmpf")
def compared_floats(x: Array, y: Array, *, predicate: int, xp: Form) -> Array:
    def holds(a: Any, b: Any) -> Any:
        outcome = ((a != a) | (b != b)) & (predicate > 7)
        for order in _FLOAT_TESTS[predicate]:
            outcome |= _ORDERS[order](a, b)
        return outcome

    def on_scalars(a: Element, b: Element) -> Element:
        return holds(a, b) if isinstance(a, float) and isinstance(b, float) else UNKNOWN

    return xp.map(Elementwise(on_scalars, holds, is_test=True), x, y)


def _converting(read: Reading) -> Callable[..., Array]:
    return lambda x, *, operand_dtypes, result_dtypes, xp: _truncated(
        read(x, operand_dtypes[0], xp), result_dtypes[0], xp
    )


rule("""
    arith.bitcast arith.extf arith.extsi arith.extui arith.fptosi arith.fptoui arith.index_cast arith.index_castui
    arith.negf arith.sitofp arith.truncf arith.trunci arith.uitofp
""")(unchanged)
values("arith.extf arith.extsi arith.fptosi arith.index_cast arith.sitofp arith.trunci")(_converting(_signed))
values("arith.extui arith.index_castui arith.uitofp")(_converting(_unsigned))
values("arith.fptoui")(lambda x, *, result_dtypes: _unsigned(x, result_dtypes[0], DENSE))
values("arith.truncf")(lambda x: x)
values("arith.bitcast")(exact_dtypes(lambda x, *, result_dtypes: x.view(numpy_dtype(result_dtypes[0]))))
