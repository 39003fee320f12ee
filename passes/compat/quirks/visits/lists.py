"""TensorLists: a new list takes its element type from what is later written to it."""

from collections.abc import Iterator

from irtool import ir

from ...casts import tf_cast
from ...combining import can_be_refined, is_static, same_dtype, shape, subtypes, with_shape, with_subtypes
from ...solver import CompatSolver, Visitor

CONSTRUCTORS = {"tf.EmptyTensorList": 0, "tf.TensorListReserve": 0, "tf.TensorListFromTensor": 1}
"""The ops that make a list, each with the position of the element shape among its operands."""

_MAX_VISITS = 100
"""How many searches may pass through one value. It keeps the time linear where many lists meet."""

_WRITTEN_OPERAND = {
    "tf.TensorListFromTensor": 0,
    "tf.TensorListPushBack": 1,
    "tf.TensorListScatterIntoExistingList": 1,
    "tf.TensorListSetItem": 2,
}
_WRITE_ROWS = frozenset({"tf.TensorListFromTensor", "tf.TensorListScatterIntoExistingList"})
_UPDATES = frozenset({*_WRITTEN_OPERAND, "tf.TensorListPopBack", "tf.TensorListResize"})
_READS = frozenset(
    f"tf.TensorList{name}" for name in ("ConcatV2", "ElementShape", "Gather", "GetItem", "Length", "Stack")
)
_COPIES = frozenset({"tf.Identity", "tf.IdentityN", "tf.StopGradient"})


def constructor(solver: CompatSolver, op: ir.Operation) -> None:
    (handle,) = op.results
    if can_be_refined(handle.type) and (element := _search(solver, op)):
        solver.replace(handle, with_subtypes(with_shape(handle.type, ()), (element,)))
    solver.infer(op)


def _search(solver: CompatSolver, constructor: ir.Operation) -> ir.Type | None:
    """The one static type of all that is written to a list, if every user of the list is understood."""
    element = None
    for user in _users(solver, constructor):
        if user is None:
            return None
        if user.name in _WRITTEN_OPERAND:
            written = _written_type(user)
            if not is_static(written) or written is not (element := element or written):
                solver.watch(user.operands[_WRITTEN_OPERAND[user.name]], constructor)
                return None
        elif user.name == "tf.TensorListElementShape":
            _bypass_element_shape(solver, user, constructor.operands[CONSTRUCTORS[constructor.name]])
    return element


def _written_type(write: ir.Operation) -> ir.Type:
    type = write.operands[_WRITTEN_OPERAND[write.name]].type
    sizes = shape(type)
    return with_shape(type, sizes[1:] if sizes else None) if write.name in _WRITE_ROWS else type


def _users(solver: CompatSolver, constructor: ir.Operation) -> Iterator[ir.Operation | None]:
    """The ops that touch a list or a later version of it, in TensorFlow's order. None means that there may be more."""
    yield constructor
    pending = list(constructor.results)
    seen = set(pending)
    while pending:
        version = pending.pop()
        solver.list_visits[version] += 1
        if solver.list_visits[version] > _MAX_VISITS:
            yield None
        for user, position in reversed(version.uses):
            versions = _next_versions(user, position)
            yield None if versions is None else user
            pending += [later for later in versions or () if later not in seen]
            seen.update(versions or ())


def _next_versions(user: ir.Operation, position: int) -> list[ir.Value] | None:
    if user.name in _READS:
        return []
    if user.name in _UPDATES:
        return user.results[:1] if position == 0 else None
    if user.name in _COPIES:
        return user.results[position : position + 1]
    if user.name == "tf.WhileRegion":
        return [region.blocks[0].arguments[position] for region in user.regions]
    if user.name == "tf.Yield" and user.parent:
        return user.parent.results[position : position + 1]
    return None


def _bypass_element_shape(solver: CompatSolver, op: ir.Operation, element_shape: ir.Value) -> None:
    """TensorListElementShape gives the shape that the list was made with, however sharp the list's type gets."""
    (result,) = op.results
    if not result.users:
        return
    if not same_dtype(result.type, element_shape.type):
        cast = tf_cast(element_shape, result.type, before=op)
        (element_shape,) = cast.results
        solver.agenda.insert(cast, op)
    solver.agenda.wake(result.users)
    result.replace_uses(element_shape)


def pop_back(solver: CompatSolver, op: ir.Operation) -> None:
    held = subtypes(op.operands[0].type)
    if len(held) == 1 and solver.replace(op.results[0], op.operands[0].type):
        solver.replace(op.results[1], held[0])


VISITORS: dict[str, Visitor] = {**dict.fromkeys(CONSTRUCTORS, constructor), "tf.TensorListPopBack": pop_back}
