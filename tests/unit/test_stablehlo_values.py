"""What example rows cannot show of StableHLO's values: custom calls, checks, quantized types and sharding."""

import struct

import numpy as np
import pytest

import irtool
from irtool.interpreter import NoValuesError, RunError
from irtool.values.dtypes import dtype_named, numpy_dtype

RANDOM = np.random.default_rng(0)
SQUARE = RANDOM.normal(size=(2, 3, 3))
SYMMETRIC = SQUARE @ SQUARE.mT + np.eye(3)
STATUS, VECTORS, ONE = np.zeros(2, np.int32), SQUARE[:, 0], np.int32(1)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{dtype_named(array.dtype)}>"


def run(op, operands, results, attributes="", region="", around=""):
    """`results` are arrays of the types that the op gives."""
    taken, given = [", ".join(map(type_of, side)) for side in (operands, results)]
    names, outputs = [
        ", ".join(f"%{letter}{k}" for k in range(len(side)))
        for letter, side in zip("ar", (operands, results), strict=True)
    ]
    arguments = ", ".join(f"%a{k}: {type_of(each)}" for k, each in enumerate(operands))
    text = f"""func.func @main({arguments}) -> ({given}) {{
      {outputs and outputs + " ="} "{op}"({names}) {region} {{{attributes}}} : ({taken}) -> ({given})
      return {outputs and f"{outputs} : {given}"}
    }} {around}"""
    return outputs_of(text, *operands)


def outputs_of(text, *operands):
    return [*irtool.run(irtool.parse(text), [*operands]).values()]


def call(target, operands, results, more="", around="", **letters):
    options = ", ".join(
        f"{name} = {f'{ord(value)} : ui8' if isinstance(value, str) else str(value).lower()}"
        for name, value in letters.items()
    )
    attributes = f'call_target_name = "{target}"' + (f", mhlo.backend_config = {{{options}}}" if options else "") + more
    return run("stablehlo.custom_call", operands, results, attributes, around=around)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("is_old", [False, True])
def test_lapack_factors_give_the_matrix_back(is_old):
    def lapack(name, flags, operands, results, **options):
        if is_old:
            return call(name, [*flags, *operands], results)
        return call(f"{name.replace('blas', 'lapack')}_ffi", operands, results, **options)

    factor, status = lapack("lapack_dpotrf", [ONE] * 3, [SYMMETRIC], [SQUARE, STATUS], uplo="L")
    close(np.tril(factor) @ np.tril(factor).mT, SYMMETRIC)
    assert not status.any()
    flags = [ONE, ONE, ONE, ONE * 0, ONE, ONE, ONE, np.float64(1)]
    (solution,) = lapack("blas_dtrsm", flags, [factor, SQUARE], [SQUARE], side="L", uplo="L", trans_x="T", diag="N")
    close(np.tril(factor).mT @ solution, SQUARE)
    packed, scales = lapack("lapack_dgeqrf", [ONE] * 4, [SQUARE], [SQUARE, VECTORS])
    close(lapack("lapack_dorgqr", [ONE] * 5, [packed, scales], [SQUARE])[0] @ np.triu(packed), SQUARE)
    close(call("lapack_dormqr_ffi", [packed, scales, np.triu(packed)], [SQUARE], left=True, transpose=False)[0], SQUARE)
    vectors, numbers, _ = lapack("lapack_dsyevd", [ONE] * 3, [SYMMETRIC], [SQUARE, VECTORS, STATUS], mode="V", uplo="L")
    close(vectors * numbers[:, None] @ vectors.mT, SYMMETRIC)
    _, sizes, u, vt, _ = lapack(
        "lapack_dgesdd", [ONE] * 6, [SQUARE], [SQUARE, VECTORS, SQUARE, SQUARE, STATUS], mode="A"
    )
    close(u * sizes[:, None] @ vt, SQUARE)
    packed, pivots, _ = lapack("lapack_dgetrf", [ONE] * 3, [SQUARE], [SQUARE, VECTORS.astype(np.int32), STATUS])
    close(packed.diagonal(0, 1, 2).prod(1) * (-1) ** (pivots != [1, 2, 3]).sum(1), np.linalg.det(SQUARE))
    skew, letters = SQUARE - SQUARE.mT + 1, [ONE, ONE, *np.frombuffer(b"NV", np.uint8)]
    results = [*[SQUARE[0]] * 3 * is_old, VECTORS, VECTORS, SQUARE + 0j, SQUARE + 0j, STATUS]
    *_, real, imaginary, _, right, _ = lapack(
        "lapack_dgeev", letters, [skew], results, compute_left="N", compute_right="V"
    )
    assert imaginary.any()
    close(skew @ right, right * (real + 1j * imaginary)[:, None])


def test_other_lapack_routines():
    form, vectors, *_ = call(
        "lapack_dgees_ffi", [SQUARE], [SQUARE, SQUARE, VECTORS, VECTORS, STATUS, STATUS], mode="V", sort="N"
    )
    close(vectors @ form @ vectors.mT, SQUARE)
    packed, *_ = call("lapack_dgehrd_ffi", [SYMMETRIC], [SQUARE, VECTORS[:, 1:], STATUS], low=1, high=3)
    _, diagonal, *_ = call(
        "lapack_dsytrd_ffi", [SYMMETRIC], [SQUARE, VECTORS, VECTORS[:, 1:], VECTORS[:, 1:], STATUS], uplo="L"
    )
    close(diagonal, packed.diagonal(0, 1, 2))
    free = np.zeros((2, 3), np.int32)
    _, order, _ = call("lapack_dgeqp3_ffi", [SQUARE, free], [SQUARE, free, VECTORS])
    close(order[:, 0] - 1, (SQUARE**2).sum(1).argmax(1))
    bands = [np.ones((2, 3)), np.full((2, 3), 4.0), np.ones((2, 3)), SQUARE]
    close(
        (4 * np.eye(3) + np.eye(3, k=1) + np.eye(3, k=-1)) @ call("lapack_dgtsv_ffi", bands, [*bands, STATUS])[3],
        SQUARE,
    )
    assert call("lapack_dgesdd_ffi", [SQUARE * np.nan], [SQUARE, VECTORS, SQUARE, SQUARE, STATUS], mode="N")[-1].all()


def test_an_early_fourier_transform():
    vtable = struct.pack("<7H2x", 14, 12, 0, 0, 0, 4, 8)  # Of the fields, only the axes and the direction are there.
    descriptor = np.frombuffer(struct.pack("<I", 20) + vtable + struct.pack("<iI?3xII", 16, 8, True, 1, 2), np.uint8)
    others = [ONE, ONE, ONE, np.float64(1)]
    close(call("dynamic_ducc_fft", [descriptor, SQUARE, *others], [SQUARE[..., :2] + 0j])[0], np.fft.rfft(SQUARE))
    close(call("dynamic_ducc_fft", [descriptor, SQUARE + 1j, *others], [SQUARE + 0j])[0], np.fft.fft(SQUARE + 1j))
    with pytest.raises(NoValuesError, match="descriptor"):
        call("ducc_fft", [descriptor[:9], SQUARE], [SQUARE + 0j])


def test_threefry_gives_the_published_answer():
    zero = np.zeros(1, np.uint32)
    assert [each.item() for each in call("cu_threefry2x32_ffi", [zero] * 4, [zero] * 2)] == [0x6B200159, 0x99BA4EFE]


def test_other_targets():
    close(call("mhlo.tan", [SQUARE], [SQUARE])[0], np.tan(SQUARE))
    close(call("Sharding", [SQUARE], [SQUARE])[0], SQUARE)
    verdicts = [call("check.eq", [SQUARE, SQUARE + step], [np.True_])[0] for step in (1e-5, 1e-3)]
    assert verdicts == [True, False]
    with pytest.raises(NoValuesError, match="@my_kernel"):
        call("my_kernel", [SQUARE], [SQUARE])


@pytest.mark.parametrize(
    ("op", "actual", "expected", "attributes", "failure"),
    [
        ("eq", [1, 0.0], [1, -0.0], "", None),
        ("eq", [1, np.nan], [1, np.nan], "", r"nan is not nan, at \[1\]"),
        ("almost_eq", [np.nan, np.inf, 1], [np.nan, np.inf, 1.00009], "", None),
        ("almost_eq", [1], [1.01], "tolerance = 0.001 : f64", "not within 0.001"),
        ("close", [-1e-45, np.nan, np.inf], [1e-45, np.nan, np.inf], "max_ulp_difference = 2 : ui64", None),
        ("close", [-1e-45], [1e-45], "max_ulp_difference = 1 : ui64", "0 to 1 ULPs"),
        ("close", [3.4028235e38], [np.inf], "max_ulp_difference = 9 : ui64", "ULPs"),
    ],
)
def test_checks(op, actual, expected, attributes, failure):
    arguments = f"check.expect_{op}", [np.float32(actual), np.float32(expected)], [], attributes
    if failure is None:
        assert run(*arguments) == []
    else:
        with pytest.raises(RunError, match=failure):
            run(*arguments)


def test_quantized_ops_round_and_saturate():
    one, each = (
        "tensor<3x!quant.uniform<u8:f32, 0.5:10>>",
        "tensor<3x!quant.uniform<u8<0:100>:f32:0, {1.0, 2.0:1, 0.25}>>",
    )
    text = f"""func.func @main(%x: tensor<3xf32>) -> ({one}, tensor<3xf32>) {{
      %q = stablehlo.uniform_quantize %x : (tensor<3xf32>) -> {one}
      %c = "stablehlo.constant"() {{value = dense<[12, 12, 200]> : tensor<3xui8>}} : () -> {one}
      %added = stablehlo.add %q, %c : {one}
      %sum = stablehlo.uniform_quantize %added : ({one}) -> {each}
      %y = stablehlo.uniform_dequantize %sum : ({each}) -> tensor<3xf32>
      return %q, %y : {one}, tensor<3xf32>
    }}"""
    stored, sums = outputs_of(text, np.float32([0.75, -9, 1]))
    assert (stored.tolist(), sums.tolist()) == ([12, 0, 12], [2, -2, 25])


def test_tuples_tokens_and_scans():
    text = """func.func @main(%x: tensor<3xi64>, %zero: tensor<i64>) -> (tensor<3xi64>, tensor<3xi64>) {
      %token = stablehlo.create_token : !stablehlo.token
      %both = stablehlo.tuple %token, %x : tuple<!stablehlo.token, tensor<3xi64>>
      %y = stablehlo.get_tuple_element %both[1] : (tuple<!stablehlo.token, tensor<3xi64>>) -> tensor<3xi64>
      %sums:2 = "chlo.scan"(%y, %zero) ({ ^bb0(%a: tensor<i64>, %b: tensor<i64>):
        %c = stablehlo.add %a, %b : tensor<i64>
        stablehlo.return %c, %c : tensor<i64>, tensor<i64>
      }) {dimension = 0, is_reverse = true, operandSegmentSizes = array<i32: 1, 1>,
        resultSegmentSizes = array<i32: 1, 1>} : (tensor<3xi64>, tensor<i64>) -> (tensor<3xi64>, tensor<i64>)
      %high = "chlo.mulhi"(%x, %x) : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
      return %sums#0, %high : tensor<3xi64>, tensor<3xi64>
    }"""
    a, b, c = numbers = [-(2**62) + 12345, 3 * 2**40 + 7, -1]
    sums, high = outputs_of(text, np.array(numbers), np.int64(0))
    assert (sums.tolist(), high.tolist()) == ([a + b + c, b + c, c], [each * each >> 64 for each in numbers])


def test_random_numbers_keep_to_their_range():
    for dtype in (np.int32, np.float32):
        operands = [dtype(2), dtype(5), np.array([99])]
        (drawn,) = run(
            "stablehlo.rng", operands, [np.zeros(99, dtype)], "rng_distribution = #stablehlo<rng_distribution UNIFORM>"
        )
        assert {*np.floor(drawn).tolist()} == {2, 3, 4}


def test_one_device_runs_only_what_it_sees_whole():
    def manual(size):
        part = f"tensor<{size}xf64>"
        region = f"({{ ^bb0(%x: {part}): %y = stablehlo.negate %x : {part}\n sdy.return %y : {part} }})"
        return run("sdy.manual_computation", [np.ones(2)], [np.ones(2)], region=region)

    assert manual(2)[0].tolist() == [-1, -1]
    with pytest.raises(NoValuesError, match="split among devices"):
        manual(1)
    gather = "all_gather_dim = 0, replica_groups = dense<{}> : tensor<1x{}xi64>"
    assert run("stablehlo.all_gather", [np.ones(1)], [np.ones(1)], gather.format("0", 1))[0] == 1
    with pytest.raises(NoValuesError, match="several processes"):
        run("stablehlo.all_gather", [np.ones(1)], [np.ones(2)], gather.format("[[0, 1]]", 2))


@pytest.mark.parametrize(("platforms", "index"), [("", 0), (', jax.platforms = ["tpu", "cuda", "cpu"]', 2)])
def test_the_platform_is_the_cpu(platforms, index):
    text = f"""func.func @main(%p: tensor<i32> {{jax.global_constant = "_platform_index"{platforms}}}) -> tensor<i32> {{
      return %p : tensor<i32>
    }}"""
    assert outputs_of(text) == [index]


def test_ragged_products():
    def ragged(axes, rhs, result):
        numbers = f"lhs_contracting_dimensions = [1], rhs_contracting_dimensions = {axes}"
        attributes = f"ragged_dot_dimension_numbers = #chlo.ragged_dot<{numbers}>"
        return run("chlo.ragged_dot", [lhs, rhs, np.int32([1, 1])], [result], attributes)[0]

    lhs, rhs = SYMMETRIC
    by_rows = ragged("[1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]", SQUARE, lhs)
    close(by_rows, [lhs[0] @ SQUARE[0], lhs[1] @ SQUARE[1], np.zeros(3)])
    close(ragged("[0], lhs_ragged_dimensions = [1]", rhs, SQUARE), [np.outer(lhs[:, k], rhs[k]) for k in (0, 1)])


def test_broadcasting_along_chosen_axes():
    operands = [VECTORS, VECTORS[:, 0]]
    (found,) = run("chlo.broadcast_subtract", operands, [VECTORS], "broadcast_dimensions = array<i64: 0>")
    close(found, VECTORS - VECTORS[:, :1])


def test_the_low_half_of_a_byte_comes_first():
    halves = np.zeros(2, numpy_dtype("i4"))
    assert run("stablehlo.bitcast_convert", [np.int8(0x3F)], [halves])[0].tolist() == [-1, 3]


def test_mhlo_shares_the_values_and_constants_check_them():
    text = """func.func @main() {
      %x = "mhlo.constant"() {value = dense<[[1.0, 3.0, 2.0]]> : tensor<1x3xf32>} : () -> tensor<1x3xf32>
      %y = "mhlo.reverse"(%x) {dimensions = dense<1> : tensor<1xi64>} : (tensor<1x3xf32>) -> tensor<1x3xf32>
      %top:2 = "mhlo.topk"(%y) {k = 2, largest = false} : (tensor<1x3xf32>) -> (tensor<1x2xf32>, tensor<1x2xi32>)
      check.expect_almost_eq_const %top#0, dense<[[1.0, 2.0]]> : tensor<1x2xf32>
      check.expect_eq_const %top#1, dense<[[2, 0]]> : tensor<1x2xi32>
      return
    }"""
    assert outputs_of(text) == []
    with pytest.raises(RunError, match="2 is not 1"):
        outputs_of(text.replace("[[2, 0]]", "[[1, 0]]"))
