"""One op's results from its operands: the rule gives the shapes, then small values follow."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Integral
from typing import Any

from irtool.ir.arguments import MAX_SIZE
from irtool.opdefs.binding import MalformedOpError, Node, bind
from irtool.opdefs.parts import extremes, partial_values, values
from irtool.shapes import (
    INTEGER_DTYPES,
    UNKNOWN,
    Dim,
    Element,
    Expr,
    Shape,
    ShapeError,
    Tensor,
    at_most,
    plain,
    require,
    tracked_count,
)
from irtool.shapes.polynomial import bounds
from irtool.shapes.shape import MAX_RANK
from irtool.shapes.wrapping import as_tensor_size, without_needless_wrapping
from irtool.values.outcomes import NoValues, OpFails


def apply_rule(function: Callable[..., Any], node: Node) -> list[Tensor]:
    """One tensor per result, without values. Raises `ShapeError`."""
    operands = without_needless_wrapping(node.operands)
    outcome = bind(node.op, function)(node if operands is node.operands else node._replace(operands=operands))
    if not isinstance(outcome, list):
        outcome = [outcome] * len(node.result_dtypes)
    elif len(outcome) != len(node.result_dtypes):
        raise MalformedOpError(f"Expected {len(outcome)} results, but the op has {len(node.result_dtypes)}")
    return [
        Tensor(checked_shape(result.shape, node.operands), dtype, None, result.handle)
        if isinstance(result, Tensor)
        else Tensor(checked_shape(result, node.operands), dtype)
        for result, dtype in zip(outcome, node.result_dtypes, strict=True)
    ]


def evaluate(node: Node, results: list[Tensor]) -> list[Tensor]:
    """`results` with whatever can be computed of their values."""
    counts = [tracked_count(result.shape, result.dtype) for result in results]
    function = small_values_of(node.op) if any(count is not None for count in counts) else None
    if function is None:
        return results
    try:
        outcome = bind(node.op, function)(node, results, _small_form())
    except (ShapeError, NoValues, OpFails):
        return results
    outcomes = outcome if isinstance(outcome, list) else [outcome] * len(results)
    known: list[Any] = [each.value if isinstance(each, Tensor) else each for each in outcomes]
    return [
        result._replace(value=tuple(value)) if _is_informative(value, count, result.dtype) else result
        for result, value, count in zip(results, known, counts, strict=True)
    ]


def small_values_of(op: str) -> Callable[..., Any] | None:
    """The function that computes the elements of the op's small results without NumPy, if there is one."""
    if function := partial_values.find(op):
        return function
    function = values.find(op)
    return function if function and "xp" in bind(op, function).keywords else None


@cache
def _small_form() -> object:
    from irtool.values.small import SMALL  # Only a file that computes with shapes needs it.

    return SMALL


def summarize(node: Node, results: list[Tensor]) -> list[Tensor]:
    """`results`, which have been evaluated, with the range of the elements where there is no value."""
    function = extremes.find(node.op) if len(results) == 1 and results[0].value is None else None
    try:
        ends = bind(node.op, function)(node, results) if function else None
    except ShapeError:
        return results
    if ends is None or UNKNOWN in ends:
        return results
    (result,), (least, greatest) = results, ends[:2]
    count = tracked_count(result.shape, result.dtype) if least == greatest else None
    return [result._replace(element_range=ends) if count is None else result._replace(value=(least,) * count)]


def _is_informative(value: tuple[Element, ...] | None, count: int | None, dtype: str) -> bool:
    if value is None or len(value) != count:
        return False
    if dtype not in INTEGER_DTYPES and dtype != "i1" and any(isinstance(element, Expr) for element in value):
        return False
    return not value or value.count(UNKNOWN) < len(value)


def checked_shape(shape: Shape, operands: Sequence[Tensor] = ()) -> Shape:
    """What a rule gave, once it is known to be a shape that a tensor can have."""
    if shape is None:
        return None
    if not isinstance(shape, tuple):
        raise MalformedOpError(f"The rule gave {shape!r}, which is not a shape")
    if len(shape) > MAX_RANK:
        raise ShapeError(f"Rank must be at most {MAX_RANK}, but is {len(shape)}")
    for size in shape:
        if size is not UNKNOWN and not (type(size) is int and 0 <= size <= MAX_SIZE):
            return tuple([_checked_size(size, operands) for size in shape])
    return shape


def _checked_size(size: Dim, operands: Sequence[Tensor]) -> Dim:
    if isinstance(size, Expr):
        size = as_tensor_size(plain(size))
        # The size of an operand was checked by the op that made it.
        if bounds(size)[0] < 0 and not any(size in (operand.shape or ()) for operand in operands):
            require(at_most(0, size), "Dimension size {} is negative", size)
    if isinstance(size, Integral):  # NumPy's integers too.
        size = int(size)
    if isinstance(size, int):
        if not 0 <= size <= MAX_SIZE:
            raise ShapeError(f"Dimension size {size} is {'negative' if size < 0 else 'too large'}")
        return size
    return size if isinstance(size, Expr) else UNKNOWN
