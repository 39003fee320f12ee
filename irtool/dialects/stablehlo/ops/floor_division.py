"""Recognising `a // b` and `a % b` in the ops that JAX spells them with.

StableHLO's division rounds toward zero, so JAX corrects its outcome:

    a // b = select(sign(a) != sign(b) and remainder(a, b) != 0, divide(a, b) - 1, divide(a, b))
    a % b = select((remainder(a, b) < 0) != (b < 0) and remainder(a, b) != 0, remainder(a, b) + b, remainder(a, b))

Evaluated op by op, these give expressions too tangled to simplify, and the `select` stands in a function of its own.
So each rule says which step of these formulas its result is, and `select` then gives the simple expression.

A step is kept in `Tensor.handle`, with its name as the kind and its numbers as the slots. The solver carries that field
into calls and out of them, and replaces the symbols in it, which is all that a step needs.
"""

from typing import Any, cast

from irtool.shapes import INTEGER_DTYPES, Dim, Handle, Tensor

Step = tuple[Any, ...]
"""The name of a step, such as "inexact", and then the numbers that it is about. Empty for a value that is no step."""


def _number(tensor: Tensor | None) -> Dim | None:
    if tensor is None or tensor.shape != () or not tensor.value or tensor.dtype not in INTEGER_DTYPES:
        return None
    return tensor.scalar()


def _step_of(tensor: Tensor) -> Step:
    if tensor.handle is None:
        return ()
    numbers = [_number(slot) for slot in tensor.handle.slots]
    return () if None in numbers else (tensor.handle.kind, *numbers)


def step_of_result(operation: str, *operands: Tensor) -> Handle | None:
    """The step that the result is, if any. `operation` is the op's name, or the direction of a comparison."""
    step = _next_step(operation, operands[0], operands[-1])
    if step is None:
        return None
    name, numbers = step
    return Handle(kind=name, slots=tuple(Tensor((), "i64", (number,)) for number in numbers))


def _next_step(operation: str, lhs: Tensor, rhs: Tensor) -> tuple[str, tuple[Dim, ...]] | None:
    x, y = _number(lhs), _number(rhs)
    match operation, _step_of(lhs), _step_of(rhs):
        case "subtract", ("divide", a, b), _ if y == 1:
            return "quotient less one", (a, b)
        case "add", ("remainder", a, b), _ if y == b:
            return "remainder plus divisor", (a, b)
        case "NE", ("remainder", a, b), _ if y == 0:
            return "inexact", (a, b)
        case "LT", ("remainder", a, b), _ if y == 0:
            return "negative remainder", (a, b)
        case "NE", ("sign", a), ("sign", b):
            return "signs differ", (a, b)
        case "NE", ("negative remainder", a, b), ("negative", c) if b == c:
            return "signs differ", (a, b)
        case "NE", ("signs differ" | "inexact" as step, a, b), _ if rhs.value == (False,):
            return step, (a, b)  # JAX casts a boolean to a boolean by comparing it with false.
        case "and", ("signs differ", a, b), ("inexact", c, d) if (a, b) == (c, d):
            return "rounded up", (a, b)
    if x is None or y is None:
        return None
    if operation in ("divide", "remainder"):
        return operation, (x, y)
    if operation == "sign":
        return operation, (x,)
    return ("negative", (x,)) if operation == "LT" and y == 0 else None


def floor_quotient_or_modulo(condition: Tensor, on_true: Tensor, on_false: Tensor) -> Dim | None:
    """`a // b` or `a % b`, if a `select` of these operands is the last step of its formula."""
    match _step_of(condition):
        case "rounded up", a, b if b != 0:
            arms = _step_of(on_true), _step_of(on_false)
            if arms == (("quotient less one", a, b), ("divide", a, b)):
                return cast(Dim, a // b)
            if arms == (("remainder plus divisor", a, b), ("remainder", a, b)):
                return cast(Dim, a % b)
    return None
