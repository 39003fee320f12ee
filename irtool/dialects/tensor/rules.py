"""The shapes of the `tensor` dialect's ops."""

from irtool.dialects.tf.rules.common import unchanged
from irtool.opdefs.parts import rule

rule("tensor.cast")(unchanged)
