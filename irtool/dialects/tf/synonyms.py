"""Ops that compute exactly what another does. Freezing and Grappler swap them, which a proof looks through."""

from irtool import ir
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.dialect import Synonym

_IDENTITIES = frozenset({"tf.PreventGradient", "tf.ReadVariableOp", "tf.Snapshot", "tf.StopGradient"})


def synonym_of(op: ir.Operation) -> Synonym | None:
    if op.name in _IDENTITIES or (op.name == "tf.ToBool" and op.operands[0].type is op.results[0].type):
        return Synonym("tf.Identity")
    if op.name == "tf.Add" and tensor_of(op.results[0].type).dtype != "string":
        return Synonym("tf.AddV2")
    if op.name == "tf.ResourceGather" and op.attributes.get("batch_dims") in (None, ir.IntegerAttr(0)):
        return Synonym("tf.GatherV2", further_operands=(0,))
    return None
