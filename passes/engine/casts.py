"""Casts that give a refined value its old type back, for the users that need it."""

from collections.abc import Iterable

from irtool import ir

_TOLERANT_OPS = frozenset(
    {
        *("tf_device.cluster", "tf_device.launch", "tf_device.return", "tensor.cast"),
        *(f"tf_executor.{name}" for name in ("Enter", "Exit", "LoopCond", "Merge", "Switch", "_SwitchN")),
        *(f"tf_executor.{name}" for name in ("NextIteration.Sink", "fetch", "graph", "island", "yield")),
    }
)
_NOT_TRUNCATING = ir.DictAttr.of({"Truncate": ir.BoolAttr(False)})


def accepts_refined_operand(user: ir.Operation) -> bool:
    """Whether `user` stays valid when an operand's type gets sharper. Each pass adds the ops that it mends itself."""
    return user.name.startswith("tf.") or user.name in _TOLERANT_OPS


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


def cast_operand(user: ir.Operation, position: int, type: ir.Type) -> None:
    """Give one operand of `user` this type, by a cast placed directly before `user` if it has another."""
    if user.operands[position].type is not type:
        cast = make_cast(user.operands[position], type, user)
        cast.insert_before(user)
        user.set_operand(position, cast.results[0])
