"""A user's rule displaces all that the compatible pass has built in for an op."""

import re

import pytest

import irtool
from irtool.opdefs import parts

MODULE = """
func.func @main(%x: tensor<2x3xf32>) -> tensor<*xf32> {{
  %one = "tf.Const"() {{value = dense<1.0> : tensor<f32>}} : () -> tensor<f32>
  %r = "tf.{op}"({operands}) : ({types}) -> tensor<*xf32>
  return %r : tensor<*xf32>
}}
"""
TYPES = {"%x": "tensor<2x3xf32>", "%one": "tensor<f32>"}


@pytest.fixture
def refined(monkeypatch):
    def run(op, operands, rule):
        monkeypatch.setitem(parts.rule.users, f"tf.{op}", rule)
        text = MODULE.format(op=op, operands=", ".join(operands), types=", ".join(map(TYPES.get, operands)))
        return re.search(r"@main.* -> (\S+)", irtool.run_pass_pipeline(text, "tf-shape-inference"))[1]

    return run


@pytest.mark.parametrize(
    "case",
    ["AddV2 %x %x", "AddV2 %one %one", "Relu %x", "Identity %x", "ZerosLike %x", "Cast %x", "DrawBoundingBoxes %x %x"],
)
def test_the_rule_decides(refined, case, monkeypatch):
    monkeypatch.setattr("irtool.pipeline.verify", lambda module: None)  # No verifier would believe these shapes.
    op, *operands = case.split()
    assert refined(op, operands, lambda *operands: (7,)) == "tensor<7xf32>"


def test_the_rule_sees_the_operands_in_their_order(refined):
    assert refined("Mul", ["%one", "%x"], lambda first, second: second.shape) == "tensor<2x3xf32>"


def test_the_rule_gets_the_default_of_an_omitted_attribute(refined):
    def rule(a, b, *, transpose_a):
        return None if transpose_a else (a.dim(0), irtool.shapes.UNKNOWN)

    assert refined("LowerBound", ["%x", "%x"], lambda a, b: None) == "tensor<*xf32>"
