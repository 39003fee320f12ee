"""What example rows cannot show of the network and image ops. The expected numbers are TensorFlow's."""

import io

import numpy as np
import pytest
from PIL import Image

import irtool
from irtool.opdefs.binding import Node
from irtool.opdefs.computing import Computation
from irtool.shapes import Tensor
from irtool.values import NoValues


def run(op, attributes, operands, result_dtypes, limits=None):
    """`operands` are pairs of a type and an array."""
    names, types = [f"%x{index}" for index in range(len(operands))], [type for type, _ in operands]
    results = ", ".join(f"tensor<*x{dtype}>" for dtype in result_dtypes)
    text = f"""func.func @main({", ".join(map("{}: {}".format, names, types))}) -> ({results}) {{
      %y:{len(result_dtypes)} = "tf.{op}"({", ".join(names)}) {{{attributes}}} : ({", ".join(types)}) -> ({results})
      return {", ".join(f"%y#{index}" for index in range(len(result_dtypes)))} : {results}
    }}"""
    return list(irtool.run(text, [array for _, array in operands], limits=limits).values())


def test_a_narrow_beam_finds_tensorflows_paths():
    logits = (np.arange(24).reshape(6, 1, 4) * 7 % 11 / 4).astype(np.float32)
    operands = [("tensor<6x1x4xf32>", logits), ("tensor<1xi32>", np.array([6], np.int32))]
    attributes = "beam_width = 3, top_paths = 2, merge_repeated = false"
    _, _, best, second, shape, _, totals = run("CTCBeamSearchDecoder", attributes, operands, [*["i64"] * 6, "f32"])
    assert (best.tolist(), second.tolist(), shape.tolist()) == ([2, 1, 2, 1], [2, 1, 2, 1, 0], [1, 4])
    np.testing.assert_allclose(totals, [[-3.2449775, -3.5931628]], 1e-6)


@pytest.mark.parametrize(
    ("flag", "columns", "means"),
    [
        ("false", [0, 3, 5, 8, 11], [12, 14.5, 17, 20, 50.5, 53, 55.5, 58.5]),
        ("true", [0, 3, 6, 9, 11], [18, 21, 24, 26, 51, 54, 57, 59]),
    ],
)
def test_a_seeded_fractional_pool_has_tensorflows_cells(flag, columns, means):
    image = ("tensor<1x7x11x1xf32>", np.arange(77, dtype=np.float32).reshape(1, 7, 11, 1))
    attributes = (
        "pooling_ratio = [1.0 : f32, 2.5 : f32, 2.5 : f32, 1.0 : f32], deterministic = true, seed = 7, seed2 = 2"
    )
    attributes += f", pseudo_random = {flag}, overlapping = {flag}"
    results = run("FractionalAvgPool", attributes, [image], ["f32", "i64", "i64"])
    assert [each.ravel().tolist() for each in results] == [means, [0, 3, 7], columns]


def test_a_grid_is_split_by_rows_first_and_joined_again():
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    parts = run("XlaSplitND", "num_splits = [2, 2], paddings = [1, 0]", [("tensor<3x4xf32>", x)], ["f32"] * 4)
    assert [part.tolist() for part in parts[1:3]] == [[[2, 3], [6, 7]], [[8, 9], [0, 0]]]
    operands = [("tensor<2x2xf32>", part) for part in parts]
    assert run("XlaConcatND", "num_concats = [2, 2], paddings = [1, 0]", operands, ["f32"])[0].tolist() == x.tolist()


def test_a_window_far_larger_than_its_image_is_refused():
    attributes = {"ksize": (1, 10**6, 10**6, 1), "strides": (1, 1, 1, 1), "padding": "SAME"}
    with pytest.raises(NoValues, match="more padding"):
        Computation(Node("tf.MaxPool", [Tensor(None, "f32")], attributes, ["f32"]))([np.ones((1, 2, 2, 1), np.float32)])


def decode(data, limits=None):
    return run("DecodeImage", "", [("tensor<!tf_type.string>", np.array(data, object))], ["ui8"], limits)


def image_file(format, side):
    file = io.BytesIO()
    Image.effect_mandelbrot((side, side), (-2, -1, 1, 1), 9).convert("RGB").save(file, format)
    return file.getvalue()


@pytest.mark.parametrize("format", ["BMP", "GIF", "JPEG", "PNG"])
def test_an_image_file_that_is_cut_short_has_no_values(format):
    data = image_file(format, 24)
    with pytest.raises(irtool.NoValuesError, match="cannot decode"):
        decode(data[: len(data) * 3 // 4])


@pytest.mark.parametrize("format", ["BMP", "GIF", "JPEG", "PNG"])
def test_the_pixels_of_an_image_file_count_against_the_limit(format):
    with pytest.raises(irtool.Error, match="--max-memory"):
        decode(image_file(format, 100), irtool.interpreter.Limits(memory=20_000))


def test_a_reducer_without_ranks_is_not_taken_for_elementwise():
    text = """func.func @main(%x: tensor<4xf32>, %zero: tensor<f32>) -> tensor<f32> {
      %y = "tf.XlaReduce"(%x, %zero) {dimensions_to_reduce = [0], reducer = @add}
        : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
      return %y : tensor<f32>
    }
    func.func private @add(%a: tensor<f32>, %b: tensor<f32>) -> tensor<*xf32> {
      %pair = "tf.Pack"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<*xf32>
      %sum = "tf.L2Loss"(%pair) : (tensor<*xf32>) -> tensor<*xf32>
      return %sum : tensor<*xf32>
    }"""
    with pytest.raises(irtool.NoValuesError, match="not elementwise"):
        irtool.run(text)
