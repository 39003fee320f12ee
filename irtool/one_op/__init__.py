"""The shapes of one op's results, with no graph around it."""

from irtool.one_op.inference import infer_shapes
from irtool.one_op.values import HandleOf, PartialValue

__all__ = ["HandleOf", "PartialValue", "infer_shapes"]
