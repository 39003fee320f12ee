"""Graphs that are unusual, but valid or nearly so."""

import re

import pytest
from graphs import FLOAT, X, constant, node, op_named, placeholder, saved_model

import irtool


@pytest.mark.parametrize("words", [["shapes"], ["shapes", "--all"], ["draw"]])
def test_a_control_trigger_is_no_layer(show, words):
    graph = X + node("t", "ControlTrigger", "^x") + node("negated", "Neg", "x", "^t", T=FLOAT)
    assert "negated" in show(words[0], graph, *words[1:]) and show.status == 0


def test_a_byte_that_is_not_utf8_counts_only_in_a_string(tmp_path):
    path = tmp_path / "g.pbtxt"
    path.write_bytes(node("x", "Placeholder", dtype="type: \xff").encode("latin-1"))
    with pytest.raises(irtool.Error, match=r"g.pbtxt:1:\d+: error: not a text GraphDef"):
        irtool.load(path)
    path.write_bytes(("# \xe9\n" + constant("DT_STRING", [], 'string_val: "caf\xe9"')).encode("latin-1"))
    assert op_named(irtool.load(path), "c").attributes["value"].data == ("caf\udce9",)


def test_a_default_is_no_input_of_a_signature(show):
    default = node("gain", "PlaceholderWithDefault", "c", dtype=FLOAT, shape="shape {}")
    graph = X + constant("DT_FLOAT", [], "float_val: 2") + default + node("y", "Mul", "x", "gain", T=FLOAT)
    assert "gain" in show("signature", graph)
    assert re.findall(r"in +(\w+)", show("signature", saved_model(graph, {"x": "x:0"}, {"y": "y:0"}))) == ["x"]


def test_graphviz_gets_limits_when_many_arrows_are_long(show):
    def chain(length):
        nodes = [node(f"n{step + 1}", "Mul", f"n{step}", "n0", T=FLOAT) for step in range(length)]
        return placeholder("n0", 2) + "".join(nodes)

    assert "nslimit" not in show("draw", chain(8))
    assert "nslimit" in show("draw", chain(60), "--around", "n0")  # Otherwise the equal links are drawn once.


def test_a_placeholder_has_the_rank_that_all_results_need(tmp_path):
    product = X + node("product", "MatMul", "x", "x", T=FLOAT) + node("y", "Neg", "product", T=FLOAT)

    def rank(graph):
        (tmp_path / "g.pbtxt").write_text(graph)
        shape = irtool.signature_of(irtool.load(tmp_path / "g.pbtxt"))[0].inputs[0].shape
        return shape and len(shape)

    assert rank(product) == rank(product + placeholder("other", 2) + node("z", "Abs", "product", T=FLOAT)) == 2
    assert rank(product + node("z", "Abs", "x", T=FLOAT)) is None
