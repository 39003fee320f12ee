"""Recognising `a // b` and `a % b` in the ops that JAX spells them with.

StableHLO's division rounds toward zero, so JAX corrects its outcome:

    a // b = select(sign(a) != sign(b) and remainder(a, b) != 0, divide(a, b) - 1, divide(a, b))
    a % b = select((remainder(a, b) < 0) != (b < 0) and remainder(a, b) != 0, remainder(a, b) + b, remainder(a, b))

Evaluated op by op, these give expressions too tangled to simplify, and the `select` stands in a function of its own.
So a scalar that is a step of either carries a note, in its handle, which says what step it is and of which numbers.
"""

from typing import Any, cast

from irtool.shapes import INTEGER_DTYPES, Dim, Handle, Tensor

Note = tuple[Any, ...]
"""The name of a step, then its numbers."""


def _number(tensor: Tensor | None) -> Dim | None:
    if tensor is None or tensor.shape != () or not tensor.value or tensor.dtype not in INTEGER_DTYPES:
        return None
    return tensor.scalar()


def _note(tensor: Tensor) -> Note:
    if tensor.handle is None:
        return ()
    numbers = [_number(slot) for slot in tensor.handle.slots]
    return () if None in numbers else (tensor.handle.kind, *numbers)


def noted(operation: str, *operands: Tensor) -> Handle | None:
    """The note for the result of an op, or of a comparison in this direction."""
    step = _step(operation, operands[0], operands[-1])
    if step is None:
        return None
    name, numbers = step
    return Handle(kind=name, slots=tuple(Tensor((), "i64", (number,)) for number in numbers))


def _step(operation: str, lhs: Tensor, rhs: Tensor) -> tuple[str, tuple[Dim, ...]] | None:
    x, y = _number(lhs), _number(rhs)
    match operation, _note(lhs), _note(rhs):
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
            return step, (a, b)  # JAX may cast a boolean to itself so.
        case "and", ("signs differ", a, b), ("inexact", c, d) if (a, b) == (c, d):
            return "rounded up", (a, b)
    if x is None or y is None:
        return None
    if operation in ("divide", "remainder"):
        return operation, (x, y)
    if operation == "sign":
        return operation, (x,)
    return ("negative", (x,)) if operation == "LT" and y == 0 else None


def floored(condition: Tensor, on_true: Tensor, on_false: Tensor) -> Dim | None:
    """The value of a `select` that ends one of the two."""
    match _note(condition):
        case "rounded up", a, b if b != 0:
            arms = _note(on_true), _note(on_false)
            if arms == (("quotient less one", a, b), ("divide", a, b)):
                return cast(Dim, a // b)
            if arms == (("remainder plus divisor", a, b), ("remainder", a, b)):
                return cast(Dim, a % b)
    return None
