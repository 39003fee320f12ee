"""The values of the `tensor` dialect's ops."""

from irtool.dialects.tf.evaluators.sources import same_elements
from irtool.opdefs.parts import evaluator

evaluator("tensor.cast")(same_elements)
