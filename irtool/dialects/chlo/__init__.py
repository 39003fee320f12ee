"""StableHLO's ops for front ends: arithmetic that broadcasts, and special functions."""

from functools import partial

from irtool.dialects.stablehlo import building
from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect

UNARY = """
    _asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf is_neg_inf
    is_pos_inf lgamma sinh square tan
"""
BINARY = "mulhi next_after polygamma zeta"
BROADCASTING = """
    broadcast_add broadcast_and broadcast_atan2 broadcast_compare broadcast_complex broadcast_divide broadcast_maximum
    broadcast_minimum broadcast_multiply broadcast_next_after broadcast_or broadcast_polygamma broadcast_power
    broadcast_remainder broadcast_shift_left broadcast_shift_right_arithmetic broadcast_shift_right_logical
    broadcast_subtract broadcast_xor broadcast_zeta
"""
_ALL = f"{UNARY} {BINARY} {BROADCASTING} broadcast_select constant_like ragged_dot top_k"

DIALECT = Dialect(
    "chlo",
    [
        *alike(_ALL, "chlo", traits=[Trait.ACCEPTS_REFINED_OPERANDS], effects=Effects.NONE),
        OpDef("chlo.constant", traits=[Trait.CONSTANT], effects=Effects.NONE),
        OpDef("chlo.scan", traits=[Trait.FIXED_RESULTS], effects=Effects.NONE),
    ],
    attribute_readings=partial(building.attribute_readings, "chlo"),
    result_dtypes=building.result_dtypes,
)
