"""What is known about one tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple, cast

from irtool.shapes.dims import less_equal, maximum, minimum
from irtool.shapes.errors import ShapeError
from irtool.shapes.exactness import Limit
from irtool.shapes.polynomial import UNKNOWN, Dim, Expr, Unknown
from irtool.shapes.requirements import require_rank
from irtool.shapes.shape import Dims, Shape, normalize_axis, unknown_dims, with_rank

Element = Dim | float | complex | str
"""Only integer and boolean tensors hold expressions, a boolean's being worth 0 or 1. Any may hold `UNKNOWN`."""

ElementRange = tuple[Element, ...]
"""The least and the greatest element. A third item says that the elements are all those steps between the two."""

INTEGER_DTYPES = frozenset({"i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "index"})

_COUNTING_DTYPES = INTEGER_DTYPES | {"i1"}

# Shape computations are made of short integer vectors and masks;
# other values only ever matter as scalars and short lists.
MAX_INTEGER_ELEMENTS = 1024
MAX_OTHER_ELEMENTS = 16


def tracked_count(shape: Shape, dtype: str) -> int | None:
    """The number of elements, if it is known and small enough for them to be tracked."""
    if shape is None:
        return None
    count = 1
    for size in shape:
        if not isinstance(size, int):
            return 0 if 0 in shape else None
        count *= size
    return count if count <= (MAX_INTEGER_ELEMENTS if dtype in _COUNTING_DTYPES else MAX_OTHER_ELEMENTS) else None


class Ratio(Unknown):
    """A float that was computed from sizes. To code that does not look for one, it is unknown.

    Unless it `is_exact` it has been rounded, and has at most its floor and its ceiling in common with the quotient.
    All of that holds only within its `limits`, beyond which the float has too few digits.
    """

    def __init__(
        self,
        numerator: Dim,
        denominator: int,
        is_exact: bool = True,
        has_floor: bool = True,
        has_ceiling: bool = True,
        limits: Iterable[Limit] = (),
    ) -> None:
        self.numerator = numerator
        self.denominator = denominator
        self.is_exact = is_exact
        self.has_floor = has_floor
        self.has_ceiling = has_ceiling
        self.limits = tuple([limit for limit in dict.fromkeys(limits) if not limit.always_holds])

    def within(self, limits: Iterable[Limit]) -> Element:
        """With further limits. It is a plain float if that says as much."""
        return self._with(self.numerator, [*self.limits, *limits])

    def substituted(self, change: Callable[[Expr], Dim]) -> Element:
        def changed(dim: Dim) -> Dim:
            return change(dim) if isinstance(dim, Expr) else dim

        return self._with(changed(self.numerator), [Limit(changed(value), most) for value, most in self.limits])

    def _with(self, numerator: Dim, limits: list[Limit]) -> Element:
        ratio = Ratio(numerator, self.denominator, self.is_exact, self.has_floor, self.has_ceiling, limits)
        if isinstance(numerator, Unknown) or not all(isinstance(value, Expr) for value, _ in ratio.limits):
            return UNKNOWN
        if isinstance(numerator, int) and self.is_exact and not ratio.limits:
            return numerator / self.denominator
        return ratio

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def _fields(self) -> tuple[object, ...]:
        return self.numerator, self.denominator, self.is_exact, self.has_floor, self.has_ceiling, self.limits


class Handle(NamedTuple):
    """What a resource or variant holds.

    `subtypes` is what an IR type can state. `slots` is anything more that the rules for this `kind` of handle keep
    (a list's length, a dataset's components). The solver joins slots by position where the kinds are equal, and
    drops them otherwise; a slot that is None holds nothing yet, and gives way to the other side.

    A tensor of integers or booleans may have one too, without subtypes, to say how its elements were computed.
    """

    subtypes: tuple[Tensor, ...] = ()
    kind: str = ""
    slots: tuple[Tensor | None, ...] = ()


class Tensor(NamedTuple):
    """`dtype` is spelled as in the IR, without `!tf_type.` and `ref`. `value` is flat, in row-major order.

    Where there is no value, `element_range` may give the least and the greatest element, for when there are any.
    """

    shape: Shape = None
    dtype: str = ""
    value: tuple[Element, ...] | None = None
    handle: Handle | None = None
    element_range: ElementRange | None = None

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def subtypes(self) -> tuple[Tensor, ...]:
        return self.handle.subtypes if self.handle else ()

    def dims(self, rank: int) -> Dims:
        """The sizes, for an op that fails at any other rank."""
        if self.shape is None:
            require_rank(self, rank)
        return with_rank(self.shape, rank)

    def at_least(self, rank: int) -> Shape:
        if self.shape is not None and len(self.shape) < rank:
            raise ShapeError(f"Shape must be at least rank {rank} but is rank {len(self.shape)}")
        return self.shape

    def at_most(self, rank: int) -> Shape:
        if self.shape is not None and len(self.shape) > rank:
            raise ShapeError(f"Shape must be at most rank {rank} but is rank {len(self.shape)}")
        return self.shape

    def dim(self, axis: int) -> Dim:
        return UNKNOWN if self.shape is None else self.shape[normalize_axis(axis, len(self.shape))]

    def elements(self) -> tuple[Element, ...] | None:
        """Each element, known or not, if their number is known and small."""
        if (value := self.value) is not None:
            return value
        count = tracked_count(self.shape, self.dtype or "i64")
        return None if count is None else (UNKNOWN,) * count

    def ints(self) -> Dims | None:
        """`elements` of an integer tensor. They may be negative."""
        elements = self.elements()
        if elements and self.dtype not in INTEGER_DTYPES:
            if any(isinstance(each, float | complex | str) for each in elements):
                raise ShapeError(f"Expected an integer tensor, but got {self.dtype}")
            return cast(Dims, tuple([UNKNOWN if isinstance(each, Ratio) else each for each in elements]))
        return cast(Shape, elements)

    def extremes(self) -> tuple[Dim, Dim]:
        """The least and the greatest element of an integer tensor. They mean nothing if it turns out to be empty."""
        if self.dtype not in INTEGER_DTYPES:
            return UNKNOWN, UNKNOWN
        if not self.value:
            return cast("tuple[Dim, Dim]", (self.element_range or (UNKNOWN, UNKNOWN))[:2])
        elements = cast(Dims, tuple(dict.fromkeys(self.value)))
        if all(isinstance(each, int) for each in elements):
            return minimum(*elements), maximum(*elements)
        return reduce(minimum, elements), reduce(maximum, elements)

    def scalar(self) -> Dim:
        """The one element of an integer tensor. It may be negative."""
        elements = self.ints()
        if elements is not None and len(elements) != 1:
            raise ShapeError(f"Expected one element, but got {len(elements)}")
        return UNKNOWN if elements is None else elements[0]

    def as_shape(self) -> Shape:
        """The shape that this vector spells, where -1 is an unknown size and the scalar -1 an unknown rank."""
        self.at_most(1)
        elements = self.ints()
        if self.shape and isinstance(self.shape[0], int):
            unknown_dims(self.shape[0])  # Refuses a rank past the limit, even when there are too many sizes to track.
        if self.shape is None or elements is None:
            return None
        if not self.shape:
            if isinstance(elements[0], int) and elements[0] != -1:
                raise ShapeError(f"A shape tensor of rank 0 must be -1, but is {elements[0]}")
            return None
        return tuple(map(_spelled_size, elements))


def content(variable: Tensor) -> Tensor:
    """What a resource variable holds. A ref variable is its own content."""
    if variable.dtype != "resource":
        return variable
    return variable.subtypes[0] if variable.subtypes else Tensor()


def _spelled_size(element: Dim) -> Dim:
    if isinstance(element, Expr):
        return element if less_equal(0, element) else UNKNOWN
    if isinstance(element, int) and element < -1:
        raise ShapeError(f"Invalid value in tensor used for shape: {element}")
    return UNKNOWN if element == -1 else element
