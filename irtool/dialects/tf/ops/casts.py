"""Changes of dtype, and the parts of complex numbers."""

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of, if_same_type
from irtool.ir.types import scalar_of
from irtool.opdefs.common_rules import broadcasting, unchanged
from irtool.opdefs.parts import extremes, rule, values
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import INTEGER_DTYPES, Tensor
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Elementwise, Form, NoValues, fail_unless, np
from irtool.values.dtypes import check_same_precision, is_inexact
from irtool.values.extremes import only_value, uniform, unless_wrapped
from irtool.values.functions import complex_from
from irtool.values.small_arithmetic import converted
from irtool.verifier.types import shape

_MANTISSA_BITS = {"bf16": 7, "f16": 10, "f32": 23, "f64": 52, "complex<f32>": 23, "complex<f64>": 52}

rule("Angle Bucketize Cast ComplexAbs Conj Imag Real _HostCast")(unchanged)
rule("Complex")(broadcasting)

values("Angle")(lambda x: np.angle(x))
values("Complex")(complex_from)
values("Conj")(lambda x: x if x.dtype.hasobject else x.conj())
values("Imag")(lambda x: x.imag)
values("Real")(lambda x: x.real)


@values("ComplexAbs")
def magnitude(x: Array, *, result_dtypes: list[str]) -> Array:
    check_same_precision(x, result_dtypes[0])
    return abs(x)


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


@extremes("Cast")
def cast_extremes(x: Tensor, *, Truncate: bool, results: list[Tensor]) -> ElementRange | None:
    dtype = results[0].dtype
    if x.element_range is None or Truncate:
        return None
    if x.dtype in INTEGER_DTYPES and dtype in INTEGER_DTYPES:
        return x.element_range if unless_wrapped(x.element_range[0], x.element_range[1], dtype) else None
    return uniform(converted(only_value(x), x.dtype, dtype))


@folder("Cast")
def fold_cast(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0])


@canonicalization("Bitcast")
def bitcast_nested(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Each change of width adds an axis or takes one away, so two that go the same way are not one."""
    if not (inner := producer(outer.operands[0], "tf.Bitcast")):
        return None
    scalars = [scalar_of(element_of(value)) for value in (*inner.operands, *outer.operands, *outer.results)]
    widths = {scalar.size * scalar.parts for scalar in scalars if scalar}
    return derived(rewriter, outer, "tf.Bitcast", inner.operands) if all(scalars) and len(widths) < 3 else None


@canonicalization("Bitcast")
def bitcast_same_type(cast: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return cast.operands[0] if element_of(cast.operands[0]) is element_of(cast.results[0]) else None


@canonicalization("ToBool")
def to_bool_of_ranked_tensor(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A size that is not known may be 0."""
    (x,), sizes = op.operands, shape(op.operands[0])
    if x.type is op.results[0].type:
        return x
    if sizes:
        is_decided = 0 in sizes or None not in sizes
        return rewriter.constant(0 not in sizes) if is_decided and rewriter.may_drop_operands(op) else None
    element, scalar = element_of(x), scalar_of(element_of(x))
    if sizes is None or not (element is ir.STRING or (scalar and scalar.parts == 1)):
        return None
    zero = rewriter.constant("" if element is ir.STRING else 0, element)
    return derived(rewriter, op, "tf.NotEqual", [x, zero], incompatible_shape_error=False)
