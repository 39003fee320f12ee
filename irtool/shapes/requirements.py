"""How a rule states what its op requires of sizes, and how a solver collects that."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from enum import Flag, auto

from irtool.shapes.conditions import Claim, Condition, Junction, Operator, Relation, broadcastable, divisible, equals
from irtool.shapes.dims import brief, broadcast_size, equal, plain, simpler, unequal
from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import UNKNOWN, Dim

Equality = tuple[Dim, Dim]


class Enforcer(Flag):
    """Who refuses an op that breaks a requirement. All of them do, unless the rule says otherwise."""

    SHAPE_FUNCTION = auto()
    """TensorFlow's verifier and loader, which see only the declared shapes."""
    CPU_KERNEL = auto()
    XLA = auto()
    KERNELS = CPU_KERNEL | XLA


class Requirements:
    """A context that collects what is stated within it: `with Requirements() as stated: ...`.

    No run gets past the op unless the `equalities` and the `conditions` hold. Unless those `for_nonempty_result` hold
    too, it gives an empty result; False among them says that it does. `data_decides` says that the op has a further
    requirement, on something unknown. Some conditions only keep a kernel from reaching a fault, as an empty batch
    does with an index out of range: `reasons` has the fault's message for each. `compares_unknown` says that a size
    had to equal an unknown one. That is a requirement only if the unknown size came from an operand.

    `runners` are those who may run the op, and only what all of them enforce is collected. The default is that of
    the context around this one, or else the CPU kernel. Outside any context, a rule acts as a shape function.
    """

    __slots__ = (
        "_token",
        "compares_unknown",
        "conditions",
        "data_decides",
        "equalities",
        "for_nonempty_result",
        "ranks",
        "reasons",
        "runners",
    )

    def __init__(self, runners: Enforcer | None = None) -> None:
        outer = _collecting.get()
        self.runners: Enforcer = runners or (Enforcer.CPU_KERNEL if outer is None else outer.runners)
        self.equalities: list[Equality] = []
        self.conditions: list[Condition] = []
        self.for_nonempty_result: list[Condition | bool] = []
        self.data_decides = False
        self.compares_unknown = False
        self.reasons: dict[Condition, str] = {}
        self.ranks: list[tuple[object, int]] = []

    def __enter__(self) -> Requirements:
        self._token = _collecting.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _collecting.reset(self._token)

    def __bool__(self) -> bool:
        return bool(self.equalities or self.conditions or self.for_nonempty_result or self.data_decides)

    def necessary(self) -> list[Condition]:
        """The equalities and the conditions, in one list."""
        claims = [*[equals(a, b) for a, b in self.equalities], *self.conditions]
        return [claim for claim in dict.fromkeys(claims) if isinstance(claim, Condition)]

    def ranks_of(self, tensors: Sequence[object]) -> list[int | None]:
        """For each of these unranked tensors, told apart by identity, the rank that was required of it, if any."""
        ranks = {id(tensor): rank for tensor, rank in self.ranks}
        return [ranks.get(id(tensor)) for tensor in tensors]

    def add(self, condition: Claim) -> None:
        """Record a claim, which must not be False."""
        if condition is None or isinstance(condition, bool):
            self.data_decides |= condition is None
        elif isinstance(condition, Junction) and condition.needs_all:
            for part in condition.parts:
                self.add(part)
        elif isinstance(condition, Relation) and condition.operator is Operator.EQUALS:
            self.equalities.append((condition.left, condition.right))
        else:
            self.conditions.append(condition)


_collecting: ContextVar[Requirements | None] = ContextVar("collecting", default=None)


def is_enforced(by: Enforcer) -> bool:
    """Whether the rule's caller wants a requirement that only these enforce."""
    stated = _collecting.get()
    if stated is None:
        return Enforcer.SHAPE_FUNCTION in by
    if stated.runners in by:
        return True
    stated.data_decides |= bool(stated.runners & by)  # It holds in some calls, so the signature is not complete.
    return False


def require(condition: Claim, message: str, *sizes: Dim) -> None:
    """State that the op fails unless `condition` holds. Raises `ShapeError` when it is proved false.

    Any `sizes` take the places of the `{}` in the message.
    """
    if condition is False:
        raise ShapeError(message.format(*map(brief, sizes)) if sizes else message)
    if condition is None:
        data_decides()
    elif isinstance(condition, Condition) and (stated := _collecting.get()) is not None:
        stated.add(condition)


def require_to_avoid(condition: Claim, fault: ShapeError) -> None:
    """State that the op fails with `fault` unless `condition` holds."""
    require(condition, str(fault))
    if isinstance(condition, Condition) and (stated := _collecting.get()) is not None:
        stated.reasons[condition] = str(fault)


def require_to_run(condition: Claim, message: str, *sizes: Dim, by: Enforcer = Enforcer.KERNELS) -> None:
    """`require`, for what only kernels check. The shape of the result stands even if it fails."""
    if condition is not True and is_enforced(by):
        require(condition, message, *sizes)


def empty_unless(condition: Claim) -> None:
    """State that the op runs without `condition`, but gives an empty result that its user can hardly want."""
    if condition is not True and condition is not None and (stated := _collecting.get()) is not None:
        stated.for_nonempty_result.append(condition)


def data_decides() -> None:
    """State that the op may also fail on the values of its operands, as a lookup does on an index out of range."""
    if (stated := _collecting.get()) is not None:
        stated.data_decides = True


def require_rank(unranked: object, rank: int) -> None:
    """State that the op fails unless a tensor whose rank is unknown has this one."""
    if (stated := _collecting.get()) is not None:
        stated.ranks.append((unranked, rank))


def same(a: Dim, b: Dim) -> Dim:
    """The size that both are, for an op that fails unless they are equal."""
    if a is UNKNOWN or b is UNKNOWN:
        if (stated := _collecting.get()) is not None:
            stated.compares_unknown = True
        return b if a is UNKNOWN else a
    if a == b:
        return a
    if equal(a, b) is False:
        raise unequal(a, b)
    if (stated := _collecting.get()) is not None:
        stated.equalities.append((plain(a), plain(b)))
    return simpler(a, b)


def divide_evenly(dividend: Dim, divisor: Dim) -> Dim:
    """The quotient, for an op that fails when there is a remainder."""
    claim = False if divisor == 0 else divisible(dividend, divisor)
    if claim is not True:
        require(claim, "Dimension size must be evenly divisible by {} but is {}", divisor, dividend)
    return dividend // divisor


def broadcast_dims(a: Dim, b: Dim) -> Dim:
    """The size of two broadcast together. Either may be 1 unless it is known not to be."""
    if b == 1 or (a == b and a is not UNKNOWN):
        return a
    if a == 1:
        return b
    size = broadcast_size(a, b)
    if a is UNKNOWN or b is UNKNOWN:
        data_decides()
    elif (stated := _collecting.get()) is not None:
        claim = broadcastable(a, b)
        if isinstance(claim, Condition):
            stated.add(claim)
    return size
