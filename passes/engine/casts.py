"""Casts that give a value another shape in its type, for the users that need it."""

from collections.abc import Iterable, Iterator

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.dialect import CastMaker
from irtool.opdefs.registry import dialect_of, find_dialect
from irtool.structure.queries import function_around, has_trait

_NEUTRAL_DIALECT = "tensor"
"""It can cast any tensor, and its ops stand among those of any other dialect. So it is asked last."""


def accepts_refined_operand(user: ir.Operation) -> bool:
    """Whether `user` stays valid when an operand's type gets sharper."""
    return has_trait(user, Trait.ACCEPTS_REFINED_OPERANDS)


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


_NOT_TRUNCATING = ir.DictAttr.of({"Truncate": ir.BoolAttr(False)})


def cast_name(type: ir.Type) -> str | None:
    """The op that can change the shape of a value of this type, if there is one."""
    if not isinstance(type, ir.TensorType):
        return None
    element = type.element.text
    if element == "index":
        return "tensor.cast"
    return "tf.Cast" if element.startswith("!tf_type.") or not element.startswith(("!", "vector", "tuple")) else None


def make_cast(value: ir.Value, type: ir.Type, near: ir.Operation) -> ir.Operation:
    """A cast of `value` in no block yet, with the location of `near`."""
    name = cast_name(type) or "tensor.cast"
    attributes = _NOT_TRUNCATING if name == "tf.Cast" else ir.NO_ATTRIBUTES
    return ir.Operation(name, [value], [type], attributes, position=near.position, location=near.location)


def cast_for_users(value: ir.Value, type: ir.Type, users: Iterable[ir.Operation]) -> ir.Operation:
    """Make `users` use one cast of `value` to `type`, placed directly after its definition."""
    users = list(users)
    owner = value.owner
    anchor = owner if isinstance(owner, ir.Operation) else owner.first or users[0]
    cast = make_cast(value, type, anchor)
    if anchor is owner:
        cast.insert_after(anchor)
    else:
        cast.insert_before(anchor)
    value.replace_uses(cast.results[0], users)
    return cast
