"""Casts that give a value another shape in its type, for the users that need it."""

from collections.abc import Iterable, Iterator

from irtool import ir
from irtool.opdefs.dialect import CastMaker
from irtool.opdefs.registry import dialect_of, find_dialect
from irtool.structure.queries import function_around

_NEUTRAL_DIALECT = "tensor"
"""This dialect can cast any tensor, and its ops appear among those of any other, so it is asked last."""


class Casts:
    """Makes each cast in the dialect of the code around it.

    That is the first dialect with a cast among those of the user, the value's definition, the function and the module.
    `default_dialect` serves a module that shows none. `made` holds every cast that was made.
    """

    def __init__(self, default_dialect: str = _NEUTRAL_DIALECT) -> None:
        self.made: set[ir.Operation] = set()
        self._default_dialect = default_dialect
        self._makers_inside: dict[ir.Operation, CastMaker | None] = {}

    def before(self, user: ir.Operation, value: ir.Value, type: ir.Type) -> ir.Value:
        """A cast of `value`, placed directly before `user`, which does not use it yet."""
        cast = self._make(value, type, user, near=user)
        cast.insert_before(user)
        return cast.results[0]

    def for_operand(self, user: ir.Operation, position: int, type: ir.Type) -> None:
        """Give one operand of `user` this type, if it has another."""
        value = user.operands[position]
        if value.type is not type:
            user.set_operand(position, self.before(user, value, type))

    def for_users(self, value: ir.Value, type: ir.Type, users: Iterable[ir.Operation]) -> None:
        """Make `users` share one cast of `value`, placed directly after its definition."""
        users = list(users)
        owner = value.owner
        if isinstance(owner, ir.Operation):
            cast = self._make(value, type, users[0], near=owner)
            cast.insert_after(owner)
        else:
            first = owner.first or users[0]
            cast = self._make(value, type, users[0], near=first)
            cast.insert_before(first)
        value.replace_uses(cast.results[0], users)

    def _make(self, value: ir.Value, type: ir.Type, user: ir.Operation, near: ir.Operation) -> ir.Operation:
        maker = next(filter(None, self._makers(value, user)), None)
        for make in (maker, _maker_of(_NEUTRAL_DIALECT)):
            if make and (cast := make(value, type)):
                cast.position, cast.location = near.position, near.location
                self.made.add(cast)
                return cast
        raise ValueError(f"no dialect casts {value.type} to {type}")

    def _makers(self, value: ir.Value, user: ir.Operation) -> Iterator[CastMaker | None]:
        yield _own_maker(user)
        if isinstance(value.owner, ir.Operation):
            yield _own_maker(value.owner)
        scope = function_around(user)
        while scope:
            if scope not in self._makers_inside:
                self._makers_inside[scope] = next(filter(None, map(_own_maker, scope.walk())), None)
            yield self._makers_inside[scope]
            scope = scope.parent
        yield _maker_of(self._default_dialect)


def _own_maker(op: ir.Operation) -> CastMaker | None:
    dialect = dialect_of(op.name)
    return dialect.cast if dialect and dialect.name != _NEUTRAL_DIALECT else None


def _maker_of(name: str) -> CastMaker | None:
    dialect = find_dialect(name)
    return dialect.cast if dialect else None
