"""Making and reading handles that hold a row of tensors: datasets, optionals, queues and the like."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

from irtool import ir
from irtool.opdefs.common_rules import slots_of
from irtool.shapes import UNKNOWN, Handle, Shape, Tensor
from irtool.shapes.lattice import compatible
from irtool.verifier.checks import expect
from irtool.verifier.types import element

LIST = "list"
BOOKKEEPING_SLOTS = 2
"""A list starts with its length and its declared element shape, which are not among its items."""

NAME_PAIR = (2,)
"""The shape of a TF1 handle, which is a container and a name. Some resource handles are typed so too."""


def holding(kind: str, shapes: Iterable[Shape], dtypes: Sequence[str] = (), shape: Shape = ()) -> Tensor:
    """A handle with a slot for each of `shapes`.

    With no shapes, nothing is known of it. It must not get an empty list of slots, which a join reads as "holds
    nothing yet" and replaces with the other side's.
    """
    slots = tuple(map(Tensor, shapes, chain(dtypes, repeat(""))))
    return Tensor(shape, handle=Handle((), kind, slots) if slots else None)


def components(handle: Tensor, kind: str, count: int) -> list[Tensor]:
    """What is known of the `count` tensors that a handle of this kind holds."""
    slots = slots_of(handle, kind)
    held = slots if len(slots) == count else handle.subtypes if len(handle.subtypes) == count else (None,) * count
    return [tensor or Tensor() for tensor in held]


def as_subtype(tensor: Tensor) -> Tensor:
    """As much of `tensor` as a type can state."""
    return Tensor(tensor.shape, tensor.dtype, None, Handle(tensor.subtypes) if tensor.subtypes else None)


def trusting(known: Shape, promised: Shape) -> Shape:
    """`known`, completed by a shape that the graph states but no kernel checks. What is known wins a conflict."""
    if known is None or promised is None or not compatible(known, promised):
        return promised if known is None else known
    return tuple(
        new if old is UNKNOWN or isinstance(new, int) else old for old, new in zip(known, promised, strict=True)
    )


def stated_shape(*operands: object, shape: Shape) -> Shape:
    return shape


def each_unchanged(tensors: list[Tensor], *others: object) -> list[Tensor]:
    return tensors


def second(handle: object, tensor: Tensor, *others: object) -> Shape:
    return tensor.shape


def changing_values(tensor: Tensor) -> Tensor:
    """`tensor` after arithmetic, which reaches the items of a list or an optional and keeps only their shapes."""
    handle = tensor.handle
    if handle is None or tensor.dtype != "variant":
        return Tensor(tensor.shape, tensor.dtype)
    kept = BOOKKEEPING_SLOTS if handle.kind == LIST else 0
    slots = (*handle.slots[:kept], *[slot and changing_values(slot) for slot in handle.slots[kept:]])
    return Tensor(tensor.shape, tensor.dtype, None, handle._replace(slots=slots))


def expect_one_subtype(op: ir.Operation, kind: str) -> None:
    handle = element(op.results[0].type)
    has_one = isinstance(handle, ir.HandleType) and len(handle.subtypes) == 1
    expect(op, has_one, f"must have exactly one subtype in the result {kind} type")


def is_resource(value: ir.Value) -> bool:
    handle = element(value.type)
    return isinstance(handle, ir.HandleType) and handle.kind == "resource"


def users_like(op: ir.Operation) -> list[ir.Operation]:
    """The users of the op's first operand, if all have the op's name and it is the first of them.

    Any later user gets none, so that a pattern rewrites the whole group once.
    """
    users = op.operands[0].users
    return [*users] if users[0] is op and all(user.name == op.name for user in users) else []
