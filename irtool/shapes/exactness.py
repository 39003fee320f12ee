"""Bounds on the inputs' sizes within which narrow arithmetic is exact: no `int32` wraps around, and no float rounds.

A report may assume such bounds, since it prints them. Outside an `AssumedBounds` context none is ever assumed, which
is how types and rewrites stay free of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, Generic, NamedTuple, TypeVar

from irtool.shapes.conditions import Claim, Condition, at_most
from irtool.shapes.dims import maximum, plain
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import Dim, Expr, Symbol

Source = TypeVar("Source")


class Limit(NamedTuple):
    """The condition `abs(value) <= greatest`."""

    value: Dim
    greatest: int

    @property
    def always_holds(self) -> bool:
        return magnitude(self.value) <= self.greatest

    def claims(self) -> list[Claim]:
        value = plain(self.value)
        sides = [side for side in (value, -value) if magnitude(maximum(side, 0)) > self.greatest]
        return [at_most(side, self.greatest) for side in sides]


class AssumedBounds(Generic[Source]):
    """A context in which bounds may be assumed. `conditions` has each with the `source` that was current by then.

    Only an input's size is ever bounded, because a user can check no other.
    """

    def __init__(self, is_input: Callable[[Symbol], object]) -> None:
        self.is_input = is_input
        self.source: Source | None = None
        self.conditions: dict[Condition, Source | None] = {}

    def __enter__(self) -> None:
        self._token = _assumed.set(self)

    def __exit__(self, *exception: object) -> None:
        _assumed.reset(self._token)


_assumed: ContextVar[AssumedBounds[Any] | None] = ContextVar("assumed", default=None)


def try_to_assume(limits: Iterable[Limit]) -> bool:
    """Whether the caller may go on as if these hold. If it may, those that can fail have been recorded."""
    open_limits = [limit for limit in limits if not limit.always_holds]
    if not open_limits:
        return True
    assumed = _assumed.get()
    if assumed is None:
        return False
    if not all(isinstance(value, Expr) and all(map(assumed.is_input, value.symbols)) for value, _ in open_limits):
        return False
    claims = [claim for limit in open_limits for claim in limit.claims()]
    if any(claim is None or claim is False for claim in claims):
        return False
    for claim in claims:
        if isinstance(claim, Condition):
            assumed.conditions.setdefault(claim, assumed.source)
    return True
