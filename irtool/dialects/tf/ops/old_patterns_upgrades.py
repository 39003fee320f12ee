"""Old ops become their latest versions."""

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement


@canonicalization("Variable")
def variable_to_variable_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.VariableV2", [], **given(op, "shape container shared_name"))
