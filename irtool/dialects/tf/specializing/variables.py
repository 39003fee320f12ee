"""The ops that only read a variable, and what each becomes once its operand is the variable's contents."""

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.rewrite import Rewriter

_ON_TENSORS = {
    "tf.ReadVariableOp": "tf.Identity",
    "tf.ResourceGather": "tf.GatherV2",
    "tf.ResourceGatherNd": "tf.GatherNd",
    "tf.VariableShape": "tf.Shape",
}
_ASKING_IF_SET = ("tf.IsVariableInitialized", "tf.VarIsInitializedOp")


def only_reads(op: ir.Operation, position: int) -> bool:
    """An op that takes no reference reads a TF1 variable like any other tensor."""
    if op.name in _ON_TENSORS or op.name in _ASKING_IF_SET:
        return True
    signature = definition_of(op.name).signature
    takes_values = signature is not None and not any(port.is_ref for port in signature.operands)
    return takes_values and is_ref(op.operands[position].type)


def only_assigns(op: ir.Operation, position: int) -> bool:
    is_assignment = definition_of(op.name).interface == VariableAccess("assign")
    return is_assignment and position == 0 and not any(result.users for result in op.results)


def read_contents(op: ir.Operation, rewriter: Rewriter) -> None:
    """Make an op that `only_reads` take a tensor."""
    rewriter.before(op)
    if op.name in _ASKING_IF_SET:
        rewriter.replace(op, rewriter.constant(True))
    elif op.name == "tf.ResourceGather":
        batch_dims = given(op, "batch_dims")["batch_dims"]
        axis = rewriter.constant(batch_dims.value if isinstance(batch_dims, ir.IntegerAttr) else batch_dims)
        rewriter.replace(op, derived(rewriter, op, _ON_TENSORS[op.name], [*op.operands, axis], batch_dims=batch_dims))
    elif op.name in _ON_TENSORS:
        rewriter.replace(op, derived(rewriter, op, _ON_TENSORS[op.name], op.operands))
