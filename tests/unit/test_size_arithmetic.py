"""Sizes in narrow integers and in floats give what the kernels' arithmetic gives, up to the limit on inputs."""

import numpy as np
import pytest

from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule, evaluate, summarize
from irtool.opdefs.parts import full_name, rule
from irtool.shapes import UNKNOWN, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.magnitude import MAX_INPUT_ELEMENTS, note_shape
from irtool.shapes.polynomial import new_symbol
from irtool.shapes.spelling import spell


def run(op, *operands, dtype=None, **attributes):
    node = Node(full_name(op), operands, attributes, [dtype or operands[0].dtype])
    return summarize(node, evaluate(node, apply_rule(rule.find(node.op), node)))[0]


def scalar(element, dtype="i32"):
    return Tensor((), dtype, (element,))


def vector(*elements):
    return Tensor((len(elements),), "i32", elements)


def input_sizes(names, *fixed):
    sizes = [new_symbol(name) for name in names]
    note_shape((*sizes, *fixed))
    return sizes


def text(dim):
    return "?" if dim is UNKNOWN else spell(dim, lambda symbol: symbol.name)


@pytest.mark.parametrize("length", [0, 48_695, 48_696, 96_000, MAX_INPUT_ELEMENTS])
def test_int32_arithmetic_wraps_around(length):
    (n,) = input_sizes("n")
    (size,) = run("FloorDiv", run("AddV2", run("Mul", scalar(n), scalar(44100)), scalar(7)), scalar(48000)).value
    expected = (np.array([length], np.int32) * np.int32(44100) + np.int32(7))[0] // 48000
    assert substitute(size, lambda _: length) == eval(text(size), {"n": length}) == expected


def test_the_sizes_of_one_input_multiply_without_wrapping():
    b, h, w = input_sizes("bhw", 3)
    assert run("Prod", vector(b, h, w, 256), scalar(0)).value == (256 * b * h * w,)
    assert run("Prod", vector(b, (h + 1) // 2, (w + 1) // 2, 64), scalar(0)).value[0].may_wrap is False
    assert run("Prod", vector(b, h, h), scalar(0)).value[0].may_wrap
    assert run("Mul", scalar(b), scalar(*input_sizes("n"))).value[0].may_wrap


def test_the_size_that_flattens_a_tensor_does_not_wrap():
    b, h, w = input_sizes("bhw", 3)
    (flat,) = run("Prod", vector(h, w, 2048), scalar(0)).value
    assert flat.may_wrap
    assert run("Reshape", Tensor((b, h, w, 2048), "f32"), vector(b, flat)).shape == (b, 2048 * h * w)


def test_a_narrow_integer_holds_only_sizes_that_fit():
    (n,) = input_sizes("n")
    assert run("Cast", scalar(n), dtype="i16").value is None
    assert run("Cast", run("Minimum", scalar(n), scalar(200)), dtype="ui8").value is not None


NUMPY = {"Mul": np.multiply, "RealDiv": np.divide, "Floor": np.floor, "Ceil": np.ceil, "Round": np.rint}


def through_floats(size, op, constant, rounding, dtype):
    scaled = run(op, run("Cast", scalar(size), dtype=dtype), scalar(constant, dtype))
    return run("Cast", run(rounding, scaled), dtype="i32").scalar()


@pytest.mark.parametrize(
    ("op", "constant", "rounding", "dtype", "spelled"),
    [
        ("Mul", 0.5, "Floor", "f32", "n // 2"),
        ("Mul", 2.0, "Round", "f32", "2 * n"),
        ("RealDiv", 8.0, "Ceil", "f32", "(n + 7) // 8"),
        ("RealDiv", 160.0, "Ceil", "f32", "(n + 159) // 160"),
        ("RealDiv", 3.0, "Floor", "f64", "n // 3"),
        ("Mul", 1.5, "Floor", "f64", "(3 * n) // 2"),
        ("Mul", 1.5, "Floor", "f32", "?"),
        ("RealDiv", 41.0, "Floor", "f32", "?"),
    ],
)
def test_sizes_through_floats(op, constant, rounding, dtype, spelled):
    assert text(through_floats(*input_sizes("n"), op, constant, rounding, dtype)) == spelled


@pytest.mark.parametrize(("dtype", "kind"), [("f32", np.float32), ("f64", np.float64)])
@pytest.mark.parametrize("channels", [1, 80])
def test_a_size_that_passes_through_floats_is_what_they_give(dtype, kind, channels):
    (n,) = input_sizes("n", channels)
    largest = MAX_INPUT_ELEMENTS // channels
    lengths = np.concatenate([np.arange(2000), np.arange(largest - 2000, largest + 1)])
    cases = [("RealDiv", divisor) for divisor in [*range(1, 50), 160, 2.5]]
    for op, constant in cases + [("Mul", tenths / 10) for tenths in range(1, 26)] + [("Mul", 0.875)]:
        factor = kind(constant)
        ways = [NUMPY[op](lengths.astype(kind), factor)]
        if op == "RealDiv":
            ways.append(lengths.astype(kind) * (kind(1) / factor))
        for rounding in ("Floor", "Ceil", "Round"):
            size = through_floats(n, op, float(factor), rounding, dtype)
            for scaled in ways if size is not UNKNOWN else ():
                assert (eval(text(size), {"n": lengths}) == NUMPY[rounding](scaled)).all(), (op, constant, rounding)


def test_a_sum_of_ones_counts_them():
    h, w = input_sizes("hw")
    assert run("Sum", run("OnesLike", Tensor((h, 2), "i32")), scalar(0)).value == (h, h)
    total = run("Sum", run("Fill", vector(h, w), scalar(1.0, "f32"), dtype="f32"), vector(0, 1))
    assert run("Cast", total, dtype="i32").value == (h * w,)


def test_the_extremes_of_a_range_survive_moving_and_shifting():
    n, m = input_sizes("nm")
    rows, columns = (run("Range", scalar(0), scalar(size), scalar(1)) for size in (n, m))
    assert run("AddV2", run("Tile", rows, vector(m)), scalar(2)).extremes() == (2, n + 1)
    assert run("Sub", run("ExpandDims", rows, scalar(1)), columns).extremes() == (1 - m, n - 1)
    assert run("Sub", rows, rows).extremes() == (UNKNOWN, UNKNOWN)
    assert run("Slice", rows, vector(0), vector(m)).extremes() == (UNKNOWN, UNKNOWN)
    assert run("Range", scalar(5000), scalar(0), scalar(-3)).extremes() == (2, 5000)
