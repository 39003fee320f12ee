"""What the targets of `custom_call` compute."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from irtool import ir
from irtool.dialects.check.expectations import expect_almost_equal, expect_close, expect_equal
from irtool.dialects.stablehlo import ducc_fft, lapack
from irtool.dialects.stablehlo.ops.random import rng_bit_generator_values
from irtool.dialects.stablehlo.ops.sorting import top_k_values
from irtool.dialects.stablehlo.ops.tuples import Members
from irtool.dialects.stablehlo.ops.windows import reduce_window_values
from irtool.dialects.stablehlo.targets import dictionary_named, kind_of
from irtool.opdefs.arrays import described
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.parts import values
from irtool.shapes import Tensor
from irtool.values import Array, Code, NoValues, OpFails, Runtime, boxed, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import widened
from irtool.values.generated_bits import threefry
from irtool.values.sorting import sorted_order


class Call(NamedTuple):
    """`operands` are without those that give the shapes of results."""

    target: str
    operands: list[Array]
    results: list[Tensor]
    attributes: Mapping[str, Any]
    runtime: Runtime


def computed(call: Call) -> list[Array]:
    types = ir.types_of(call.runtime.op.results)
    if (
        len(call.results) == len(types) == 1
        and isinstance(whole := types[0], ir.TupleType)
        and kind_of(call.target) != "identity"
    ):
        return [
            boxed(Members(_computed(call._replace(results=[*map(tensor_of, whole.items)]))))
        ]  # As early JAX wrote it.
    return _computed(call)


def _computed(call: Call) -> list[Array]:
    function = _BY_NAME.get(call.target) or _BY_KIND.get(kind_of(call.target) or "")
    if function:
        return function(call) or []
    if routine := lapack.routine_named(call.target):
        options = dictionary_named(call.attributes, "backend_config") or dictionary_named(
            call.attributes, "mhlo.backend_config"
        )
        return routine([*map(widened, call.operands)], [*map(DENSE.sizes, call.results)], options)
    raise NoValues(f"with the target @{call.target}")


def _elementwise(call: Call) -> list[Array]:
    function = values.find(call.target.replace("mhlo.", "chlo."))
    assert function
    return [function(*map(widened, call.operands))]


def _shape_assertion(call: Call) -> None:
    """The rule has checked the condition, and words the failure."""
    fail_unless(call.operands[0], "a shape assertion fails")


def _top_k(call: Call) -> list[Array]:
    return top_k_values(call.operands[0], k=DENSE.sizes(call.results[0])[-1])


def _approximate_top_k(call: Call) -> list[Array]:
    """On a CPU it is exact."""
    options = dictionary_named(call.attributes, "mhlo.backend_config")
    axis, count = options["reduction_dim"], len(call.results)
    inputs = [x.swapaxes(axis, -1) for x in call.operands[:count]]
    order = sorted_order(inputs, _called(call))[..., : DENSE.sizes(call.results[0])[axis]]
    return [np.take_along_axis(x, order, -1).swapaxes(axis, -1) for x in inputs]


def _called(call: Call) -> Code:
    return call.runtime.function(call.attributes["called_computations"][0])


def _reduce_window(call: Call) -> list[Array]:
    *reduced, sizes, strides, base_dilations, dilations, padding = call.operands
    return reduce_window_values(
        *reduced,
        window_dimensions=DENSE.ints(sizes),
        window_strides=DENSE.ints(strides),
        base_dilations=DENSE.ints(base_dilations),
        window_dilations=DENSE.ints(dilations),
        padding=described(padding, "i64"),
        result_dtypes=[result.dtype for result in call.results],
        regions=[_called(call)],
    )


def _random_bits(call: Call) -> list[Array]:
    return rng_bit_generator_values(
        call.operands[0], rng_algorithm=call.attributes["rng_algorithm"], results=call.results
    )


def _unset(call: Call) -> list[Array]:
    """What a fresh buffer holds is not defined, and XLA gives zeros on a CPU."""
    return [DENSE.zeros(DENSE.sizes(result), result.dtype) for result in call.results]


def _check_equal(call: Call) -> list[Array]:
    """It gives the outcome, where the other checks fail."""
    try:
        expect_almost_equal(*call.operands)
    except OpFails:
        return [np.zeros(DENSE.sizes(call.results[0]), bool)]
    return [np.ones(DENSE.sizes(call.results[0]), bool)]


Target = Callable[[Call], list[Array] | None]

_BY_KIND: dict[str, Target] = {
    "identity": lambda call: call.operands,
    "elementwise": _elementwise,
    "assertion": _shape_assertion,
    "top k": _top_k,
    "dynamic top k": _top_k,
    "approximate top k": _approximate_top_k,
    "windows": _reduce_window,
    "random bits": _random_bits,
}
_BY_NAME: dict[str, Target] = {
    "AllocateBuffer": _unset,
    "check.eq": _check_equal,
    "check.expect_almost_eq": lambda call: expect_almost_equal(call.operands[0], call.operands[1], tolerance=0.001),
    "check.expect_close": lambda call: expect_close(call.operands[0], call.operands[1], max_ulp_difference=3),
    "check.expect_eq": lambda call: expect_equal(*call.operands),
    **dict.fromkeys(
        ("cu_threefry2x32", "cu_threefry2x32_ffi", "hip_threefry2x32_ffi"),
        lambda call: [*threefry(call.operands[:2], call.operands[2:4])],
    ),
    **dict.fromkeys(
        ("ducc_fft", "dynamic_ducc_fft"), lambda call: [ducc_fft.transformed(call.operands, call.results[0])]
    ),
}
