"""What the analysis proves of small programs: counted loops, requirements, and types that it must not believe."""

import pytest

import irtool
from irtool import ir
from irtool.shapes import Expr
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.spelling import spell

ANY, INT, FLAG = "tensor<*xf32>", "tensor<i32>", "tensor<i1>"
FUNCTIONS = {"min": min, "max": max, "broadcast": lambda a, b: b if a == 1 else a}


def const(name, value, type=INT):
    return f'%{name} = "tf.Const"() {{value = dense<{value}> : {type}}} : () -> {type}\n'


def size(name, tensor, axis, type=ANY):
    return (
        f'%{name}_all = "tf.Shape"(%{tensor}) : ({type}) -> tensor<*xi32>\n'
        + const(f"{name}_axis", axis)
        + const(f"{name}_zero", 0)
        + f'%{name} = "tf.GatherV2"(%{name}_all, %{name}_axis, %{name}_zero) : (tensor<*xi32>, {INT}, {INT}) -> {INT}\n'
    )


def binary(name, op, a, b, operand=INT, result=INT):
    return f'%{name} = "tf.{op}"(%{a}, %{b}) : ({operand}, {operand}) -> {result}\n'


def concat(name, a, b):
    types = f"({ANY}, {ANY}, {INT}) -> {ANY}"
    return const(f"{name}_axis", 0) + f'%{name} = "tf.ConcatV2"(%{a}, %{b}, %{name}_axis) : {types}\n'


def loop(name, start, test, body, counter=0, step=1):
    """Its state is `%{name}_i` and `%{name}_x`. `test` defines `%{name}_go`, and `body` defines `%{name}_next`."""
    arguments = f"^bb0(%{name}_i: {INT}, %{name}_x: {ANY}):\n"
    return f"""{const(f"{name}_0", counter)}{const(f"{name}_1", step)}
    %{name}_count, %{name} = "tf.WhileRegion"(%{name}_0, %{start}) ({{
      {arguments}{test}"tf.Yield"(%{name}_go) : ({FLAG}) -> ()
    }}, {{
      {arguments}{body}{binary(f"{name}_j", "AddV2", f"{name}_i", f"{name}_1")}
      "tf.Yield"(%{name}_j, %{name}_next) : ({INT}, {ANY}) -> ()
    }}) {{is_stateless = true, shape_invariant}} : ({INT}, {ANY}) -> ({INT}, {ANY})\n"""


def until(name, limit, op="Less"):
    return binary(f"{name}_go", op, f"{name}_i", limit, result=FLAG)


def program(body, result="out", rest=""):
    """`%x` has the size `n`, `%y` the size `m`, and `%row` the size 1."""
    casts = "".join(
        f'%{name} = "tf.Cast"(%{name}_in) : (tensor<{length}xf32>) -> {ANY}\n'
        for name, length in (("x", "?"), ("y", "?"), ("row", 1))
    )
    arguments = f"%x_in: tensor<?xf32>, %y_in: tensor<?xf32>, %row_in: tensor<1xf32>, %p: {FLAG}"
    return f"func.func @main({arguments}) -> {ANY} {{\n{casts}{body}return %{result} : {ANY}\n}}\n{rest}"


def analysis_of(text):
    return irtool.analyze(text, ["@main:0=n", "@main:1=m"])


def result_size(text, **sizes):
    """The first size of what `main` returns, for these inputs. None if it depends on anything else."""
    analysis = analysis_of(text)
    assert analysis.diagnostics == []
    dim = analysis[analysis.module.lookup("main").body.last.operands[0]].shape[0]
    if not isinstance(dim, Expr):
        return dim if isinstance(dim, int) else None
    is_told = all(analysis.names(symbol) in sizes for symbol in dim.symbols)
    return eval(spell(dim, analysis.names), dict(FUNCTIONS), sizes) if is_told else None


def accepts(text, **sizes):
    analysis = analysis_of(text)
    sure = [each for each in analysis.entries[0].requirements if each.is_sure and not each.for_nonempty_result]
    return all(eval(spell_condition(each.condition, analysis.names), dict(FUNCTIONS), sizes) for each in sure)


GROW = concat("out_next", "out_x", "row")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (const("six", 6) + loop("out", "x", until("out", "six"), GROW), lambda n, m: n + 6),
        (const("six", 6) + loop("out", "x", until("out", "six", "LessEqual"), GROW, -3, 2), lambda n, m: n + 5),
        (const("six", 6) + loop("out", "x", until("out", "six", "NotEqual"), GROW), lambda n, m: n + 6),
        (const("zero", 0) + loop("out", "x", until("out", "zero", "Greater"), GROW, 4, -1), lambda n, m: n + 4),
        (const("zero", 0) + loop("out", "x", until("out", "zero"), concat("out_next", "row", "row")), lambda n, m: n),
        (size("m", "y", 0) + loop("out", "x", until("out", "m"), GROW, 2), lambda n, m: n + max(m - 2, 0)),
        (
            size("m", "y", 0) + loop("out", "x", until("out", "m"), concat("out_next", "out_x", "y")),
            lambda n, m: n + m * m,
        ),
        (
            const("seven", 7)
            + loop("out", "x", size("now", "out_x", 0) + binary("out_go", "Less", "now", "seven", result=FLAG), GROW),
            lambda n, m: max(n, 7),
        ),
        (
            const("three", 3)
            + size("m", "y", 0)
            + loop(
                "out",
                "x",
                until("out", "three"),
                loop("out_next", "out_x", until("out_next", "m"), concat("out_next_next", "out_next_x", "row")),
            ),
            lambda n, m: n + 3 * m,
        ),
        (const("six", 6) + loop("out", "x", until("out", "six"), concat("out_next", "row", "row")), lambda n, m: 2),
        (
            const("six", 6) + loop("out", "x", until("out", "six"), concat("out_next", "out_x", "out_x")),
            lambda n, m: 64 * n,
        ),
    ],
)
def test_a_counted_loop_gives_an_exact_size(body, expected):
    for n, m in [(0, 0), (1, 5), (9, 1), (4, 3)]:
        assert result_size(program(body), n=n, m=m) == expected(n, m)


@pytest.mark.parametrize(
    "body",
    [
        size("m", "y", 0) + loop("out", "x", until("out", "m"), concat("out_next", "out_x", "out_x")),
        const("six", 6) + loop("out", "x", until("out", "six", "NotEqual"), GROW, step=4),
        const("six", 6)
        + loop(
            "out",
            "x",
            until("out", "six").replace("%out_go", "%few") + binary("out_go", "LogicalAnd", "few", "p", FLAG, FLAG),
            GROW,
        ),
    ],
    ids=["doubles", "steps past its end", "data can end it"],
)
def test_a_loop_that_cannot_be_counted_gives_no_size(body):
    assert result_size(program(body), n=2, m=3) is None


def shortened(name, tensor, count):
    """A tensor with `count` fewer elements, which must be there."""
    return (
        size(f"{name}_had", tensor, 0)
        + binary(f"{name}_left", "Sub", f"{name}_had", count)
        + const(f"{name}_fill", "0.0", "tensor<f32>")
        + f'%{name}_size = "tf.Pack"(%{name}_left) : ({INT}) -> tensor<1xi32>\n'
        + f'%{name} = "tf.Fill"(%{name}_size, %{name}_fill) : (tensor<1xi32>, tensor<f32>) -> {ANY}\n'
    )


def same_size(name, a, b):
    return f'%{name} = "tf.AddN"(%{a}, %{b}) : ({ANY}, {ANY}) -> {ANY}\n'


def branch(test, then, otherwise):
    return f"""%out = "tf.IfRegion"(%{test}) ({{
      {then}"tf.Yield"(%then) : ({ANY}) -> ()
    }}, {{
      {otherwise}"tf.Yield"(%else) : ({ANY}) -> ()
    }}) {{is_stateless = true}} : ({FLAG}) -> {ANY}\n"""


IS_LONG = size("n", "x", 0) + const("four", 4) + binary("long", "Greater", "n", "four", result=FLAG)
ADD = f"func.func private @add(%a: {ANY}, %b: {ANY}) -> {ANY} {{\n{same_size('c', 'a', 'b')}return %c : {ANY}\n}}"


@pytest.mark.parametrize(
    ("body", "runs"),
    [
        (same_size("out", "x", "y"), lambda n, m: n == m),
        (f"%out = func.call @add(%x, %y) : ({ANY}, {ANY}) -> {ANY}\n", lambda n, m: n == m),
        (same_size("unused", "x", "y") + concat("out", "x", "y"), lambda n, m: True),
        (
            IS_LONG + branch("long", same_size("then", "x", "y"), concat("else", "x", "y")),
            lambda n, m: n <= 4 or n == m,
        ),
        (
            IS_LONG
            + branch("long", concat("then", "x", "y"), concat("two", "row", "row") + same_size("else", "two", "row")),
            lambda n, m: n > 4,
        ),
        (branch("p", same_size("then", "x", "y"), concat("else", "x", "y")), lambda n, m: True),
        (
            const("six", 6) + loop("out", "x", until("out", "six"), same_size("out_next", "out_x", "y")),
            lambda n, m: n == m,
        ),
        (
            size("n", "x", 0) + loop("out", "x", until("out", "n"), same_size("out_next", "out_x", "y"), 3),
            lambda n, m: n <= 3 or n == m,
        ),
        (
            size("n", "x", 0) + loop("out", "x", until("out", "n"), shortened("out_next", "y", "out_i")),
            lambda n, m: n - 1 <= m,
        ),
    ],
    ids=[
        "plain",
        "call",
        "pruned",
        "branch on sizes",
        "branch that fails",
        "branch on data",
        "loop",
        "loop on sizes",
        "last iteration",
    ],
)
def test_requirements_admit_just_the_sizes_that_run(body, runs):
    text = program(body, rest=ADD if "@add" in body else "")
    cases = [(n, m) for n in (1, 3, 4, 5, 8) for m in (1, 3, 5, 7)]
    assert [accepts(text, n=n, m=m) for n, m in cases] == [runs(n, m) for n, m in cases]


def test_a_requirement_that_only_the_last_iteration_breaks_is_an_error():
    body = const("six", 6) + loop("out", "x", until("out", "six"), shortened("out_next", "row", "out_i"))
    (error,) = analysis_of(program(body)).diagnostics
    assert (error.severity, "reaches 5" in error.message) == ("error", True)


def test_a_contradiction_that_nothing_needs_is_a_warning():
    clash = concat("two", "row", "row") + same_size("bad", "two", "row")
    assert [each.severity for each in analysis_of(program(clash, "two")).diagnostics] == ["warning"]
    assert [each.severity for each in analysis_of(program(clash, "bad")).diagnostics] == ["error"]


def test_analyze_leaves_the_module_as_it_is():
    module = irtool.parse(program(same_size("sum", "x", "row") + concat("out", "sum", "x")))
    before = str(module)
    analysis = irtool.analyze(module)
    assert analysis[module.functions[0].body.last.operands[0]].shape == (2,)
    assert (str(module), module.diagnostics) == (before, [])


def test_each_call_shows_its_own_sizes():
    twice = f"func.func private @twice(%a: {ANY}) -> {ANY} {{\n{concat('c', 'a', 'a')}return %c : {ANY}\n}}"
    calls = "".join(
        f"%{name} = func.call @twice(%{of}) : ({ANY}) -> {ANY}\n" for name, of in (("z", "row"), ("out", "z"))
    )
    analysis = analysis_of(program(calls, rest=twice))
    main = analysis.entries[0].activation()
    inner = analysis.module.lookup("twice").body.last.operands[0]
    sites = [op for op in main.function.walk() if op.name == "func.call"]
    assert [main.enter(site).fact(inner).shape for site in sites] == [(2,), (4,)]


def test_a_graph_that_can_be_fetched_anywhere_narrows_only_what_follows():
    text = program(same_size("out", "x", "row")).replace(" {\n", " attributes {irtool.fetch_any} {\n", 1)
    analysis = analysis_of(text)
    main = analysis.module.lookup("main")
    assert isinstance(analysis[main.body.arguments[0]].shape[0], Expr)
    assert analysis[main.body.last.operands[0]].shape == (1,)


def test_a_change_that_creeps_through_a_wide_state_takes_few_passes():
    width = 200
    names, types = [f"%v{index}" for index in range(width)], ", ".join([ANY] * width)
    arguments = "^bb0(" + ", ".join(f"{name}: {ANY}" for name in names) + "):\n"
    body = f"""%r:{width} = "tf.WhileRegion"({", ".join(["%row"] * width)}) ({{
      {arguments}"tf.Yield"(%p) : ({FLAG}) -> ()
    }}, {{
      {arguments}{concat("grown", "v0", "v0")}"tf.Yield"(%grown, {", ".join(names[:-1])}) : ({types}) -> ()
    }}) {{is_stateless = true, shape_invariant}} : ({types}) -> ({types})\n"""
    module = irtool.parse(program(body, f"r#{width - 1}"))
    module.run("refine-shapes")
    assert str(ir.function_type(module.functions[0]).results[0]) == "tensor<?xf32>"
