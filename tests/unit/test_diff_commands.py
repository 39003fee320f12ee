"""Comparing from the command line: `diff`, `check --same-values` and `-verify-values`."""

import json

import numpy as np
import pytest
from short_diffs import XY
from short_modules import module

from irtool import cli


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"old": "a = Mul(x, 0.0)", "zeros": "a = ZerosLike(x)", "wrong": "a = Mul(x, 1.5)", "custom": "a = Foo(x)"}
    for name, line in texts.items():
        (tmp_path / f"{name}.mlir").write_text(
            module(
                {"x": "?x3xf32"},
                line,
                "b = EnsureShape(x) {shape = #tf_type.shape<?x3>}",
                "c = AddV2(a, b)",
                "d = EnsureShape(c) {shape = #tf_type.shape<?x3>}",
                "d",
            )
        )
    return tmp_path


@pytest.mark.parametrize(
    ("words", "status"),
    [(["old"], 0), (["zeros"], 0), (["zeros", "--strict"], 1), (["wrong"], 1), (["custom"], 3)],
)
def test_exit_status(files, words, status):
    assert cli._dispatch(["diff", "old.mlir", f"{words[0]}.mlir", *words[1:]]) == status


def test_json_the_saved_input_and_the_picture(files, capfd):
    cli._dispatch(["diff", "old.mlir", "wrong.mlir", "--json", "--save", "in.npz", "-o", "changes.dot"])
    report = json.loads(capfd.readouterr().out)
    (found,) = report["functions"]
    assert (report["verdict"], found["parting"]["detail"], found["parting"]["line"]) == ("differs", "0.0 → 1.5", 10)
    assert list(np.load("in.npz")["x"].shape) == found["witness"]["x"]
    assert "0.0 → 1.5" in (files / "changes.dot").read_text()


@pytest.mark.parametrize(("new", "status"), [("old", 0), ("zeros", 0), ("wrong", 1), ("custom", 1)])
def test_in_the_gate(files, capfd, new, status):
    words = ["check", f"{new}.mlir", "--against", "old.mlir", "--same-values", "--format", "github"]
    assert cli._dispatch(words) == status
    assert ("::error file=wrong.mlir,line=10" in capfd.readouterr().out) == (new == "wrong")


PLUGIN = """
import irtool
from irtool.rewrite import apply_patterns, pattern

@pattern("tf.Neg")
def harmless(op, rewriter):
    return rewriter.create("tf.Mul", [op.operands[0], rewriter.constant(-1.0)])

@pattern("tf.Sub")
def swaps(op, rewriter):
    return rewriter.create("tf.AddV2", op.operands)

irtool.register_pass("values-kept", per_function=True)(lambda module, f: apply_patterns(f, [harmless]))
irtool.register_pass("values-lost", per_function=True)(lambda module, f: apply_patterns(f, [harmless, swaps]))
"""


def test_verify_values_names_the_pass_and_the_pattern(files, capfd):
    (files / "value_passes.py").write_text(PLUGIN)
    (files / "in.mlir").write_text(module(XY, "a = Neg(x)", "b = Sub(a, y)", "c = Neg(b)", "c"))
    words = ["opt", "in.mlir", "--load", "value_passes.py", "-verify-values", "-tf-standard-pipeline"]
    assert cli._dispatch([*words, "-values-kept"]) == 0
    assert cli._dispatch([*words, "-values-lost"]) == 1
    errors = capfd.readouterr().err
    assert "pass 'values-lost' changed values" in errors
    assert "swaps" in errors and "harmless" not in errors
