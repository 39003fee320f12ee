"""The record of what an op does besides giving results."""

import re
from pathlib import Path

import pytest

from irtool.opdefs.registry import definition_of


@pytest.mark.parametrize(
    ("op", "writes", "is_deterministic"),
    [
        ("tf.AddV2", False, True),
        ("tf.StatelessRandomUniformV2", False, True),
        ("tf.ReadVariableOp", False, True),
        ("tf.AssignVariableOp", True, True),
        ("tf.RandomUniform", True, False),
        ("tf.FractionalMaxPool", False, False),
        ("tf.PyFuncStateless", True, False),
        ("stablehlo.rng", True, False),
        ("my.unknown", True, False),
    ],
)
def test_what_ops_do(op, writes, is_deterministic):
    effects = definition_of(op).effects
    assert (effects.writes, effects.is_deterministic) == (writes, is_deterministic)


def test_no_code_compares_effects_with_a_constant():
    """That would be false for nearly all of TensorFlow's ops, whose records differ in other fields."""
    sources = [path for folder in ("irtool", "passes") for path in (Path(__file__).parents[2] / folder).rglob("*.py")]
    comparison = re.compile(r"\.effects (is|is not|in|not in|==|!=) \(?Effects\.")
    assert [path for path in sources if comparison.search(path.read_text("utf-8"))] == []
