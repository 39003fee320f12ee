"""The differential tester notices a wrong verdict and a false condition. TensorFlow's answers are written out here."""

from random import Random

import numpy as np
import pytest
from test_verifier_ops import module_of

from irtool.opdefs.parts import rule
from irtool.shapes import at_most, require


@pytest.mark.parametrize(
    ("result", "complaint", "kinds"),
    [
        ("2xf32", "", []),
        ("2xf32", "no", ["other verdict"]),
        ("3xf32", "", ["other verdict"]),
        ("3xf32", "no", ["other words"]),
        ("3xf32", "'tf.Neg' op requires the same shape for all operands and results", []),
    ],
)
def test_a_verdict_is_held_to_tensorflows(tool, result, complaint, kinds):
    against = tool("differential.against_verifier")
    findings = against.compare(against.Mutant(module_of(f"Neg(2xf32) -> {result} |"), complaint))
    assert [finding.kind for finding in findings] == kinds


@pytest.mark.parametrize(("limit", "kinds"), [(3, []), (2, ["wrong claim"])])
def test_a_condition_is_held_to_a_run(tool, monkeypatch, limit, kinds):
    def limited(x):
        for size in x.shape or ():
            if not isinstance(size, int):
                require(at_most(size, limit), "too long")
        return x.shape

    monkeypatch.setitem(rule.users, "tf.Neg", limited)
    samples = tool("differential.samples")
    sample = samples.Sample("Neg", {"T": "f32"}, [[np.zeros((3, 3, 3))]])
    findings = tool("differential.against_run").compare(sample, [samples.Result((3, 3, 3), None)], Random(0))
    assert [finding.kind for finding in findings] == kinds
