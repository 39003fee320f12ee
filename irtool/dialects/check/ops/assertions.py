"""The values of the assertions, which are only whether they fail."""

from irtool.dialects.check.expectations import expect_almost_equal, expect_close, expect_equal
from irtool.opdefs.arrays import array_of
from irtool.opdefs.parts import exact_dtypes, values
from irtool.values import Array, Runtime

values("check.expect_eq")(exact_dtypes(expect_equal))
values("check.expect_almost_eq")(exact_dtypes(expect_almost_equal))
values("check.expect_close")(exact_dtypes(expect_close))


@values("check.expect_eq_const")
def expect_equal_constant(actual: Array, *, runtime: Runtime) -> None:
    expect_equal(actual, array_of(runtime.op.attributes["value"], runtime.module))


@values("check.expect_almost_eq_const")
def expect_almost_equal_constant(actual: Array, *, tolerance: float = 0.0001, runtime: Runtime) -> None:
    expect_almost_equal(actual, array_of(runtime.op.attributes["value"], runtime.module), tolerance=tolerance)
