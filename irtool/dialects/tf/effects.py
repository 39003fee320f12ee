"""What TensorFlow's ops do besides giving results."""

from irtool.opdefs.definition import Effects
from irtool.opdefs.interfaces import Branch, Call, Interface, Loop, VariableAccess
from irtool.opdefs.signature import Signature

# The beginnings of the names of stateful ops that give no variable another shape.
_KEEPING_SHAPES = (
    *("tf.AssignAddVariableOp", "tf.AssignSubVariableOp", "tf.Resource", "tf.VarIsInitializedOp"),
    *("tf.Assert", "tf.PrintV2", "tf.Random", "tf.TruncatedNormal"),
)


def effects_of(op: str, signature: Signature | None, interface: Interface | None) -> Effects:
    if isinstance(interface, Branch | Call | Loop) or op == "tf.Yield":
        return Effects.NONE
    if isinstance(interface, VariableAccess):
        return Effects.ANY if interface.role == "assign" else Effects.READS
    if signature is None or op.startswith("tf.PyFunc") or any("func" in kind for kind in signature.attributes.values()):
        return Effects.ANY
    if signature.is_stateful:
        return Effects.WRITES if op.startswith(_KEEPING_SHAPES) else Effects.ANY
    return Effects.WRITES if any(port.is_ref for port in signature.operands) else Effects.NONE
