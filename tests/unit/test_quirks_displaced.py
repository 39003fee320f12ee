"""A user's rule displaces all that the compatible pass has built in for an op."""

import pytest
from irtool.passes import compat

from irtool import ir
from irtool.opdefs import parts
from irtool.syntax.reader import read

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
        module = read(ir.Source("test", text))  # Not verified: no verifier would believe these shapes.
        compat.run(module)
        return str(ir.function_type(module.lookup("main")).results[0])

    return run


@pytest.mark.parametrize(
    "case",
    ["AddV2 %x %x", "AddV2 %one %one", "Relu %x", "Identity %x", "ZerosLike %x", "Cast %x", "DrawBoundingBoxes %x %x"],
)
def test_the_rule_decides(refined, case):
    op, *operands = case.split()
    assert refined(op, operands, lambda *operands: (7,)) == "tensor<7xf32>"


def test_the_rule_sees_the_operands_in_their_order(refined):
    assert refined("Mul", ["%one", "%x"], lambda first, second: second.shape) == "tensor<2x3xf32>"


def test_the_rule_gets_the_default_of_an_omitted_attribute(refined):
    def rule(a, b, *, adj_x):
        return None if adj_x else (a.dim(0), 7)

    assert refined("BatchMatMulV2", ["%x", "%x"], rule) == "tensor<2x7xf32>"
