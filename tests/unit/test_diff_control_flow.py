"""`irtool.diff` on branches, loops, calls and variables."""

import re

import pytest
from graphs import FLOAT, node
from short_diffs import V, X, compared, helper
from short_modules import ALIASES, module
from test_run import NESTED_LOOPS, TF1_BRANCH, loaded, scalar

import irtool


def branching(threshold, *lines):
    rare = helper("rare", *lines)
    test = ["m = Sum(x, [0, 1])", f"t = Equal(m, {threshold}) : i1"]
    call = "y = If(t, x) {then_branch = @rare, else_branch = @usual, is_stateless = true}"
    return module(X, *test, call, "y", functions=[rare, helper("usual", "x")])


def test_a_change_that_no_input_reaches_is_unknown():
    old, new = branching(1234.567, "y = Neg(x)", "y"), branching(1234.567, "y = Abs(x)", "y")
    assert "no input reached 'layer/y'" in str(irtool.diff(old, new))
    assert irtool.diff(old, new).verdict == "unknown"
    assert irtool.diff(old, new, {"x": [[1234.567]]}).verdict == "differs"
    assert irtool.diff(old, old).verdict == "proved"


@pytest.mark.parametrize(("asserted", "verdict"), [("t", "tested"), ("other", "unknown")])
def test_an_assertion_that_runs_only_to_fail_need_not_run(asserted, verdict):
    def guarded(summarize):
        flag = {"c": "*xi1"}
        check = f'"tf.Assert"(%c, %c) {{summarize = {summarize}}} : (tensor<*xi1>, tensor<*xi1>) -> ()'
        functions = [helper("fine", "c", arguments=flag), helper("failing", check, "c", arguments=flag)]
        tests = ["m = Sum(x, [0, 1])", "t = NotEqual(m, 1234.567) : i1", "other = Less(m, 0.0) : i1"]
        call = f"y = If(t, {asserted}) {{then_branch = @fine, else_branch = @failing, is_stateless = false}} : i1"
        return module(X, *tests, call, "x", functions=functions)

    assert irtool.diff(guarded(3), guarded(4)).verdict == verdict


@pytest.mark.parametrize(("tested", "verdict"), [("one", "tested"), ("square", "unknown")])
def test_the_side_of_a_switch_that_constants_rule_out_need_not_run(tmp_path, tested, verdict):
    graph = TF1_BRANCH.replace(node("test", "Less", "x", "zero", T=FLOAT), "") + scalar("one", 1)
    graph += node("square", "Square", "x", T=FLOAT) + node("test", "Less", tested, "zero", T=FLOAT)
    old, new = [loaded(tmp_path, each, "merge") for each in (graph, graph.replace('"Neg"', '"Abs"'))]
    assert irtool.diff(old, new).verdict == verdict


def looping(*body, limit="3"):
    state = {"i": "!i32", "x": "!f32", "v": "!r"}
    functions = [
        helper("cond", f"t = Less(i, {limit}) : i1", "t", arguments=state),
        helper("body", "j = AddV2(i, 1) : i32", *body, "j y v", arguments=state),
    ]
    loop = (
        '%l:3 = "tf.While"(%i, %x, %v) {cond = @cond, body = @body, is_stateless = false} : (!i32, tensor<3xf32>, !r)'
    )
    last = '%y = "tf.Identity"(%l#1) : (!f32) -> !f32'
    return module(V, "i = Identity(0) : i32", f"{loop} -> (!i32, !f32, !r)", last, "y", functions=functions)


READS = ("w = ReadVariableOp(v)", "y = Mul(x, w)")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (looping(*READS), looping("w = ReadVariableOp(v)", "y = Mul(w, x)"), "proved"),
        (looping(*READS), looping(*READS, limit="4"), "differs"),
        (looping(*READS, "AssignVariableOp(v, y)"), looping(*READS), "differs"),
        (looping(*READS, "AssignVariableOp(v, x)"), looping("AssignVariableOp(v, x)", *READS), "differs"),
        (
            looping(*READS, "AssignAddVariableOp(v, x)"),
            looping(*READS, "s = AddV2(w, x)", "AssignVariableOp(v, s)"),
            "tested",
        ),
    ],
)
def test_loops_and_state(old, new, verdict):
    assert irtool.diff(old, new).verdict == verdict


def counting(update):
    """Text without weights has its variables drawn, so this one counts in steps from wherever it starts."""
    lines = ["w = ReadVariableOp(v)", "n = AddV2(w, 1.0)", update, "AssignVariableOp(v, u)", "x"]
    return module(V, *lines)


def test_a_mistake_that_only_many_calls_show():
    comparison = irtool.diff(counting("u = Minimum(n, 90.0)"), counting("u = Minimum(n, 90.5)"))
    assert comparison.verdict == "differs"
    assert re.search(r"in call (8|9)\d", comparison.functions[0].differences[0].description)
    assert comparison.functions[0].parting.detail == "90.0 → 90.5"


def test_rounding_that_piles_up_over_many_calls_is_no_difference():
    def chaotic(*update):
        return module(V, "w = ReadVariableOp(v)", "s = Sin(w)", *update, "AssignVariableOp(v, u)", "x")

    assert irtool.diff(chaotic("u = RealDiv(s, 0.3)"), chaotic("u = Mul(s, 3.3333333)")).verdict == "tested"


@pytest.mark.parametrize("pipeline", ["tf-functional-control-flow-to-regions", "inline"])
def test_regions_are_proved_the_same_as_functions(pipeline):
    text = looping(*READS, "AssignAddVariableOp(v, x)")
    rewritten = irtool.parse(text)
    rewritten.run(f"tf-shape-inference,{pipeline}")
    assert irtool.diff(text, rewritten).verdict == "proved"


@pytest.mark.parametrize("escape", ["", '"tf.Unknown"(%v) : (!r) -> ()'])
def test_a_lost_control_edge_is_no_proof(escape):
    def graph(control):
        return f"""{ALIASES} func.func @main(%v: !r, %x: tensor<3xf32>) -> !f32 {{
          %y = tf_executor.graph {{
            %done = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!r, tensor<3xf32>) -> ()
            %read, %c = tf_executor.island({control}) wraps "tf.ReadVariableOp"(%v) : (!r) -> !f32
            tf_executor.fetch %read, %done : !f32, !tf_executor.control
          }}
          {escape}
          return %y : !f32
        }}"""

    comparison = irtool.diff(graph("%done"), graph(""))
    assert comparison.verdict == "unknown"
    assert "nothing orders 'tf.AssignVariableOp' and 'tf.ReadVariableOp'" in str(comparison)


@pytest.mark.parametrize(
    ("graph", "output", "before", "after"),
    [
        (NESTED_LOOPS, "outer/exit", "float_val: 50", "float_val: 60"),
        (TF1_BRANCH, "merge", '"pivot" op: "Identity" input: "switch"', '"pivot" op: "Identity" input: "switch:1"'),
    ],
)
def test_tf1_control_flow(tmp_path, graph, output, before, after):
    old, same, new = [loaded(tmp_path, each, output) for each in (graph, graph, graph.replace(before, after))]
    limits = irtool.Limits(steps=20_000)
    assert irtool.diff(old, same).verdict == "proved"
    assert irtool.diff(old, new, {"x": 3}, limits=limits).verdict == "differs"


def test_recursion_is_proved_only_by_equal_text():
    text = module(X, "y = LegacyCall(x) {f = @f}", "y", functions=[helper("f", "y = LegacyCall(x) {f = @f}", "y")])
    assert irtool.diff(text, text).verdict == "proved"
    assert irtool.diff(text, text.replace("@f}", "@f, _a = 1}"), limits=irtool.Limits(steps=100)).verdict == "unknown"


def test_exponentially_many_calls_are_not_followed():
    twice = "a = LegacyCall(x) {{f = @f{0}}}; y = LegacyCall(a) {{f = @f{0}}}; y"
    functions = [helper(f"f{depth}", *twice.format(depth + 1).split("; ")) for depth in range(60)]
    text = module(X, "y = LegacyCall(x) {f = @f0}", "y", functions=[*functions, helper("f60", "y = Neg(x)", "y")])
    assert irtool.diff(text, text).verdict == "proved"
    changed = irtool.diff(text, text.replace("Neg", "Abs"), limits=irtool.Limits(steps=100))
    assert (changed.verdict, "over 100,000 calls" in str(changed)) == ("unknown", True)


def test_a_change_in_a_loop_that_makes_no_trip_need_not_run():
    old, new = looping(*READS, limit="0"), looping("y = Neg(x)", limit="0")
    assert irtool.diff(old, new).verdict == "tested"


def test_a_loop_that_no_longer_ends_is_unknown():
    old = looping(*READS)
    comparison = irtool.diff(old, old.replace("dense<1>", "dense<0>"), limits=irtool.Limits(steps=5000))
    assert (comparison.verdict, "more than 50 trips" in str(comparison)) == ("unknown", True)


def test_another_variable_of_the_same_shape_is_no_proof():
    def reading(name):
        return module(
            {}, f'v = VarHandleOp() {{container = "", shared_name = "{name}"}} : r', "y = ReadVariableOp(v)", "y"
        )

    assert irtool.diff(reading("a"), reading("b")).verdict == "differs"
    assert irtool.diff(reading("a"), reading("b"), ignore_weights=True).verdict == "proved"


def test_two_arguments_may_be_one_variable():
    arguments = {"w": "!r", **V}
    old = "a = ReadVariableOp(w); AssignVariableOp(v, x); a"
    assert compared(arguments, old, "AssignVariableOp(v, x); a = ReadVariableOp(w); a").verdict == "tested"
    assert (
        compared(arguments, old, "b = ReadVariableOp(w); AssignVariableOp(v, x); a = Identity(b); a").verdict
        == "proved"
    )
