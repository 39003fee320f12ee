"""The TensorFlow ops that run other code, or that make, read and assign variables."""

from irtool import ir
from irtool.opdefs.interfaces import Branch, Call, Embedded, EmbeddedCall, Interface, Loop, VariableAccess


def _open_xla_module(op: ir.Operation) -> Embedded:
    from irtool.dialects.tf.xla_call import open_module  # It imports the readers, which few files need.

    return open_module(op)


_INTERFACES: dict[str, Interface] = {
    "LegacyCall PartitionedCall StatefulPartitionedCall": Call("f"),
    "TPUPartitionedCall": Call("f", own_operands=1),  # Its last operand picks the device.
    "RemoteCall": Call("f", leading_operands=1),  # Its first operand names the device.
    "If StatelessIf": Branch(is_boolean=True, functions=("then_branch", "else_branch")),
    "IfRegion": Branch(is_boolean=True),
    "Case StatelessCase": Branch(is_boolean=False, functions=("branches",)),
    "CaseRegion": Branch(is_boolean=False),
    "While StatelessWhile": Loop(functions=("cond", "body")),
    "WhileRegion": Loop(),
    "XlaCallModule": EmbeddedCall(_open_xla_module),
    "TemporaryVariable VarHandleOp Variable VariableV2": VariableAccess("create"),
    "ReadVariableOp ResourceGather ResourceGatherNd VariableShape": VariableAccess("read"),
    "Assign AssignVariableOp": VariableAccess("assign"),
}

INTERFACES = {f"tf.{name}": interface for names, interface in _INTERFACES.items() for name in names.split()}
