"""Functions under jit_compile. TensorFlow 2.21 gave each verdict, for a SavedModel with the same ops."""

import pytest

import irtool
from irtool.check import Task, check_file

ANY, NUMBER = "tensor<*xf32>", "tensor<i32>"
MARK = "attributes {tf._XlaMustCompile = true}"
GATHER = f"""
  %five = "tf.Const"() {{value = dense<5> : {NUMBER}}} : () -> {NUMBER}
  %y = "tf.Gather"(%x, %five) : ({ANY}, {NUMBER}) -> {ANY}"""
ASSERT = f"""
  %no = "tf.Const"() {{value = dense<false> : tensor<i1>}} : () -> tensor<i1>
  "tf.Assert"(%no, %x) : (tensor<i1>, {ANY}) -> ()
  %y = "tf.Neg"(%x) : ({ANY}) -> {ANY}"""
NEGATE = f'%y = "tf.Neg"(%x) : ({ANY}) -> {ANY}'


def through_text(source, result="y"):
    return f"""
  %text = "tf.AsString"({source}) : ({ANY}) -> tensor<*x!tf_type.string>
  %{result} = "tf.StringToNumber"(%text) : (tensor<*x!tf_type.string>) -> {ANY}"""


def call(callee, result="y", marks=""):
    return f"""
  %{result} = "tf.PartitionedCall"(%x) {{f = @{callee}, config = "", config_proto = "", executor_type = ""{marks}}}
    : ({ANY}) -> {ANY}"""


def private(name, body, mark=""):
    return f"func.func private @{name}(%x: {ANY}) -> {ANY} {mark} {{ {body}\n return %y : {ANY} }}\n"


def public(name, body, sizes="3x4"):
    return f"""func.func @{name}(%in: tensor<{sizes}xf32>) -> {ANY} {{
      %x = "tf.Identity"(%in) : (tensor<{sizes}xf32>) -> {ANY} {body}\n return %y : {ANY} }}\n"""


def program(body, mark=MARK, sizes="3x4"):
    return public("main", call("f"), sizes) + private("f", body, mark)


def loop(step):
    """`step` makes %next from the state %s and the counter %i."""
    return f"""
  %zero = "tf.Const"() {{value = dense<0> : {NUMBER}}} : () -> {NUMBER}
  %one = "tf.Const"() {{value = dense<1> : {NUMBER}}} : () -> {NUMBER}
  %count, %y = "tf.WhileRegion"(%zero, %x) ({{
  ^bb0(%i: {NUMBER}, %s: {ANY}):
    %more = "tf.LessEqual"(%i, %one) : ({NUMBER}, {NUMBER}) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }}, {{
  ^bb0(%i: {NUMBER}, %s: {ANY}):
    %j = "tf.AddV2"(%i, %one) : ({NUMBER}, {NUMBER}) -> {NUMBER}
    {step}
    "tf.Yield"(%j, %next) : ({NUMBER}, {ANY}) -> ()
  }}) {{is_stateless = true, shape_invariant}} : ({NUMBER}, {ANY}) -> ({NUMBER}, {ANY})"""


DOUBLE = f'%next = "tf.ConcatV2"(%s, %s, %zero) : ({ANY}, {ANY}, {NUMBER}) -> {ANY}'
DEEPEN = f'%next = "tf.ExpandDims"(%x, %zero) : ({ANY}, {NUMBER}) -> {ANY}'
FIRST_ROWS = f"""%rows = "tf.Range"(%zero, %j, %one) : ({NUMBER}, {NUMBER}, {NUMBER}) -> tensor<?xi32>
  %next = "tf.Gather"(%x, %rows) : ({ANY}, tensor<?xi32>) -> {ANY}"""


@pytest.fixture
def errors(tmp_path):
    def check(text):
        (tmp_path / "m.mlir").write_text(text)
        found = check_file(Task(str(tmp_path / "m.mlir"))).diagnostics
        return " ".join(each.message for each in found if each.severity == "error")

    return check


@pytest.mark.parametrize(("body", "message"), [(GATHER, "Index 5 is not in"), (ASSERT, "Assertion failed")])
def test_xla_checks_no_values(errors, body, message):
    assert message in errors(program(body, mark=""))
    assert not errors(program(body))
    assert not errors(program(call("g")) + private("g", body))
    assert not errors(public("main", call("f", marks=", _XlaMustCompile = true")) + private("f", body))


def test_a_function_that_both_run_leaves_the_signature_open():
    text = program(call("g"), sizes="?x4") + private("g", GATHER)
    assert [entry.data_decides for entry in irtool.analyze(text).exported] == [False]
    assert irtool.analyze(text + public("plain", call("g"), "?x4")).exported[1].data_decides


@pytest.mark.parametrize(
    ("step", "sizes", "message"),
    [
        (DOUBLE, "3x4", "size 0 of result #1 goes from 3 to 6"),
        (DOUBLE, "?x4", "no non-empty input can run"),
        (DEEPEN, "3x4", "goes from rank 2 to 3"),
        (FIRST_ROWS, "3x4", None),
        (f'%next = "tf.Neg"(%s) : ({ANY}) -> {ANY}', "?x4", None),
    ],
    ids=range(5),
)
def test_a_compiled_loop_keeps_its_shapes(errors, step, sizes, message):
    found = errors(program(loop(step), sizes=sizes))
    assert message in found if message else not found
    assert not errors(program(loop(step), mark="", sizes=sizes))


CONSTANT = f'%c = "tf.Const"() {{value = dense<1.0> : tensor<f32>}} : () -> {ANY}'


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        (program(through_text("%x")), True),
        (program(through_text("%x"), mark=""), False),
        (program(CONSTANT + through_text("%c")), False),
        (program(NEGATE + through_text("%x", "unused")), True),
        (program(call("g")) + private("g", through_text("%x")), True),
        (program(NEGATE + call("g", "unused")) + private("g", through_text("%x")), False),
        (public("main", NEGATE + call("f", "unused")) + private("f", through_text("%x"), MARK), False),
    ],
    ids=["used", "not compiled", "folded", "unused", "inlined", "inlined and pruned", "never called"],
)
def test_an_op_without_a_kernel_fails_unless_it_is_folded_or_pruned(errors, text, fails):
    assert "XLA has no kernel for AsString" in errors(text) if fails else not errors(text)


def test_a_compiled_function_takes_no_string(errors):
    text = "tensor<!tf_type.string>"
    assert "it takes a string" in errors(f"func.func @main(%s: {text}) -> {text} {MARK} {{ return %s : {text} }}")


def test_the_kernel_of_batch_norm_takes_rank_5():
    vector, vectors = "tensor<3xf32>", ", ".join(["tensor<3xf32>"] * 4)
    text = f"""func.func @main(%x: {ANY}, %v: {vector}) -> {ANY} {{
      %y:6 = "tf.FusedBatchNormV3"(%x, %v, %v, %v, %v) {{is_training = false}}
        : ({ANY}, {vectors}) -> ({ANY}, {vectors}, {ANY})
      return %y#0 : {ANY}
    }}"""
    assert irtool.signature_of(text, ["0=1,2,2,2,3"])[0].outputs[0].shape == (1, 2, 2, 2, 3)
    assert irtool.signature_of(text)[0].outputs[0].shape is None
    assert irtool.analyze(text, ["0=1,2,3"]).has_errors
