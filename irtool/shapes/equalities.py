"""Equalities between sizes, learned from the ops that require them."""

from collections.abc import Iterable

from irtool.shapes.dims import SizeRebuilder, equal, plain, unequal
from irtool.shapes.errors import ShapeError
from irtool.shapes.lattice import map_expressions
from irtool.shapes.polynomial import UNKNOWN, Dim, Expr, Symbol, exact_quotient, of_atom
from irtool.shapes.requirements import Equality
from irtool.shapes.tensor import Tensor

__all__ = ["Equalities", "Equality"]


class Equalities:
    """Each equality replaces a symbol by older ones, or a whole expression by a number. Learning can be undone."""

    def __init__(self) -> None:
        self.learned: list[Equality] = []
        self._bindings: dict[Symbol | Expr, Dim] = {}
        self._trail: list[tuple[int, Symbol | Expr, Dim | None]] = []
        self._resolved: dict[Tensor, Tensor] = {}

    def learn(self, equalities: Iterable[Equality]) -> None:
        """Raises `ShapeError` if they contradict what is known."""
        for left, right in equalities:
            a, b = plain(self.resolve_dim(left)), plain(self.resolve_dim(right))
            if equal(a, b) is False:
                raise unequal(a, b)
            difference = a - b
            if isinstance(difference, Expr) and (solution := _solve(difference) or _pin(a, b) or _pin(b, a)):
                if solution[1] == 0 and 0 not in (a, b):
                    continue  # `33 * b == 32 * b` is a fault to report, and no reason to call the tensors empty.
                self.learned.append((a, b))
                self._bind(*solution)
                self._resolved = {}

    def bind(self, symbol: Symbol, value: Dim) -> None:
        """Learn an equality that has been solved for `symbol`. Neither side may have a symbol that is bound."""
        self.learned.append((of_atom(symbol), value))
        self._bind(symbol, value)
        self._resolved = {}

    def bound_since(self, count: int) -> list[Symbol]:
        """Whatever resolves differently since the first `count` equalities were learned has one of these symbols."""
        start = len(self._trail)
        while start and self._trail[start - 1][0] > count:
            start -= 1
        return [key.newest for _, key, _ in self._trail[start:]]

    def copy(self) -> "Equalities":
        """What the copy has learned already cannot be undone."""
        other = Equalities()
        other._bindings = dict(self._bindings)
        return other

    def _bind(self, key: Symbol | Expr, value: Dim) -> None:
        self._trail.append((len(self.learned), key, self._bindings.get(key)))
        self._bindings[key] = value

    def undo(self, count: int) -> list[Equality]:
        """Keep the first `count` equalities learned, and return the others."""
        undone = self.learned[count:]
        if undone:
            del self.learned[count:]
            self._resolved = {}
        while self._trail and self._trail[-1][0] > count:
            _, key, before = self._trail.pop()
            if before is None:
                del self._bindings[key]
            else:
                self._bindings[key] = before
        return undone

    def resolve(self, tensor: Tensor) -> Tensor:
        resolved = self._resolved.get(tensor)
        if resolved is None:
            resolved = self._resolved[tensor] = map_expressions(tensor, self.resolve_dim)
        return resolved

    def resolve_dim(self, dim: Dim) -> Dim:
        if not isinstance(dim, Expr):
            return dim
        if dim not in self._bindings and (bound := self._bound_symbols(dim)):
            self._shorten(bound)
            dim = self._substituted(dim)
        return self._bindings.get(dim, dim) if isinstance(dim, Expr) else dim

    def _bound_symbols(self, dim: Dim) -> list[Symbol]:
        return [symbol for symbol in dim.symbols if symbol in self._bindings] if isinstance(dim, Expr) else []

    def _shorten(self, pending: list[Symbol]) -> None:
        """Bind these symbols directly to unbound ones, so that long chains are followed only once."""
        while pending:
            value = self._bindings[pending[-1]]
            inner = self._bound_symbols(value)
            unfinished = [symbol for symbol in inner if self._bound_symbols(self._bindings[symbol])]
            if unfinished:
                pending += unfinished
            elif inner:
                self._bind(pending.pop(), self._substituted(value))
            else:
                pending.pop()

    def _substituted(self, dim: Dim) -> Dim:
        bound = self._bound_symbols(dim)
        rewriter = SizeRebuilder(
            lambda symbol: self._bindings.get(symbol, of_atom(symbol)),
            may_change=lambda call: not call.symbols.isdisjoint(bound),
        )
        try:
            return rewriter(dim)
        except ShapeError:
            return UNKNOWN


def _solve(zero: Expr) -> tuple[Symbol, Dim] | None:
    """The newest symbol in terms of the others, so that sizes are told in terms of the inputs."""
    newest = zero.newest
    coefficient = dict(zero.terms).get((newest,), 0)
    rest = zero - of_atom(newest) * coefficient
    if not coefficient or (isinstance(rest, Expr) and newest in rest.symbols):
        return None
    value = exact_quotient(-rest, coefficient)
    if value is None and isinstance(rest, int):
        raise ShapeError(f"Dimension size must be evenly divisible by {abs(coefficient)} but is {abs(rest)}")
    return None if value is None else (newest, value)


def _pin(dim: Dim, number: Dim) -> tuple[Expr, Dim] | None:
    return (dim, number) if isinstance(dim, Expr) and isinstance(number, int) else None
