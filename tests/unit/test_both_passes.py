"""Properties of both shape passes. Their behaviour, case by case, is in tests/lit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import ANY, Program, Run

import irtool

STATIC = "tensor<4x8xf32>"

both_passes = pytest.mark.parametrize("pipeline", ["tf-shape-inference", "refine-shapes"])
seeded = settings(max_examples=40, derandomize=True, deadline=None)
randoms = st.randoms(use_true_random=True)


@both_passes
@seeded
@given(randoms)
def test_output_verifies_and_a_second_run_changes_nothing(pipeline, random):
    once = irtool.run_pass_pipeline(Program(random).text(), pipeline)
    assert irtool.run_pass_pipeline(once, pipeline) == once


@both_passes
@seeded
@given(randoms)
def test_no_run_contradicts_a_type(pipeline, random):
    module = irtool.parse(Program(random).text())
    module.run(pipeline)
    # Like TensorFlow's, that pass trusts a `shape_invariant` loop entered with an unknown size to run.
    fewest_invariant_trips = int(pipeline == "tf-shape-inference")
    for _ in range(4):
        for type, rows in Run(module, random, fewest_invariant_trips).seen:
            assert type.shape in (None, (None, None), (None, 3), (rows, None), (rows, 3))


def main_signature(pipeline, text):
    module = irtool.parse(text)
    module.run(pipeline)
    return str(irtool.ir.function_type(module.lookup("main")))


def function(name, type, body):
    start = f'%x = "tf.Relu"(%a) : ({type}) -> {ANY}'
    return f"func.func @{name}(%a: {type}) -> {ANY} {{\n{start}\n{body}\nreturn %r : {ANY}\n}}\n"


@pytest.mark.parametrize(("depth", "calls"), [(2000, ["%r"]), (60, ["%q", "%r"])])
@both_passes
def test_deep_and_shared_calls(pipeline, depth, calls):
    def level(index):
        body = "\n".join(
            f'{name} = "tf.PartitionedCall"(%x) {{f = @f{index + 1}}} : ({ANY}) -> {ANY}' for name in calls
        )
        return function(f"f{index}", ANY, body) if index else function("main", STATIC, body)

    last = function(f"f{depth}", ANY, f'%r = "tf.Neg"(%x) : ({ANY}) -> {ANY}')
    assert main_signature(pipeline, "".join(map(level, range(depth))) + last) == f"({STATIC}) -> {STATIC}"


@both_passes
def test_deeply_nested_loops(pipeline):
    body = f'%r = "tf.Neg"(%x300) : ({ANY}) -> {ANY}'
    for level in range(300, 0, -1):
        test = f'^bb0(%c: {ANY}):\n%p = "tf.Unknown"() : () -> tensor<i1>\n"tf.Yield"(%p) : (tensor<i1>) -> ()'
        trip = f'^bb0(%x{level}: {ANY}):\n{body}\n"tf.Yield"(%r) : ({ANY}) -> ()'
        regions = f"({{{test}}}, {{{trip}}}) {{is_stateless = true}}"
        body = f'%r = "tf.WhileRegion"(%x{level - 1 or ""}) {regions} : ({ANY}) -> {ANY}'
    assert main_signature(pipeline, function("main", STATIC, body)) == f"({STATIC}) -> {STATIC}"


@pytest.mark.parametrize(("width", "expected"), [(3, "tensor<?x8xf32>"), (40, ANY)])
def test_growth_that_reaches_one_more_loop_value_on_each_trip(width, expected):
    """The wide loop outlasts the rounds of guessing, and its result is left as declared."""
    types, names = ", ".join([ANY] * width), [f"%v{index}" for index in range(width)]
    label = f"^bb0({', '.join(f'{name}: {ANY}' for name in names)}):"
    body = f"""%rest:{width - 1}, %r = "tf.WhileRegion"({", ".join(["%x"] * width)}) ({{
      {label}
      %p = "tf.Unknown"() : () -> tensor<i1>
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }}, {{
      {label}
      %axis = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
      %grown = "tf.ConcatV2"(%v0, %v0, %axis) : ({ANY}, {ANY}, tensor<i32>) -> {ANY}
      "tf.Yield"(%grown, {", ".join(names[:-1])}) : ({types}) -> ()
    }}) {{is_stateless = true}} : ({types}) -> ({types})"""
    assert main_signature("tf-shape-inference", function("main", STATIC, body)) == f"({STATIC}) -> {expected}"


def test_the_search_for_writes_gives_up_where_too_many_lists_meet():
    kind, lines = "tensor<!tf_type.variant<tensor<*xf32>>>", ['%n = "tf.Unknown"() : () -> tensor<i32>']
    lines += [
        f'%l{index} = "tf.EmptyTensorList"(%n, %n) : (tensor<i32>, tensor<i32>) -> {kind}' for index in range(110)
    ]
    arms = ", ".join(f'{{"tf.Yield"(%l{index}) : ({kind}) -> ()}}' for index in range(110))
    lines += [
        f'%any = "tf.CaseRegion"(%n) ({arms}) {{is_stateless = true}} : (tensor<i32>) -> {kind}',
        f'%more = "tf.TensorListPushBack"(%any, %x) : ({kind}, {ANY}) -> {kind}',
        f'%r = "tf.Neg"(%x) : ({ANY}) -> {ANY}',
    ]
    text = irtool.run_pass_pipeline(function("main", STATIC, "\n".join(lines)), "tf-shape-inference")
    assert sum(STATIC in line for line in text.splitlines() if "EmptyTensorList" in line) == 100
