"""The causes that `irtool explain` names, and its traces of contradictions."""

import pytest
from commands import EXAMPLES
from views import ANY, call, constant, function, main, op, rows, signature, two_layers

import irtool

SIZES = "tensor<*xi64>"


def causes(text, target):
    return {trace.cause.kind: trace.cause for trace in irtool.explain(text, target).subjects[0].traces}


def test_a_size_that_grew_too_long_is_not_blamed_on_data():
    arguments = ", ".join(f"%a{i}: tensor<?xf32>" for i in range(140))
    sums = [op(f"s{i}", "AddV2", f"s{i - 1} a{i}:tensor<?xf32>") for i in range(1, 140)]
    text = function("main", arguments, op("s0", "Neg", "a0:tensor<?xf32>"), *sums, op("r", "Neg", "s139"))
    found = causes(text, "%r")
    assert set(found) == {"limit", "input"}
    assert "grew too long" in found["limit"].reason


def test_a_reshape_to_sizes_that_are_not_followed_is_not_blamed_on_data():
    text = main(
        "tensor<?x?xf32>",
        op("n", "Shape", "y", type=SIZES),
        op("f", "Cast", f"n:{SIZES}"),
        op("e", "Exp", "f", "exp"),
        op("m", "Cast", "e", type=SIZES),
        op("r", "Reshape", f"y m:{SIZES}"),
    )
    assert [(kind, cause.where.node) for kind, cause in causes(text, "%r").items()] == [("limit", "exp")]


def test_sizes_that_are_computed_from_data_are_blamed_on_it():
    text = main(
        "tensor<2xf32>",
        op("e", "Exp", "y", "exp"),
        op("m", "Cast", "e", type=SIZES),
        constant("one", "tensor<f32>"),
        op("r", "Fill", f"m:{SIZES} one:tensor<f32>"),
    )
    assert [(kind, cause.where.node) for kind, cause in causes(text, "%r").items()] == [("data", "exp")]


def test_scratch_space_is_the_kernels_choice():
    types = ", ".join([ANY, *["tensor<3xf32>"] * 4])
    norm = f'%n:6 = "tf.FusedBatchNormV3"(%y, %w, %w, %w, %w) : ({types}) -> ({", ".join([ANY] * 6)}) loc("norm")'
    text = main("tensor<1x2x2x3xf32>", constant("w", "tensor<3xf32>"), norm, op("r", "Neg", "n#0"))
    assert set(causes(text, "norm:5")) == {"kernel"}


def test_a_cause_inside_a_body_that_two_signatures_share_is_found():
    body = function("body", f"%x: {ANY}", op("w", "Where", "x", "where", type=SIZES), op("r", "Cast", f"w:{SIZES}"))
    text = signature("one") + signature("two", type="tensor<?x5xf32>") + body
    assert set(causes(text, "where")) == {"data"}


def test_a_rank_that_depends_on_sizes_is_not_blamed_on_data():
    assert set(causes(main("tensor<?x1xf32>", op("r", "Squeeze", "y")), "%r")) == {"limit"}


@pytest.mark.parametrize("target", ["scores", "net/head/Relu", "head/Relu", "head"])
def test_a_value_is_found_by_its_key_its_node_or_its_scope(show, target):
    assert rows(show("explain", two_layers(), target))[0].endswith(") is f32 [x_0, 2]")


def test_a_node_is_found_by_its_callers_scope(show):
    layer = function("layer", f"%x: {ANY}", op("r", "Neg", "x", "Neg"))
    calls = call("a", "layer", "y", "first/PartitionedCall"), call("r", "layer", "a", "second/PartitionedCall")
    assert show("explain", main("tensor<2xf32>", *calls) + layer, "second/Neg").startswith("second/Neg (Neg in @layer")


def test_conflicting_sizes_are_traced_to_where_they_part(show):
    lines = rows(show("explain", (EXAMPLES / "unet.mlir").read_text(), "--input", "image=1,30,32,4"))
    assert lines[2:9] == [
        "the sizes part after down1/pool (MaxPool in @unet, line 4), where axis 1 is 15",
        "in operand 0, axis 1 is 16:",
        "down1/pool MaxPool f32 [1, 15, 16, 4]",
        "down2/pool MaxPool f32 [1, 8, 8, 4]",
        "up1/shuffle DepthToSpace f32 [1, 16, 16, 1]",
        "in operand 4, axis 1 is 15:",
        "down1/pool MaxPool f32 [1, 15, 16, 4]",
    ]
    assert show.status == 1


def test_a_value_after_a_contradiction_is_traced_to_both_sources(show):
    lines = rows(show("explain", two_layers(second_inputs=9), "scores"))
    assert "in operand 0, axis 1 is 8, and comes from net/hidden/kernel:" in lines
    assert "in operand 1, axis 0 is 9, and comes from net/head/kernel:" in lines
    assert lines[-1] == "scores output f32 *"
    assert show.status == 1


def test_a_wrong_rank_is_traced(show):
    text = main("tensor<2x3x4xf32>", op("a", "Neg", "y", "negated"), op("r", "MatMul", "a a"))
    assert "in operand 0, the rank is 3, and comes from x:" in rows(show("explain", text))


def test_a_failing_assertion_is_traced_through_its_comparison(show):
    scalar, truth = "tensor<i32>", "tensor<i1>"
    text = main(
        "tensor<6xf32>",
        op("n", "Size", "y", "size", type=scalar),
        constant("five", scalar, 5, "five"),
        op("same", "Equal", f"n:{scalar} five:{scalar}", "same", type=truth),
        f'"tf.Assert"(%same, %n) : ({truth}, {scalar}) -> () loc("check")',
        op("r", "Neg", "y"),
    )
    lines = rows(show("explain", text))
    assert "in operand 0 of same, the value is 6, and comes from x:" in lines
    assert "in operand 1 of same, the value is 5, and comes from five:" in lines


def test_the_casts_that_refining_inserts_are_no_causes():
    callee = function("callee", f"%x: {ANY}", op("r", "Neg", "x"), is_public=True)
    text = main("tensor<2xf32>", f"%r = func.call @callee(%y) : ({ANY}) -> {ANY}") + callee
    assert [(cause.kind, cause.where.function) for cause in irtool.explain(text).causes] == [("input", "callee")]
