"""Random numbers."""

from irtool import ir
from irtool.dialects.stablehlo.attributes import body_of
from irtool.dialects.stablehlo.elements import bit_width, is_integer
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.ops.constraints import hlo_rule, hlo_values, spelled_shape, violation
from irtool.dialects.stablehlo.ops.verifying import check_rule_with_constants, like_result, verify
from irtool.shapes import Dims, Shape, Tensor
from irtool.values import Array, NoValues, Runtime, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import is_float, widened
from irtool.values.generated_bits import generated_bits


@hlo_rule("rng")
def rng(a: Tensor, b: Tensor, shape: Tensor, *, declared: list[Tensor]) -> Dims:
    return spelled_shape("C3", "shape", shape, declared[0])


@hlo_values("rng")
def rng_values(
    a: Array, b: Array, shape: Array, *, rng_distribution: ir.Attribute, result_dtypes: list[str], runtime: Runtime
) -> Array:
    generator, sizes = np.random.default_rng(runtime.entropy()), shape.tolist()
    if body_of(rng_distribution, "rng_distribution") == "NORMAL":
        return a + b * generator.standard_normal(sizes)
    if not a < b:
        raise NoValues("with an empty range")
    if is_integer(result_dtypes[0]):
        return generator.integers(a, b, sizes, a.dtype)
    drawn = DENSE.convert(np.asarray(generator.uniform(a, b, sizes)), result_dtypes[0])
    return np.where(widened(drawn) < b, widened(drawn), a)  # Rounding may reach the limit, which is excluded.


def _check_rng(op: ir.Operation) -> None:
    is_normal = body_of(op.attributes["rng_distribution"], "rng_distribution") == "NORMAL"
    if is_normal and not is_float(dtype(op.results[0])):
        raise violation("C2", "A normal distribution must be of floats")


@hlo_rule("rng_bit_generator")
def rng_bit_generator(initial_state: Tensor, *, declared: list[Tensor]) -> list[Shape]:
    return [initial_state.shape, declared[-1].shape]


@hlo_values("rng_bit_generator")
def rng_bit_generator_values(
    initial_state: Array, *, rng_algorithm: ir.Attribute, results: list[Tensor]
) -> list[Array]:
    """The bits are those of XLA on a CPU, whose default is Philox."""
    is_threefry, dtype = body_of(rng_algorithm, "rng_algorithm") == "THREE_FRY", results[1].dtype
    if not is_integer(dtype):
        raise NoValues("for floats")
    return generated_bits(initial_state, DENSE.sizes(results[1]), bit_width(dtype) or 0, is_threefry=is_threefry)


verify("rng", like_result("C1", slice(2), exactly=True), _check_rng, shapes=check_rule_with_constants)
verify("rng_bit_generator")
