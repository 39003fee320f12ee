"""Ops that move elements, or read shapes and handles."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import (
    derived,
)
from irtool.rewrite import Rewriter, canonicalization, producer


def _users_like(op: ir.Operation) -> list[ir.Operation]:
    """The users of an op's first operand, if all have its name. The first of them answers for all."""
    users = op.operands[0].users
    return [*users] if users[0] is op and all(user.name == op.name for user in users) else []


@canonicalization("ReadVariableOp")
def read_variable_of_cast(first: ir.Operation, rewriter: Rewriter) -> None:
    if cast := producer(first.operands[0], "tf.Cast"):
        for read in _users_like(first):
            rewriter.replace(read, derived(rewriter.before(read), read, read.name, cast.operands))


@canonicalization("TensorListGetItem")
def tensor_list_get_item_to_gather(first: ir.Operation, rewriter: Rewriter) -> None:
    if source := producer(first.operands[0], "tf.TensorListFromTensor"):
        for get in _users_like(first):
            rewriter.replace(
                get, derived(rewriter.before(get), get, "tf.Gather", [source.operands[0], get.operands[1]])
            )
