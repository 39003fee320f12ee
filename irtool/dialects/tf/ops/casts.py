"""Changes of dtype, and the parts of complex numbers."""

from irtool.opdefs.common_rules import broadcasting, unchanged
from irtool.opdefs.parts import rule, values
from irtool.values import Array, Elementwise, Form, NoValues, fail_unless, np
from irtool.values.dtypes import is_inexact
from irtool.values.functions import complex_from

_MANTISSA_BITS = {"bf16": 7, "f16": 10, "f32": 23, "f64": 52, "complex<f32>": 23, "complex<f64>": 52}

rule("Angle Bucketize Cast ComplexAbs Conj Imag Real _HostCast")(unchanged)
rule("Complex")(broadcasting)

values("Angle")(lambda x: np.angle(x))
values("Complex")(complex_from)
values("ComplexAbs")(lambda x: abs(x))
values("Conj")(lambda x: x if x.dtype.hasobject else x.conj())
values("Imag")(lambda x: x.imag)
values("Real")(lambda x: x.real)


@values("Cast _HostCast")
def cast(x: Array, *, Truncate: bool, operand_dtypes: list[str], result_dtypes: list[str], xp: Form) -> Array:
    (source,), (target,) = operand_dtypes, result_dtypes
    is_numeric = {source, target}.isdisjoint(("string", "resource", "variant"))
    fail_unless(is_numeric or source == target, f"Cast {source} to {target} is not supported")
    if Truncate and is_inexact(source) and is_inexact(target):
        if not {source, target} <= {*_MANTISSA_BITS}:
            raise NoValues("that truncates to eight bits")
        dropped = max(_MANTISSA_BITS[source] - _MANTISSA_BITS[target], 0)
        x = xp.map(Elementwise(None, lambda array: _without_last_bits(array, dropped)), x)
    return xp.convert(x, target)


def _without_last_bits(x: Array, count: int) -> Array:
    if x.dtype.kind == "c":
        return complex_from(_without_last_bits(x.real, count), _without_last_bits(x.imag, count))
    bits = x.view(f"u{x.itemsize}")
    return np.where(np.isnan(x), x, (bits >> count << count).view(x.dtype))


@values("Bucketize")
def bucketize(x: Array, *, boundaries: tuple[float, ...]) -> Array:
    fail_unless(sorted(boundaries) == [*boundaries], "Expected sorted boundaries")
    compared = np.float64 if x.dtype == np.float64 else np.float32
    return np.searchsorted(np.array(boundaries, np.float32).astype(compared), x.astype(compared), side="right")
