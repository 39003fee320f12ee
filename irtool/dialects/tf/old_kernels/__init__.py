"""Constant folding with NumPy, for what the evaluators leave: large tensors, and floats that kernels approximate."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irtool import ir
from irtool.dialects.tf.old_kernels import (
    elementwise,  # noqa: F401
    matrices,  # noqa: F401
    quantization,  # noqa: F401
    reductions,  # noqa: F401
)
from irtool.dialects.tf.old_kernels.registry import KERNELS
from irtool.opdefs.binding import Node, bind
from irtool.opdefs.conversion import element_type
from irtool.rewrite.constants import from_array, numpy_name, to_array
from irtool.shapes import ShapeError, Tensor, all_known


def run_kernel(node: Node, constants: Sequence[ir.DenseAttr], results: Sequence[Tensor]) -> list[ir.Attribute] | None:
    """None where TensorFlow's kernel would fail, or where we have none."""
    function = KERNELS.get(node.op)
    arrays: list[Any] = [to_array(constant) for constant in constants]
    elements = [element_type(result.dtype) for result in results]
    if function is None or any(array is None for array in arrays) or not all(map(numpy_name, elements)):
        return None
    try:
        with np.errstate(all="ignore"):
            outcome = bind(node.op, function)(node._replace(operands=arrays), results)
            if outcome is None:
                return None
            return [
                from_array(np.broadcast_to(array, all_known(result.shape) or ()), element)
                for array, result, element in zip(_listed(outcome), results, elements, strict=True)
            ]
    except ShapeError:
        return None


def _listed(outcome: Any) -> list[Any]:
    return outcome if isinstance(outcome, list) else [outcome]
