"""`irtool reduce`."""

import shlex
import tempfile

import pytest
from commands import CONTRADICTION, EXAMPLES

import irtool
from irtool import cli
from irtool.pipeline import registry as pass_registry
from irtool.reduce import Reducer

T = "tensor<16x16xf32>"
WEIGHTS = ", ".join(f"{each}.5" for each in range(2, 18))
BRANCHES = f"""
func.func @main(%p: tensor<i1>, %x: {T}, %unused: {T}) -> ({T}, {T}) {{
  %0 = "tf.If"(%p, %x) {{then_branch = @yes, else_branch = @no, is_stateless = true}} : (tensor<i1>, {T}) -> {T}
  %1 = func.call @helper(%0) : ({T}) -> {T}
  return %1, %x : {T}, {T}
}}
func.func private @yes(%x: {T}) -> {T} {{
  %0 = "tf.Abs"(%x) : ({T}) -> tensor<*xf32>
  %1 = "tf.Exp"(%0) {{device = "gpu", _keep = 1}} : (tensor<*xf32>) -> {T} loc("exp")
  return %1 : {T}
}}
func.func private @no(%x: {T}) -> {T} {{
  %w = "tf.Const"() {{value = dense<[{WEIGHTS}]> : tensor<16xf32>}} : () -> tensor<16xf32>
  %0 = "tf.Mul"(%x, %w) : ({T}, tensor<16xf32>) -> {T}
  return %0 : {T}
}}
func.func private @helper(%x: {T}) -> {T} {{
  %0 = "tf.Sin"(%x) : ({T}) -> {T}
  %1 = "tf.Log"(%0) : ({T}) -> {T}
  return %1 : {T}
}}
"""


class Holds:
    def __init__(self, condition, capacity=1):
        self.condition, self.capacity = condition, capacity

    def first_failing(self, modules):
        texts = [irtool.parse(module.text()).text() for module in modules]  # Each is valid, also as text.
        return next((index for index, text in enumerate(texts) if self.condition(text)), None)


def reduced(module, condition, capacity=1):
    reducer = Reducer(module, Holds(condition, capacity), lambda reduction: None)
    reducer.run()
    return reducer.best.module


def names(module):
    return " ".join(op.name.rpartition(".")[2] for op in module.walk())


@pytest.mark.parametrize(
    ("needed", "ops", "shown"),
    [
        (["_keep"], "func Exp return", '"tf.Exp"(%arg0) {_keep = 1 : i64} : (tensor<1x1xf32>)'),
        (["tf.Exp", "(tensor<*xf32>)"], "func Exp return", "%arg0: tensor<*xf32>"),
        (["tf.Mul", "2.5"], "func Const Mul return", "dense<2.500000e+00> : tensor<1xf32>"),
        (["tf.If"], "func If return func return func return", "-> tensor<1x1xf32>"),
        (["call @helper", "tf.Log"], "func call return func Log return", "tensor<1x1xf32>"),
    ],
)
def test_only_what_is_needed_stays(needed, ops, shown):
    module = reduced(irtool.parse(BRANCHES), lambda text: all(each in text for each in needed))
    assert names(module) == f"module {ops}"
    assert shown in module.text()


def test_a_branch_and_a_call_give_way_to_their_bodies():
    def is_joined(text):
        module = irtool.parse(text)
        module.run("tf-functional-control-flow-to-regions,inline")
        sines = [
            op for op in module.walk() if op.name == "tf.Sin" and not isinstance(op.operands[0].owner, irtool.ir.Block)
        ]
        return any("tf.Exp" in str(op.operands[0].owner) for op in sines)

    assert names(reduced(irtool.parse(BRANCHES), is_joined)) == "module func Exp Sin return"


def test_a_graph_is_kept_if_needed_and_the_result_does_not_depend_on_the_cores():
    def condition(text):
        return 'wraps "tf.Conv2D"' in text

    one, many = (reduced(irtool.load(EXAMPLES / "convnet"), condition, capacity) for capacity in (1, 3))
    assert one.text() == many.text()
    assert names(one) == "module func graph island Conv2D yield fetch return"
    assert not irtool.analyze(one).has_errors


@pytest.fixture
def reduce(tmp_path, monkeypatch):
    monkeypatch.setattr(pass_registry, "_passes", dict(pass_registry._passes))
    (tmp_path / "in.mlir").write_text(BRANCHES)

    def run(*words):
        assert cli._dispatch(["reduce", str(tmp_path / "in.mlir"), "-o", str(tmp_path / "out.mlir"), *words]) == 0
        return irtool.load(tmp_path / "out.mlir")

    return run


def test_a_command_gets_the_file_name_as_text(reduce, tmp_path, monkeypatch):
    folder = tmp_path / "a b'$(c)"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert names(reduce("--test", 'grep -q tf.Log {} && test -f "{}"')) == "module func Log return"


def test_a_try_that_hangs_does_not_count(reduce, tmp_path):
    once = shlex.quote(str(tmp_path / "once"))
    test = f"grep -q tf.Log {{}} || {{ mkdir {once} && sleep 60; exit 1; }}"
    assert names(reduce("--test", test, "--timeout", "0.3")) == "module func Log return"


def test_a_pipeline_keeps_the_same_crash(reduce):
    @irtool.register_pass("mine")
    def mine(module):
        ops = {op.name for op in module.walk()}
        if "tf.Sin" in ops:
            raise KeyError(len(ops))
        raise KeyError(0)

    assert names(reduce("-p", "mine")) == "module func Sin return"


def test_a_pipeline_keeps_the_same_verifier_error(reduce):
    @irtool.register_pass("mine")
    def mine(module):
        for op in module.walk():
            if op.name in ("tf.Mul", "tf.Sin"):
                op.set_operands([])

    assert names(reduce("-p", "cse,mine")) == "module func Mul return"


def test_a_contradiction_loses_its_node_name(reduce, tmp_path):
    (tmp_path / "in.mlir").write_text(CONTRADICTION.replace("xf32>\n  return", 'xf32> loc("head")\n  return'))
    assert "loc(" not in reduce("-p", "refine-shapes").source.text


def test_a_pipeline_keeps_a_changed_value(reduce, tmp_path):
    (tmp_path / "in.mlir").write_text(f"""func.func @main(%x: {T}) -> {T} {{
      %0 = "tf.Identity"(%x) : ({T}) -> {T}
      %1 = "tf.ZerosLike"(%0) : ({T}) -> {T}
      %2 = "tf.Identity"(%1) : ({T}) -> {T}
      return %2 : {T}
    }}""")

    @irtool.register_pass("mine")
    def mine(module):
        for op in module.walk():
            op.name = op.name.replace("Zeros", "Ones")

    module = reduce("-p", "mine")
    assert names(module) == "module func ZerosLike return" and "tensor<1x1xf32>" in module.text()


def test_the_best_so_far_is_kept_on_an_interrupt(reduce, tmp_path):
    @irtool.register_pass("mine")
    def mine(module):
        if "Sin" in names(module):
            raise KeyboardInterrupt if len(module.functions) == 1 else KeyError

    with pytest.raises(KeyboardInterrupt):
        reduce("-p", "cse,mine")
    kept = irtool.load(tmp_path / "out.mlir")
    assert "Sin" in names(kept) and len(kept.functions) == 2


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--test", "true"], "must have {}"),
        (["--test", "false {}"], "does not exit with 0"),
        (["-p", "cse"], "no error"),
    ],
)
def test_there_must_be_a_failure(reduce, tmp_path, words, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        reduce(*words)
    assert not (tmp_path / "out.mlir").exists()
