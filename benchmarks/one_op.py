"""The child process that times `infer_shapes`. Every call has other sizes, so nothing cached can count."""

import time

import numpy as np

import irtool

CALLS = 5000
CONVOLUTION = {"strides": [1, 2, 2, 1], "padding": "SAME"}
CASES = {
    "Relu": (lambda n: [(n, 8)], {}),
    "AddV2": (lambda n: [(n, 1, 8), (4, None)], {}),
    "MatMul": (lambda n: [(n, 8), (8, 4)], {}),
    "Conv2D": (lambda n: [(None, n, n, 3), (3, 3, 3, 8)], CONVOLUTION),
    "Reshape": (lambda n: [(n, 8), np.array([-1, 4])], {}),
    "ConcatV2": (lambda n: [[(n, 8), (n, 4)], np.array(1)], {}),
    "Transpose": (lambda n: [(n, 8, 3), np.array([2, 0, 1])], {}),
    "Sum": (lambda n: [(n, 8, 3), np.array([1])], {"keep_dims": True}),
}

if __name__ == "__main__":
    for op, (operands, attributes) in CASES.items():
        first, *calls = map(operands, range(1, CALLS + 2))
        irtool.infer_shapes(op, first, **attributes)
        start = time.perf_counter()
        for inputs in calls:
            irtool.infer_shapes(op, inputs, **attributes)
        print(op, (time.perf_counter() - start) / CALLS * 1e6)
