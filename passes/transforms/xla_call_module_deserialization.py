"""`-tf-xla-call-module-deserialization`: show the StableHLO inside each `tf.XlaCallModule` as functions."""

from irtool import ir
from irtool.dialects.tf.xla_call_deserialization import deserialize_all


def run(module: ir.Module) -> bool:
    """Move the functions of each embedded module into this one."""
    return deserialize_all(module)
