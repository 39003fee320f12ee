"""The assertions of StableHLO's self-checking programs."""

from irtool.opdefs.definition import Effects, alike
from irtool.opdefs.dialect import Dialect

_OPS = "expect_almost_eq expect_almost_eq_const expect_close expect_eq expect_eq_const expect_serialized_eq"

DIALECT = Dialect("check", alike(_OPS, "check", effects=Effects.WRITES))
