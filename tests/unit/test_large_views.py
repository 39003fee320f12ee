"""Tables, drawings and explanations of models that are large or repeat themselves."""

import json
import random
import re
import shlex

import pytest
from test_draw import arrows, boxes
from views import ANY, constant, dense, function, main, op, rows

import irtool
from irtool.reports.analyzing import analyze_verified
from irtool.reports.diagram import Diagram
from irtool.reports.drawing import as_dot
from irtool.reports.reachability import count_arrivals
from irtool.reports.views import Model

INDICES = "tensor<*xi64>"
ROW = "tensor<?x4xf32>"


def named(name, type):
    return f'%{name}: {type} {{tf._user_specified_name = "{name}"}}'


def stack(widths, last="r"):
    names = ["y", *[f"h{i}" for i in range(len(widths) - 2)], last]
    return [dense(names[i + 1], names[i], f"net/layer_{i}", *widths[i : i + 2]) for i in range(len(widths) - 1)]


def decoder(count):
    """Each layer appends to a cache that is an input of its own."""
    lines = [constant("axis", "tensor<i32>", 0), op("h0", "Identity", f"x:{ROW}")]
    for i in range(count):
        operands = f"past{i}:{ROW} h{i} axis:tensor<i32>"
        lines += [
            op(f"c{i}", "ConcatV2", operands, f"layer_{i}/concat"),
            op(f"s{i}", "Sum", f"c{i} axis:tensor<i32>", f"layer_{i}/sum"),
            op(f"h{i + 1}", "AddV2", f"h{i} s{i}", f"layer_{i}/add"),
        ]
    arguments = ", ".join(named(name, ROW) for name in ["x", *[f"past{i}" for i in range(count)]])
    return function("main", arguments, *lines, op("r", "Identity", f"h{count}"), is_public=True)


def test_repeated_layers_are_shown_once_and_their_weights_add_up(show):
    text = main(ROW, *stack([4, 8, 8, 8, 8, 8, 2]))
    assert rows(show("shapes", text, "--depth", "1"))[4:7] == [
        "layer_0 MatMul, Relu f32 [x_0, 8] 32",
        "layer_{1..4} (4 times) MatMul, Relu f32 [x_0, 8] 256",
        "layer_5 MatMul, Relu f32 [x_0, 2] 16",
    ]
    assert "layer_3/" in rows(show("shapes", text, "--all"))


def test_layers_of_other_sizes_are_not_repeats(show):
    assert "times" not in show("shapes", main(ROW, *stack([4, 5, 6, 7, 8, 9])))


def test_ops_without_scopes_repeat_too(show):
    lines = [op(f"v{i + 1}", ("Neg", "Tanh", "Neg")[i % 3], f"v{i}") for i in range(15)]
    table = rows(show("shapes", main(ROW, op("v0", "Identity", "y"), *lines, op("r", "Identity", "v15"))))
    assert [row.split(" f32")[0] for row in table[3:-2]] == ["(5 times)", "%v1 Neg", "%v2 Tanh", "%v3 Neg"]


def test_a_failing_layer_is_never_merged(show):
    lines = stack([4] * 7, last="h5")
    table = show("shapes", main(ROW, *lines, dense("r", "h5", "net/layer_6", 5, 4)), "--depth", "1")
    assert re.search(r"layer_\{0\.\.5\} \(6 times\).*\n.*layer_6 .*\n.*\^ error", table)


def test_every_input_has_a_row_however_much_is_folded(show):
    assert rows(show("shapes", decoder(20), "--depth", "1"))[2:6] == [
        "x input f32 [x_0, 4]",
        "past{0..19} (20 times) input f32 [past{0..19}_0, 4]",
        "layer_{0..19} (20 times) ConcatV2, Sum, AddV2 f32 [x_0, 4]",
        "(the sizes are those of one copy)",
    ]


def test_a_drawn_repeat_leads_back_to_its_start_and_the_json_is_complete(show, tmp_path):
    text = show("draw", decoder(6))
    assert boxes(text) == ["x", "past{0..5}", "concat", "sum", "add", "result 0"]
    assert "layer_{0..5} (6 times, with the sizes of the first)" in text
    assert arrows(text).count(("past{0..5}", "concat", "[past0_0, 4]")) == 1
    assert text.count("dir=back") == 1
    show("draw", decoder(6), "-o", str(tmp_path / "a.json"))
    assert len(json.loads((tmp_path / "a.json").read_text())["graphs"][0]["nodes"]) == 7 + 6 * 3 + 1


def test_equal_chains_side_by_side_are_one(show):
    lines = [op(f"a{i}", "Neg", "y", f"neg_{i}") for i in range(6)]
    lines += [op(f"b{i}", "Tanh", f"a{i}", f"tanh_{i}") for i in (3, 0, 5, 1, 4, 2)]
    text = main(ROW, *lines, op("r", "AddN", " ".join(f"b{i}" for i in range(6)), "total"))
    assert boxes(show("draw", text)) == ["x", "neg_{0..5}", "tanh_{0..5}", "total", "result 0"]


def test_the_page_goes_to_the_layers_and_not_to_the_arithmetic(show):
    kinds = random.Random(1).choices(["Neg", "Tanh", "Exp", "Sin", "Cos", "Abs", "Sqrt", "Log"], k=60)
    arithmetic = [op(f"v{i + 1}", kind, f"v{i}", f"step{i}") for i, kind in enumerate(kinds)]
    text = main(ROW, *stack(range(4, 14), last="v0"), *arithmetic, op("r", "Identity", "v60"))
    assert boxes(show("draw", text)) == ["x", *[f"layer_{i}" for i in range(9)], "step0 … step59", "result 0"]


def test_a_marked_op_is_taken_out_of_its_repeat():
    module = irtool.parse(main(ROW, *stack([4] * 7)))
    (view,) = Model(analyze_verified(module)).signatures()
    diagram = Diagram(view)
    diagram.mark({[each for each in module.walk() if each.name == "tf.Relu"][4]: ["was Tanh"]})
    text = as_dot([diagram], False)
    assert re.findall(r'label="(layer.*?)"', text) == ["layer_{0..3} (4 times)", "layer_4", "layer_5"]
    assert text.count("was Tanh") == 1


def test_sizes_have_the_same_names_in_every_command(show):
    wheres = [op(name, "Where", "y", name, type=INDICES) for name in ("first", "second")]
    text = main(ROW, *wheres, op("r", "Cast", f"second:{INDICES}"), key="found")
    for command, *options in (["shapes"], ["signature"], ["draw"], ["explain", "found"]):
        shown = show(command, text, *options)
        assert "[n1, 2]" in shown
        assert "[x_0, 4]" in shown or command == "explain"
    assert "first Where i64 [n2, 2]" in rows(show("shapes", text))
    assert rows(show("explain", text, "first"))[0].endswith("[n2, 2]")


def test_a_uniform_state_beside_trained_matrices_is_no_weight(show):
    trained, state = "tensor<4x2xf32>", "tensor<1000x2xf32>"
    text = main(
        ROW,
        constant("w", trained, "[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]"),
        constant("cache", state, "0.0"),
        constant("axis", "tensor<i32>", 0),
        op("m", "MatMul", f"y w:{trained}"),
        op("r", "ConcatV2", f"cache:{state} m axis:tensor<i32>"),
    )
    assert "  8 weights\n" in show("shapes", text)


def test_equal_causes_are_one_entry(show):
    lines = show("explain", decoder(20)).splitlines()
    assert lines[3].startswith("2 values each, 20 times: past{0..19} (argument")
    assert lines[5:] == ["  fix: --input past0=SIZE,4, and likewise for the others"]


def test_the_advised_option_can_be_pasted_into_a_shell(show):
    text = main(ROW, op("r", "Neg", "y")).replace('"x"', "\"p['a b']\"")
    advice = re.search("fix: (.*)", show("explain", text))[1]
    assert show("explain", text, *shlex.split(advice.replace("SIZE", "3"))) == "Every shape is static.\n"


@pytest.mark.parametrize(("type", "is_setting"), [("tensor<2xi64>", True), ("tensor<2x!tf_type.string>", False)])
def test_only_a_setting_is_advised_to_become_a_constant(type, is_setting):
    sizes = op("n", "Identity" if is_setting else "StringToNumber", f"x:{type}", type=INDICES)
    fill = constant("one", "tensor<f32>"), op("r", "Fill", f"n:{INDICES} one:tensor<f32>")
    (cause,) = irtool.explain(function("main", named("x", type), sizes, *fill, is_public=True)).causes
    assert ("constant" in cause.remedy) == is_setting


def test_arithmetic_on_a_size_that_data_decides_is_blamed_on_that_data():
    text = main(
        "tensor<8xf32>",
        op("w", "Where", "y", "where", type=INDICES),
        op("n", "Shape", f"w:{INDICES}", type=INDICES),
        op("f", "Cast", f"n:{INDICES}"),
        op("e", "Exp", "f"),
        op("m", "Cast", "e", type=INDICES),
        constant("one", "tensor<f32>"),
        op("r", "Fill", f"m:{INDICES} one:tensor<f32>"),
    )
    assert [(cause.kind, cause.where.node) for cause in irtool.explain(text).causes] == [("data", "where")]


def test_explain_states_the_bounds_that_its_sizes_rest_on(show):
    scalar, size = "tensor<f32>", "tensor<i32>"
    text = main(
        "tensor<?xf32>",
        op("n", "Size", "y", type=size),
        op("f", "Cast", f"n:{size}", type=scalar),
        constant("zero", scalar, "0.0"),
        constant("one", scalar),
        op("r", "Range", f"zero:{scalar} f:{scalar} one:{scalar}", "range", type=ANY),
    )
    for options in ([], ["range"], ["range", "--dot"]):
        assert "exact while x_0 <= 16777216" in show("explain", text, *options)


def test_arrivals_are_counted_as_a_plain_search_counts_them():
    generator = random.Random(0)
    for _ in range(100):
        edges = {node: generator.sample(range(12), generator.randrange(3)) for node in range(12)}
        starts = {node: generator.sample(range(20), 2) for node in generator.sample(range(12), 5)}
        expected = {}
        for start, numbers in starts.items():
            reached = [start]
            for node in reached:
                reached += [each for each in edges[node] if each not in reached]
                if not edges[node]:
                    expected.setdefault(node, set()).update(numbers)
        counts = count_arrivals(starts, edges.__getitem__)
        assert {node: counts[node] for node in expected} == {node: len(each) for node, each in expected.items()}
