"""Serving `mhlo`'s ops with the functions that serve StableHLO's."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from irtool.opdefs.parts import Registry
from irtool.shapes import Tensor

# These attributes are tensors in both dialects. Any other tensor of `mhlo` is a list in StableHLO.
_TENSORS = frozenset({"indices_of_shape_operands", "padding", "replica_groups", "source_target_pairs", "value"})


def share(registry: Registry) -> None:
    for op in registry.ops("stablehlo"):
        registry(op.replace("stablehlo.", "mhlo."))(_adapted(registry.built_in[op]))


def _adapted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def adapted(*operands: Any, **attributes: Any) -> Any:
        lists = {
            name: value.value
            for name, value in attributes.items()
            if isinstance(value, Tensor) and name not in _TENSORS
        }
        has_unranked = any(operand.shape is None and operand.dtype for operand in operands)
        return None if has_unranked or None in lists.values() else function(*operands, **attributes | lists)

    return adapted
