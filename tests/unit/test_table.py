"""The table of `irtool shapes`."""

import json
import re

import pytest
from commands import EXAMPLES
from views import ANY, call, constant, dense, function, main, op, rows, signature, two_layers

import irtool
from irtool import cli
from irtool.cli import terminal
from irtool.reports import unfolding
from irtool.reports.layout import Page

INTS = "tensor<*xi32>"


def test_calls_are_followed_and_rows_grouped_by_scope(show):
    assert rows(show("shapes", two_layers())) == [
        "@serve",
        "Line Node Op Dtype Shape Weights",
        "x input f32 [x_0, 4]",
        "net/",
        "hidden/",
        "MatMul MatMul f32 [x_0, 8] 4x8",
        "Relu Relu f32 [x_0, 8]",
        "head/",
        "MatMul MatMul f32 [x_0, 2] 8x2",
        "Relu Relu f32 [x_0, 2]",
        "scores output f32 [x_0, 2]",
        "weights",
        "tensors: 0 static, 5 symbolic, 0 unknown, 0 unranked; 5 more in --all",
    ]


def test_depth_folds_the_scopes_below_the_shared_prefix(show):
    table = show("shapes", two_layers(), "--depth", "1")
    assert rows(table)[3:6] == ["net/", "hidden MatMul, Relu f32 [x_0, 8] 32", "head MatMul, Relu f32 [x_0, 2] 16"]
    assert "  48 weights\n" in table


def test_identical_signatures_are_shown_once_and_others_keep_their_own_sizes(show):
    text = two_layers() + signature("serving_default") + signature("one", type="tensor<1x4xf32>")
    table = rows(show("shapes", text))
    assert [row for row in table if row.startswith(("@", "scores"))] == [
        *("@serve, @serving_default", "scores output f32 [x_0, 2]"),
        *("@one", "scores output f32 [1, 2]"),
    ]


def test_functions_that_only_look_alike_are_both_shown(show):
    text = "".join(main("tensor<2xf32>", op("r", "Neg", "y"), name=name) for name in ("first", "second"))
    assert [row for row in rows(show("shapes", text)) if row.startswith("@")] == ["@first", "@second"]


def test_a_called_function_is_shown_for_each_distinct_call(show):
    text = two_layers() + signature("again") + signature("one", type="tensor<1x4xf32>")
    table = rows(show("shapes", text, "--function", "body"))
    assert [row for row in table if "output" in row] == ["result 0 output f32 [x_0, 2]", "result 0 output f32 [1, 2]"]


def test_scopes_stay_together_where_the_file_interleaves_them(show):
    text = main(
        "tensor<2xf32>",
        op("a", "Neg", "y", "late/first"),
        op("b", "Tanh", "y", "early/first"),
        op("c", "Tanh", "b", "early/second"),
        op("r", "AddV2", "a c", "late/second"),
    )
    names = [row.split()[0] for row in rows(show("shapes", text))[3:9]]
    assert names == ["early/", "first", "second", "late/", "first", "second"]


def test_many_flat_layers_fold_into_the_blocks_that_their_names_give(show):
    lines, last = [], "y"
    for block in range(25):
        for name in (f"block_{block}_expand", f"re_lu_{block}", f"block_{block}_project"):
            lines.append(op(name, "Neg", last, f"net/{name}/Neg"))
            last = name
    table = rows(show("shapes", main("tensor<2xf32>", *lines, op("r", "Identity", last)), "--depth", "1"))
    assert table[4:-2] == ["block_{0..24}* (25 times) Neg f32 [2]"]


def test_loop_bodies_are_indented_under_their_op(show):
    loop = op("r", "While", "y", "loop", "cond = @test, body = @step, is_stateless = true")
    verdict = constant("r", "tensor<i1>", "true")
    test = f"func.func private @test(%x: {ANY}) -> tensor<i1> {{ {verdict} return %r : tensor<i1> }}"
    step = function("step", f"%x: {ANY}", op("r", "Tanh", "x", "loop/squash"))
    table = show("shapes", main("tensor<?xf32>", loop) + test + step)
    assert re.search(
        r"\n.{8}loop +While\n.{8}  body\n.{8}    %x +state .*\n.{8}    squash +Tanh +f32 +\[x_0\]\n", table
    )


def test_auxiliary_ops_are_hidden_but_can_be_asked_for(show):
    text = main(
        "tensor<?x4xf32>",
        op("s", "Shape", "y", "sizes", type=INTS),
        constant("w", "tensor<4xf32>", node="scale"),
        op("v", "Rsqrt", "w:tensor<4xf32>", "folded"),
        op("m", "Mul", "y v", "scaled"),
        op("r", "Reshape", f"m s:{INTS}", "reshaped"),
    )
    assert rows(show("shapes", text))[3:5] == ["scaled Mul f32 [x_0, 4] 4", "reshaped Reshape f32 [x_0, 4]"]
    assert "sizes Shape i32 [2]" in rows(show("shapes", text, "--node", "size"))
    assert [row.split()[0] for row in rows(show("shapes", text, "--node", "scale"))[2:4]] == ["scale", "scaled"]
    assert {"%y", "sizes", "scale", "folded"} < {row.split()[0] for row in rows(show("shapes", text, "--all"))}


def test_all_has_a_row_for_every_value_of_the_json(show):
    text = two_layers() + function("unused", f"%x: {ANY}", call("r", "unused", "x"))
    functions = json.loads(show("shapes", text, "--json"))["functions"]
    table = show("shapes", text, "--all")
    assert all(re.search(rf"(?m)^ *{value['line']} ", table) for each in functions for value in each["values"])
    assert "@unused" not in show("shapes", text)


def test_keys_are_known_to_node_and_to_the_json(show):
    assert rows(show("shapes", two_layers(), "--node", "scores"))[2] == "scores output f32 [x_0, 2]"
    (serve,) = json.loads(show("shapes", two_layers(), "--node", "scores", "--json"))["functions"]
    assert serve["results"] == [{"type": "tensor<?x2xf32>", "shape": ["x_0", 2], "key": "scores"}]
    assert irtool.shapes_of(two_layers()).function("serve").results[0].key == "scores"


def test_sizes_use_the_requirements(show):
    table = rows(show("shapes", (EXAMPLES / "unet.mlir").read_text(), "--input", "image=b,h,w,4"))
    assert "requires h % 4 == 0; w % 4 == 0" in table
    assert "result 0 output f32 [b, h, w, 6]" in table


def test_everything_up_to_a_contradiction_is_shown(show):
    table = rows(show("shapes", two_layers(second_inputs=9)))
    assert table[-5:-1] == [
        "Relu Relu f32 [x_0, 8]",
        "head/MatMul MatMul f32 9x2",
        "^ error: Dimensions must be equal, but are 8 and 9",
        "(1 more op after the contradiction)",
    ]
    assert show.status == 1
    assert show("shapes", two_layers(second_inputs=9), "--json") == ""


def test_only_the_failing_call_is_marked(show):
    text = two_layers() + signature("wide", type="tensor<?x5xf32>")
    good, bad = show("shapes", text).split("@wide")
    assert "error" not in good
    assert "^ error" in bad


def halvings(count):
    """The length of `%r` is `min(n // 2 + n // 3, n + 7)`, again and again."""
    scalar = "tensor<i64>"
    lines = [constant(f"c{number}", scalar, number) for number in (2, 3, 7)]
    lines.append(op("n0", "Size", "y", type=scalar))
    for i in range(count):
        for result, name, left, right in [
            (f"a{i}", "FloorDiv", f"n{i}", "c2"),
            (f"b{i}", "FloorDiv", f"n{i}", "c3"),
            (f"s{i}", "AddV2", f"a{i}", f"b{i}"),
            (f"n{i + 1}", "AddV2", f"s{i}", "c7"),
        ]:
            lines.append(op(result, name, f"{left}:{scalar} {right}:{scalar}", type=scalar))
    pack = op("shape", "Pack", f"n{count}:{scalar}", type="tensor<1xi64>")
    fill = op("r", "Fill", "shape:tensor<1xi64> zero:tensor<f32>")
    return main("tensor<?xf32>", *lines, pack, constant("zero", "tensor<f32>"), fill)


def halved(size, count):
    for _ in range(count):
        size = size // 2 + size // 3 + 7
    return size


def test_long_expressions_get_names_that_are_defined_once(show):
    table = show("shapes", halvings(9))
    known = {"x_0": 1000}
    for name, expression in re.findall(
        r"(\w+) = ([^;]*)", " ".join(table.split("result 0")[0].partition("where")[2].split())
    ):
        assert name not in known
        known[name] = eval(expression, {}, known)
    assert eval(re.search(r"output +f32 +(.*)", table)[1], {}, known) == [halved(1000, 9)]
    assert len(known) > 1


@pytest.mark.parametrize("count", [5, 14])
def test_the_json_defines_the_names_that_it_uses(show, count):
    report = json.loads(show("shapes", halvings(count), "--json"))
    known = {"x_0": 1000}
    for name, expression in report.get("definitions", {}).items():
        known[name] = eval(expression, {}, known)
    assert eval(report["functions"][0]["results"][0]["shape"][0], {}, known) == halved(1000, count)
    assert ("definitions" in report) == (count == 14)


def test_lines_fit_a_narrow_terminal(show, monkeypatch):
    monkeypatch.setattr(terminal, "page", lambda: Page(60))
    text = main("tensor<?x4xf32>", dense("r", "y", "a_long_name_" * 9, 4, 8))
    for table in (show("shapes", text), show("shapes", halvings(9)), show("explain", text, "Relu")):
        assert max(map(len, table.splitlines())) <= 60


def test_colour_is_for_terminals_that_want_it(monkeypatch):
    assert terminal.page() == Page(160, has_colour=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("NO_COLOR", "")
    assert terminal.page() == Page(100, has_colour=True)
    monkeypatch.setenv("NO_COLOR", "1")
    assert terminal.page() == Page(100, has_colour=False)


def test_colour_changes_nothing_else(show, monkeypatch):
    plain = show("shapes", two_layers())
    monkeypatch.setattr(terminal, "page", lambda: Page(160, has_colour=True))
    coloured = show("shapes", two_layers())
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_calls_that_multiply_or_recur_are_not_unfolded_for_ever(show, monkeypatch):
    monkeypatch.setattr(unfolding, "MAX_REPEATED_VALUES", 200)
    twice = [
        function(f"f{i}", f"%x: {ANY}", call("a", f"f{i + 1}", "x"), call("r", f"f{i + 1}", "a")) for i in range(30)
    ]
    recursive = function("f30", f"%x: {ANY}", op("a", "Tanh", "x"), call("r", "f30", "a"))
    table = show("shapes", signature("main", "f0") + "".join(twice) + recursive)
    assert "(it calls a function that is shown above)" in table
    assert len(table.splitlines()) < 400


def test_a_jax_program_shows_its_own_ops(capfd):
    assert cli._dispatch(["shapes", str(EXAMPLES / "patches.mlirbc")]) == 0
    table = capfd.readouterr().out
    assert "reshape" in table
    assert "get_dimension_size" not in table
    assert "0 unknown, 0 unranked" in table
