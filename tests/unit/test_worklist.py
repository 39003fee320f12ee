"""The solver of -refine-shapes: late facts, sizes that sizes choose, and what each call needs."""

from functools import wraps

import pytest
from test_analysis import (
    ANY,
    FLAG,
    INT,
    IS_LONG,
    accepts,
    analysis_of,
    binary,
    branch,
    concat,
    const,
    loop,
    program,
    result_size,
    same_size,
    size,
    until,
)

import irtool
from irtool.opdefs.parts import rule

ONE = "tensor<1xi32>"
SIZES = [(0, 0), (1, 5), (2, 9), (5, 1), (9, 4), (14, 30)]


def sliced(name, tensor, begin=None, end=None):
    bounds = const(f"{name}_b", begin or 0, ONE) + const(f"{name}_e", end or 0, ONE) + const(f"{name}_s", 1, ONE)
    masks = f"begin_mask = {int(begin is None)}, end_mask = {int(end is None)}"
    operands = f"%{tensor}, %{name}_b, %{name}_e, %{name}_s"
    return bounds + f'%{name} = "tf.StridedSlice"({operands}) {{{masks}}} : ({ANY}, {ONE}, {ONE}, {ONE}) -> {ANY}\n'


def while_size(op, limit, body, test=None):
    compared = test or size("now", "out_x", 0)
    return const("limit", limit) + loop("out", "x", compared + binary("out_go", op, "now", "limit", result=FLAG), body)


def m_times(body):
    return size("m", "y", 0) + loop("out", "x", until("out", "m"), body)


def repeat(step, n, times):
    return n if times == 0 else repeat(step, step(n), times - 1)


def run_while(goes_on, step, n):
    return run_while(goes_on, step, step(n)) if goes_on(n) else n


GROW = concat("out_next", "out_x", "row")
REMAINDER = size("length", "out_x", 0) + const("four", 4) + binary("now", "FloorMod", "length", "four")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (IS_LONG + branch("long", sliced("then", "x", end=4), sliced("else", "x")), lambda n, m: min(n, 4)),
        (IS_LONG + branch("long", concat("then", "x", "y"), sliced("else", "y")), lambda n, m: n + m if n > 4 else m),
        (
            while_size("Greater", 2, sliced("out_next", "out_x", begin=3)),
            lambda n, m: run_while(lambda s: s > 2, lambda s: max(s - 3, 0), n),
        ),
        (
            while_size("Greater", 0, sliced("out_next", "out_x", begin=3)),
            lambda n, m: 0,
        ),
        (while_size("NotEqual", 0, GROW, REMAINDER), lambda n, m: -(-n // 4) * 4),
        (m_times(sliced("out_next", "out_x", begin=2)), lambda n, m: max(0, n - 2 * m)),
        (
            m_times(concat("longer", "out_x", "row") + sliced("out_next", "longer", begin=-6)),
            lambda n, m: repeat(lambda s: min(s + 1, 6), n, m),
        ),
        (m_times(sliced("out_next", "out_x", end=3)), lambda n, m: min(n, 3) if m else n),
        (m_times(sliced("first", "out_x", end=1) + concat("out_next", "out_x", "first")), lambda n, m: n and n + m),
        (m_times(concat("out_next", "y", "row")), lambda n, m: m + 1 if m else n),
        (
            while_size("Less", 20, concat("out_next", "out_x", "out_x")).replace("%out = ", "%long = ")
            + sliced("out", "long", end=20),
            lambda n, m: 20,
        ),
    ],
    ids=[
        "trim",
        "choose",
        "shrink to a limit",
        "shrink to nothing",
        "pad to a multiple",
        "shrink m times",
        "sliding cache",
        "trim again and again",
        "repeat the first row",
        "replace",
        "double until long enough",
    ],
)
def test_a_size_that_sizes_choose_is_an_expression(body, expected):
    assert [result_size(program(body), n=n, m=m) for n, m in SIZES] == [expected(n, m) for n, m in SIZES]


BREAKING = f"""{size("m", "y", 0)}{const("zero", 0)}{const("one", 1)}{const("ten", 10)}{const("no", "false", FLAG)}
  %i, %stop, %out = "tf.WhileRegion"(%zero, %no, %x) ({{
  ^bb0(%a: {INT}, %done: {FLAG}, %s: {ANY}):
    {binary("few", "Less", "a", "ten", result=FLAG)}%more = "tf.LogicalNot"(%done) : ({FLAG}) -> {FLAG}
    {binary("go", "LogicalAnd", "few", "more", FLAG, FLAG)}"tf.Yield"(%go) : ({FLAG}) -> ()
  }}, {{
  ^bb0(%a: {INT}, %done: {FLAG}, %s: {ANY}):
    {binary("past", "GreaterEqual", "a", "m", result=FLAG)}{binary("b", "AddV2", "a", "one")}
    {branch("past", sliced("then", "s"), concat("else", "s", "row")).replace("%out", "%t")}
    "tf.Yield"(%b, %past, %t) : ({INT}, {FLAG}, {ANY}) -> ()
  }}) {{is_stateless = true, shape_invariant}} : ({INT}, {FLAG}, {ANY}) -> ({INT}, {FLAG}, {ANY})\n"""


def test_a_loop_that_breaks_at_a_limit_gives_an_exact_size():
    assert [result_size(program(BREAKING), n=n, m=m) for n, m in SIZES] == [n + min(m, 10) for n, m in SIZES]


def test_a_tf1_merge_that_sizes_choose_is_an_expression():
    text = program(f"""{IS_LONG}%out = tf_executor.graph {{
      %no, %yes, %c0 = tf_executor.Switch %x, %long : ({ANY}, {FLAG}) -> ({ANY}, {ANY}, !tf_executor.control)
      %both, %c1 = tf_executor.island {{
        {concat("t", "yes", "y")}tf_executor.yield %t : {ANY}
      }}
      %merged, %index, %c2 = tf_executor.Merge %no, %both : {ANY}
      tf_executor.fetch %merged : {ANY}
    }}\n""")
    assert [result_size(text, n=n, m=m) for n, m in SIZES] == [n + m if n > 4 else n for n, m in SIZES]


def clash(name):
    return concat(f"{name}_two", "row", "row") + same_size(name, f"{name}_two", "row")


def off_by_one(name):
    return sliced(f"{name}_rest", "x", begin=1) + same_size(name, f"{name}_rest", "x")


def severities(text):
    return {each.severity for each in analysis_of(text).diagnostics}


@pytest.mark.parametrize(
    ("then", "otherwise", "expected"),
    [
        (clash, clash, "error"),
        (off_by_one, off_by_one, "error"),
        (clash, off_by_one, "error"),
        (clash, lambda name: sliced(name, "x"), "warning"),
        (off_by_one, lambda name: sliced(name, "x"), "warning"),
    ],
)
def test_a_branch_op_fails_if_all_its_branches_do(then, otherwise, expected):
    assert min(severities(program(branch("p", then("then"), otherwise("else"))))) == expected


def test_what_every_branch_requires_is_required():
    text = program(branch("p", same_size("then", "x", "y"), same_size("else", "x", "y")))
    assert (accepts(text, n=2, m=2), accepts(text, n=2, m=3)) == (True, False)


PAIR = f"""func.func private @pair(%a: {ANY}, %b: {ANY}) -> ({ANY}, {ANY}) {{
  {same_size("c", "a", "b")}return %a, %c : {ANY}, {ANY}
}}"""


def pair(name, a, b):
    types = f"({ANY}, {ANY}) -> ({ANY}, {ANY})"
    return f'%{name}_first, %{name}_sum = "tf.PartitionedCall"(%{a}, %{b}) {{f = @pair}} : {types}\n'


def test_an_op_is_sure_to_run_in_the_calls_that_need_it():
    two = concat("two", "row", "row")
    needed = two + pair("a", "two", "row") + pair("b", "x", "y") + concat("out", "a_sum", "b_first")
    assert severities(program(needed, rest=PAIR)) == {"error"}
    pruned = program(needed.replace("%a_sum, %b_first", "%a_first, %b_sum"), rest=PAIR)
    assert severities(pruned) == {"warning"}
    assert (accepts(pruned, n=2, m=2), accepts(pruned, n=2, m=3)) == (True, False)


@pytest.mark.parametrize(
    ("body", "data_decides"),
    [
        (same_size("out", "x", "y"), False),
        (f'%u, %i = "tf.Unique"(%x) : ({ANY}) -> ({ANY}, tensor<*xi32>)\n' + same_size("out", "u", "y"), True),
        (
            branch("p", sliced("then", "x"), sliced("else", "y")).replace("%out", "%u") + same_size("out", "u", "row"),
            True,
        ),
        (
            f'%k = "tf.Cast"(%row) : ({ANY}) -> {ONE}\n%out = "tf.Fill"(%k, %z) : ({ONE}, tensor<f32>) -> {ANY}\n',
            True,
        ),
    ],
)
def test_a_requirement_that_cannot_be_stated_is_not_dropped(body, data_decides):
    (entry,) = analysis_of(program(const("z", "0.0", "tensor<f32>") + body)).entries
    assert entry.data_decides is data_decides


def refined_twice(text):
    once = irtool.run_pass_pipeline(text, "refine-shapes")
    assert irtool.run_pass_pipeline(once, "refine-shapes") == once
    return once


def test_a_fact_travels_back_through_any_number_of_ops():
    """Each link gets its size only once the one after it has been visited again."""
    count, body = 40, ""
    for index in range(count):
        body += f'%u{index}, %i{index} = "tf.Unique"(%x) : ({ANY}) -> ({ANY}, tensor<*xi32>)\n'
    for index in range(count - 1):
        body += f'%b{index} = "tf.AddV2"(%u{index}, %u{index + 1}) : ({ANY}, {ANY}) -> {ANY}\n'
        body += same_size(f"s{index}", f"b{index}", f"u{index}")
    body += concat("two", "row", "row") + same_size("c0", f"u{count - 1}", "two")
    body += "".join(concat(f"c{index + 1}", f"c{index}", f"s{index}") for index in range(count - 1))
    assert "?" not in refined_twice(program(body, f"c{count - 1}")).split('"tf.Unique"')[1].split("->")[1].split(",")[0]


def test_a_late_fact_reaches_a_region_and_a_callee():
    early = branch("p", concat("then", "x", "y"), concat("else", "y", "y")).replace("%out", "%early")
    body = early + pair("a", "x", "x") + same_size("s", "x", "row") + same_size("t", "y", "row")
    body += concat("u", "s", "t") + concat("v", "u", "early") + concat("out", "v", "a_first")
    assert "?" not in refined_twice(program(body, rest=PAIR))


def test_a_variable_keeps_its_shape_if_a_later_op_proves_that_of_the_assigned_value():
    handle = "tensor<!tf_type.resource<tensor<1xf32>>>"
    body = f"""%v = "tf.VarHandleOp"() {{container = "", shared_name = "v"}} : () -> {handle}
      %read = "tf.ReadVariableOp"(%v) : ({handle}) -> {ANY}
      "tf.AssignVariableOp"(%v, %x) : ({handle}, {ANY}) -> ()
      {same_size("s", "x", "row")}{concat("out", "s", "read")}"""
    assert ") -> tensor<2xf32> {" in refined_twice(program(body))


def test_layers_with_untyped_weights_share_their_derivations(monkeypatch):
    def derivations(layers):
        derived.clear()
        body = "".join(
            f'%w{i} = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> {ANY}\n'
            f'%h{i + 1} = "tf.MatMul"(%h{i}, %w{i}) : ({ANY}, {ANY}) -> {ANY}\n'
            for i in range(layers)
        )
        arguments = f"%h0: {ANY}, %v: tensor<*x!tf_type.resource>"
        irtool.analyze(f"func.func @main({arguments}) -> {ANY} {{\n{body}return %h{layers} : {ANY}\n}}")
        return len(derived)

    derived, matmul = [], rule.find("tf.MatMul")
    counted = wraps(matmul)(lambda *operands, **attributes: derived.append(operands) or matmul(*operands, **attributes))
    monkeypatch.setitem(rule.built_in, "tf.MatMul", counted)
    assert 0 < derivations(4) == derivations(20)
