"""Sizes that are computed in integers too narrow for them, which wrap around."""

from collections.abc import Sequence

from irtool.shapes.dims import SizeRebuilder, less_equal, plain, product, wrapped
from irtool.shapes.functions import Wrapped
from irtool.shapes.lattice import map_expressions
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import Call, Dim, Expr, Unknown, calls_within, exact_quotient
from irtool.shapes.tensor import Tensor


def wrapping_calls(dim: object) -> list[Call]:
    """The places in `dim` where arithmetic may wrap around. Each has the exact value and the bits as arguments."""
    if not isinstance(dim, Expr) or not dim.may_wrap:
        return []
    return [call for call in calls_within(dim, is_wanted=_may_wrap) if isinstance(call, Wrapped)]


def without_needless_wrapping(operands: Sequence[Tensor]) -> Sequence[Tensor]:
    """The operands of one op, given that each has at most `MAX_ELEMENTS`.

    The `h * w * 512` that flattens a `[b, h, w, 512]` tensor is then exact.
    """
    values = [operand.value for operand in operands if operand.value and Expr in map(type, operand.value)]
    if not values or not any(isinstance(element, Expr) and element.may_wrap for value in values for element in value):
        return operands
    counts = [plain(product(operand.shape)) for operand in operands if operand.shape]

    def wrapped_unless_counted(dim: Dim, bits: int) -> Dim:
        return dim if any(_is_within(plain(dim), count) for count in counts) else wrapped(dim, bits)

    rewriter = SizeRebuilder(wrap=wrapped_unless_counted, may_change=_may_wrap)
    return [map_expressions(operand, rewriter)._replace(shape=operand.shape) for operand in operands]


def as_tensor_size(size: Dim) -> Dim:
    """A tensor's size fits `int32`, so wrapping cancels where the total does not wrap: `n + wrap(64 - n)` is 64."""
    if not isinstance(size, Expr) or not size.may_wrap:
        return size
    total = wrapped(size, 32)
    if isinstance(total, Expr) and isinstance(total.atom, Wrapped):
        # Below 2**32, wrapping around gives a negative number, and no tensor has that size.
        exact = total.atom.arguments[0]
        total = exact if less_equal(0, exact) and magnitude(exact) < 2**32 else total
    return size if isinstance(total, Unknown) or (isinstance(total, Expr) and total.may_wrap) else total


def _may_wrap(call: Call) -> bool:
    return call.may_wrap


def _is_within(dim: Dim, count: Dim) -> bool:
    """Whether `dim` is a product of some of a tensor's sizes, or else no more than that of them all."""
    if not isinstance(count, Expr):
        return False
    return exact_quotient(count, dim) is not None or bool(less_equal(0, dim) and less_equal(dim, count))
