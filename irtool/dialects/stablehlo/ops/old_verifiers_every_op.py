"""Gives each op its checks."""

from functools import partial

from irtool import ir
from irtool.dialects.stablehlo import DIALECT
from irtool.dialects.stablehlo.ops import old_verifiers_communication as communication
from irtool.dialects.stablehlo.ops import old_verifiers_custom_calls as custom_calls
from irtool.dialects.stablehlo.ops import old_verifiers_element_types as element_types
from irtool.dialects.stablehlo.ops import old_verifiers_quantization as quantization
from irtool.dialects.stablehlo.ops import old_verifiers_regions as regions
from irtool.dialects.stablehlo.ops.old_verifiers_general import check_rule, inferred_shapes, known, register
from irtool.verifier.checks import Check
from irtool.verifier.types import shape, static

_WINDOW = ("lhs_dilation", "rhs_dilation", "window_reversal", "window_strides")

_READ_CONSTANTS = frozenset({"dynamic_broadcast_in_dim", "dynamic_gather", "dynamic_iota", "dynamic_reshape", "rng"})

# StableHLO's own verifier accepts these whatever their sizes. Only a run, and so `-refine-shapes`, finds the fault.
_CHECKED_WHEN_RUN = frozenset(
    {"all_gather", "custom_call", "einsum", "reduce_scatter", "torch_index_select", "unary_einsum"}
)


def _check_dynamic_convolution(op: ir.Operation) -> None:
    """Until the padding is known, neither the rest of the window nor the result is checked."""
    if known(op.operands[-1]).value is not None:
        check_rule(op, reads_constants=True)
    else:
        inferred_shapes(op, ignored=_WINDOW)


def _check_dynamic_pad(op: ir.Operation) -> None:
    check_rule(op, reads_constants=static(shape(op.results[0])) is not None)


def _shape_check(name: str) -> Check | None:
    if name == "dynamic_conv":
        return _check_dynamic_convolution
    if name == "dynamic_pad":
        return _check_dynamic_pad
    return None if name in _CHECKED_WHEN_RUN else partial(check_rule, reads_constants=name in _READ_CONSTANTS)


register(
    list(DIALECT.ops),
    _shape_check,
    *(module.CHECKS for module in (element_types, quantization, regions, communication, custom_calls)),
)
