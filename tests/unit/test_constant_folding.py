"""What `-canonicalize` computes for ops of constants."""

import subprocess
import sys

import numpy as np
import pytest

import irtool
from irtool import ir
from irtool.rewrite import Builder, to_array

i32, f32 = np.int32, np.float32


def build(name, *operands, **attributes):
    module = irtool.parse("func.func @main() { return }")
    builder = Builder().before(module.functions[0].body.last)
    op = builder.create(f"tf.{name}", [builder.constant(operand) for operand in operands], attributes)
    return module, op, builder.create("test.use", op.results, types=[])


def folded(name, *operands, **attributes):
    module, _, user = build(name, *operands, **attributes)
    module.run("canonicalize")
    return to_array(user.operands[0])


LARGE = np.arange(-2000, 2000, dtype=i32)


@pytest.mark.parametrize(
    ("name", "operands", "attributes", "expected"),
    [
        ("Mul", [2**30, 6], {}, -(2**31)),
        ("Mul", [LARGE, 2**30], {}, ((LARGE + 2) % 4 - 2) * 2**30),
        ("Div", [LARGE, 7], {}, np.trunc(LARGE / 7)),
        ("AddV2", [16777216.0, 1.0], {}, 16777216.0),
        ("Exp", [[0.0, 1.0]], {}, [1, f32(np.e)]),
        ("Cast", [LARGE], {"DstT": "ui8"}, LARGE % 256),
        ("Bitcast", [[1.0, 1.0]], {"type": "ui16"}, [[0, 0x3F80]] * 2),
        ("Transpose", [LARGE.reshape(40, 100), [1, 0]], {}, LARGE.reshape(40, 100).T),
        ("StridedSlice", [LARGE, [-1], [10], [-3]], {}, LARGE[-1:10:-3]),
        ("Sum", [LARGE.reshape(40, 100), [1]], {}, LARGE.reshape(40, 100).sum(1)),
        ("MatrixDiag", [[1.0, 2.0]], {}, [[1, 0], [0, 2]]),
        ("FakeQuantWithMinMaxArgs", [[-1.0, 1.4, 99.0]], {"min": 0.0, "max": 3.0, "num_bits": 2}, [0, 1, 3]),
        ("Diag", [[1, 2]], {}, [[1, 0], [0, 2]]),
        ("DepthToSpace", [np.ones((1, 1, 1, 4), f32)], {"block_size": 2}, np.ones((1, 2, 2, 1))),
        ("Reshape", [["a", "\udcff"] * 10, [2, 10]], {}, [["a", "\udcff"] * 5] * 2),
        ("Tile", [[1, 2], [1024]], {}, [1, 2] * 1024),
        ("Fill", [[10**5, 10**5], 1.0], {}, "a splat"),
    ],
)
def test_values(name, operands, attributes, expected):
    array = folded(name, *operands, **attributes)
    assert array.shape == (10**5, 10**5) if isinstance(expected, str) else np.array_equal(array, expected)


@pytest.mark.parametrize(
    ("name", "operands", "attributes"),
    [
        ("FloorDiv", [LARGE, 0], {}),
        ("Cast", [[1e30] * 20], {"DstT": "i32"}),
        ("GatherV2", [LARGE, [4000], 0], {}),
        ("Tile", [[1, 2], [1025]], {}),
        ("RandomUniform", [[2]], {"dtype": "f32"}),
        ("Identity", [1], {}),
        ("ConcatOffset", [5, [2, 2], [2, 3]], {}),
        ("MirrorPad", [[1, 2], [[2, 0]]], {"mode": "REFLECT"}),
        ("SegmentSum", [[1, 2], [1, 0]], {}),
        ("TopKV2", [[1, 3, 2], 2], {"sorted": False}),
        ("SegmentSumV2", [[1, 2], [0, 1], 2], {}),  # A CPU has no kernel for this op,
        ("Diag", [irtool.rewrite.from_array([1, 2], ir.NamedType("bf16"))], {}),  # for this dtype,
        ("DepthToSpace", [np.ones((1, 4, 1, 1), f32)], {"block_size": 2, "data_format": "NCHW"}),  # or for this layout.
    ],
)
def test_what_fails_varies_or_grows_stays(name, operands, attributes):
    assert folded(name, *operands, **attributes) is None


def test_small_constants_need_no_numpy():
    module, _, _ = build("AddV2", [1.0, 2.0], 3.0)
    run = "irtool.run_pass_pipeline(sys.argv[1], 'tf-standard-pipeline')"
    code = f"import sys, irtool; print({run}, 'numpy' in sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", code, str(module)], capture_output=True, text=True, check=True
    ).stdout
    assert "dense<[4.000000e+00, 5.000000e+00]>" in output
    assert output.endswith("False\n")


def test_bf16_is_rounded_after_each_op():
    bf16 = ir.NamedType("bf16")
    ones = irtool.rewrite.from_array(np.full(20, 256) + np.arange(20) * 2, bf16)
    assert folded("AddV2", ones, irtool.rewrite.from_array(1, bf16))[:3].tolist() == [256, 260, 260]


def test_a_bf16_quotient_is_rounded_before_it_is_truncated():
    one, tenth = (irtool.rewrite.from_array(number, ir.NamedType("bf16")) for number in (1, 0.1))
    assert folded("TruncateDiv", one, tenth) == 10
