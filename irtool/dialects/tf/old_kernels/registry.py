"""Kernels by op. Their parameters are an evaluator's, with arrays for operands; they return arrays, or None."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irtool.opdefs.parts import Function, full_name
from irtool.shapes import Tensor, all_known

Array = NDArray[Any]

KERNELS: dict[str, Callable[..., Any]] = {}


def kernel(names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        KERNELS.update(dict.fromkeys(map(full_name, names.split()), function))
        return function

    return register


def sizes_of(result: Tensor) -> tuple[int, ...]:
    return all_known(result.shape) or ()


def widened(array: Array) -> Array:
    """Kernels approximate in ways that differ by device. The nearest number to the exact one is as good as any."""
    return array.astype(np.promote_types(array.dtype, np.float64)) if array.dtype.kind in "fc" else array
