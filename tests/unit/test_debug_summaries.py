"""The debugger's ops, which the recorder of example rows does not run. The figures are TensorFlow's."""

from math import inf, nan

import numpy as np
import pytest

import irtool


@pytest.mark.parametrize(
    ("op", "attributes", "dtype", "expected"),
    [
        ("DebugNumericSummaryV2", "tensor_debug_mode = 2", "f32", [-1, 1]),
        ("DebugNumericSummaryV2", "tensor_debug_mode = 3, tensor_id = 7", "f32", [7, 6, 1, 0, 1]),
        ("DebugNumericSummaryV2", "tensor_debug_mode = 4, tensor_id = 7", "f32", [7, -1, 1, 2, 6, 1, 0, 1, 1, 1, 2]),
        ("DebugNumericSummaryV2", "tensor_debug_mode = 5, tensor_id = 7", "f32", [7, 1, 2, 6, 2, 3, 0, 0, 0, 0]),
        ("DebugNumericSummaryV2", "tensor_debug_mode = 8", "f32", [-inf, 0, nan]),
        ("DebugNumericSummary", "upper_bound = 4.0", "f64", [1, 6, 1, 1, 1, 1, 1, 1, -1, 5, 1.5, 5.25, 1, 2, 2, 3]),
        ("DebugNanCount", "", "i64", [1]),
    ],
)
def test_summary(op, attributes, dtype, expected):
    module = irtool.parse(f"""
        func.func @main(%x: tensor<2x3xf32>) -> tensor<*x{dtype}> {{
          %0 = "tf.{op}"(%x) {{{attributes}}} : (tensor<2x3xf32>) -> tensor<*x{dtype}>
          return %0 : tensor<*x{dtype}>
        }}""")
    (summary,) = irtool.run(module, [np.array([[nan, -inf, 0], [2, 5, -1]], np.float32)]).values()
    np.testing.assert_array_equal(summary, expected)
