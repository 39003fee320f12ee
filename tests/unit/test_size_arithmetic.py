"""Sizes in narrow integers and in floats give what the kernels' arithmetic gives, within the bounds assumed."""

from bisect import bisect_left
from contextlib import nullcontext

import numpy as np
import pytest

from irtool.opdefs.binding import Node
from irtool.opdefs.inference import apply_rule, evaluate, summarize
from irtool.opdefs.parts import full_name, rule
from irtool.shapes import UNKNOWN, Tensor, minimum
from irtool.shapes.dims import substitute
from irtool.shapes.exactness import AssumedBounds
from irtool.shapes.magnitude import EVERYDAY_ELEMENTS, MAX_ELEMENTS, note_shape
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import new_symbol
from irtool.shapes.solving.points import Point
from irtool.shapes.spelling import spell


@pytest.fixture
def bounds():
    assumed = AssumedBounds(lambda symbol: True)
    with assumed:
        yield assumed.conditions


def spelled(bounds):
    return [spell_condition(each, lambda symbol: symbol.name) for each in bounds]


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


@pytest.mark.parametrize("length", [0, 48_695, 48_696, 96_000, EVERYDAY_ELEMENTS])
def test_int32_arithmetic_wraps_around(length):
    (n,) = input_sizes("n")
    (size,) = run("FloorDiv", run("AddV2", run("Mul", scalar(n), scalar(44100)), scalar(7)), scalar(48000)).value
    expected = (np.array([length], np.int32) * np.int32(44100) + np.int32(7))[0] // 48000
    assert substitute(size, lambda _: length) == eval(text(size), {"n": length}) == expected


def test_the_sizes_of_one_input_multiply_without_wrapping(bounds):
    b, h, w = input_sizes("bhw", 3)
    assert run("Prod", vector(b, h, w, 256), scalar(0)).value == (256 * b * h * w,)
    assert spelled(bounds) == ["256 * b * h * w <= 2147483647"]
    assert run("Prod", vector(b, (h + 1) // 2, (w + 1) // 2, 64), scalar(0)).value[0].may_wrap is False
    assert run("Prod", vector(b, h, h), scalar(0)).value[0].may_wrap
    assert run("Mul", scalar(b), scalar(*input_sizes("n"))).value[0].may_wrap


def test_no_bound_is_assumed_for_types_nor_of_a_size_that_data_decides():
    (n,) = input_sizes("n")
    for context in (nullcontext(), AssumedBounds(lambda symbol: False)):
        with context:
            assert run("Mul", scalar(n), scalar(3)).value[0].may_wrap
            assert through_floats(n, "RealDiv", 160.0, "Ceil", "f32") is UNKNOWN
            assert text(through_floats(minimum(n, 4000), "RealDiv", 8.0, "Floor", "f32")) == "min(4000, n) // 8"


def test_a_float_that_decides_no_integer_assumes_nothing(bounds):
    run("RealDiv", scalar(1.0, "f32"), run("Cast", scalar(*input_sizes("n")), dtype="f32"))
    assert not bounds


def test_a_float_keeps_its_bound_when_the_size_cancels(bounds):
    size = run("Cast", scalar(*input_sizes("n")), dtype="f32")
    assert run("Cast", run("Sub", run("AddV2", size, scalar(1.0, "f32")), size), dtype="i32").value == (1,)
    assert "n + 1 <= 16777216" in spelled(bounds)


@pytest.mark.parametrize(
    ("start", "delta", "length"), [(0.0, 1.0, "n"), (1.0, 0.5, "2 * n - 2"), (0.0, 2.5, "(2 * n + 4) // 5")]
)
def test_a_float_range_over_a_size_keeps_its_length(bounds, start, delta, length):
    size = run("Cast", scalar(*input_sizes("n")), dtype="f32")
    assert text(run("Range", scalar(start, "f32"), size, scalar(delta, "f32")).dim(0)) == length
    assert text(run("Range", size, scalar(start, "f32"), scalar(-delta, "f32")).dim(0)) == length
    assert bounds


def test_wrapping_cancels_in_the_size_of_a_tensor():
    n, m = input_sizes("n")[0], input_sizes("m")[0]
    rest = run("Sub", run("Sub", scalar(64), scalar(n)), scalar(m)).scalar()
    assert rest.may_wrap
    assert run("Pad", Tensor((n,), "f32"), Tensor((1, 2), "i32", (m, rest))).shape == (64,)
    twice = run("Mul", vector(n), scalar(2))
    assert run("Fill", twice, scalar(0)).shape == (2 * n,)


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
    ("op", "constant", "rounding", "dtype", "expected"),
    [
        ("Mul", 0.5, "Floor", "f32", "n // 2"),
        ("Mul", 2.0, "Round", "f32", "2 * n"),
        ("RealDiv", 8.0, "Ceil", "f32", "(n + 7) // 8"),
        ("RealDiv", 160.0, "Ceil", "f32", "(n + 159) // 160"),
        ("RealDiv", 3.0, "Floor", "f64", "n // 3"),
        ("Mul", 1.5, "Floor", "f64", "(3 * n) // 2"),
        ("Mul", 1.5, "Floor", "f32", "(3 * n) // 2"),
        ("Mul", 0.8, "Round", "f32", "(4 * n + 2) // 5"),
        ("RealDiv", 41.0, "Floor", "f32", "?"),
    ],
)
def test_sizes_through_floats(bounds, op, constant, rounding, dtype, expected):
    assert text(through_floats(*input_sizes("n"), op, constant, rounding, dtype)) == expected


@pytest.mark.parametrize(("dtype", "kind"), [("f32", np.float32), ("f64", np.float64)])
@pytest.mark.parametrize("offset", [0, -400])
def test_a_size_that_passes_through_floats_is_what_they_give_up_to_its_bound(bounds, dtype, kind, offset):
    (n,) = input_sizes("n")
    cases = [("RealDiv", divisor) for divisor in [*range(1, 50, 2), 10, 160, 2.5]]
    for op, constant in cases + [("Mul", tenths / 10) for tenths in range(1, 26)] + [("Mul", 0.875)]:
        factor = kind(constant)
        for rounding in ("Floor", "Ceil", "Round"):
            bounds.clear()
            size = through_floats(n + offset, op, float(factor), rounding, dtype)
            if size is UNKNOWN:
                continue
            beyond = bisect_left(
                range(MAX_ELEMENTS), True, key=lambda n: not all(map(Point(lambda _: n).meets, bounds))
            )
            assert beyond > 2**16
            lengths = np.concatenate([np.arange(1000), np.arange(beyond - 2000, beyond)])
            floats = (lengths + offset).astype(kind)
            for scaled in [NUMPY[op](floats, factor), *([floats * (kind(1) / factor)] if op == "RealDiv" else [])]:
                assert (eval(text(size), {"n": lengths}) == NUMPY[rounding](scaled)).all(), (op, constant, rounding)


def test_a_sum_of_ones_counts_them(bounds):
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
