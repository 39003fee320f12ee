"""`irtool draw`."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from commands import EXAMPLES
from views import main, op, two_layers

import irtool
from irtool.cli import draw

UNET = (EXAMPLES / "unet.mlir").read_text()

needs_graphviz = pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz is not installed")


def boxes(text):
    return re.findall(r"<B>(.*?)</B>", text)


def arrows(text):
    titles = dict(re.findall(r"(\w+) \[label=<.*?<B>(.*?)</B>", text))
    found = re.findall(r'(\w+) -> (\w+) \[(?:label=" (.*?) ")?', text)
    return [(titles.get(tail), titles.get(head), label) for tail, head, label in found]


def words(picture):
    return sorted(text.text for text in ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text"))


def test_folded_scopes_are_boxes_with_shapes_between_them(show):
    assert arrows(show("draw", two_layers(), "--depth", "1")) == [
        ("x", "hidden", "[x_0, 4]"),
        ("hidden", "head", "[x_0, 8]"),
        ("head", "scores", "[x_0, 2]"),
    ]


def test_a_large_model_is_folded_to_fit(show):
    lines = [op(f"v{i + 1}", "Neg", f"v{i}", f"net/{'abcdefghij'[i // 10]}/Neg_{i}") for i in range(100)]
    text = main("tensor<2xf32>", op("v0", "Identity", "y"), *lines, op("r", "Identity", "v100"))
    assert boxes(show("draw", text)) == ["x", *"abcdefghij", "result 0"]


def test_around_keeps_the_neighbours(show):
    assert boxes(show("draw", UNET, "--around", "down2/pool", "--hops", "1")) == [
        "down1/pool",
        "down2/pool",
        "up1/shuffle",
    ]
    assert boxes(show("draw", two_layers(), "--around", "net/head/kernel", "--hops", "1"))[1] == "MatMul"


def test_a_contradiction_is_red(show):
    text = show("draw", two_layers(second_inputs=9))
    (box,) = [line for line in text.splitlines() if "#c62828" in line and "->" not in line]
    assert boxes(box) == ["MatMul"]
    assert "Dimensions must be equal, but are 8 and 9" in box
    assert show.status == 1


def test_model_explorer_gets_scopes_as_layers(show, tmp_path):
    show("draw", two_layers(), "-o", str(tmp_path / "a.json"))
    (graph,) = json.loads((tmp_path / "a.json").read_text())["graphs"]
    nodes = {node["id"]: node for node in graph["nodes"]}
    assert [(node["namespace"], node["label"]) for node in nodes.values()][:3] == [
        ("", "x"),
        ("net/hidden", "MatMul"),
        ("net/hidden", "Relu"),
    ]
    (edge,) = graph["nodes"][-1]["incomingEdges"]
    (output,) = nodes[edge["sourceNodeId"]]["outputsMetadata"]
    assert output["id"] == edge["sourceNodeOutputId"]
    assert {"key": "tensor_shape", "value": "f32[x_0, 2]"} in output["attrs"]
    assert graph["groupNodeAttributes"]["net"] == {"weights": "48"}


@needs_graphviz
def test_the_picture_in_the_docs_is_what_the_command_draws(show, tmp_path):
    show("draw", UNET, "--input", "image=b,h,w,4", "--depth", "1", "-o", str(tmp_path / "unet.svg"))
    assert words(tmp_path / "unet.svg") == words(EXAMPLES.parent / "docs" / "unet.svg")


@needs_graphviz
def test_a_png_arrives_whole(show, tmp_path):
    show("draw", UNET, "-o", str(tmp_path / "a.PNG"))
    picture = (tmp_path / "a.PNG").read_bytes()
    assert picture.startswith(b"\x89PNG\r\n")
    assert picture.endswith(b"IEND\xaeB`\x82")


@needs_graphviz
def test_names_stay_text(show, tmp_path):
    name = r"<B>&#38\22] a -> b \\N\0A\FF"
    text = main(
        "tensor<2xf32>", op("a", "Neg", "y", f"{name}/{name}"), op("b", "Neg", "a", f"{name}/b"), op("r", "Neg", "b")
    )
    show("draw", text, "-o", str(tmp_path / "a.svg"))
    assert words(tmp_path / "a.svg").count(r'<B>&#38"] a -> b \N\n\udcff') == 2


def test_a_picture_that_cannot_be_made_leaves_the_file_alone(show, tmp_path, monkeypatch):
    picture = tmp_path / "a.svg"
    picture.write_text("old")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(irtool.Error, match="needs the program `dot`: install Graphviz"):
        show("draw", UNET, "-o", str(picture))
    monkeypatch.setattr(draw, "MAX_RENDERED", 5)
    with pytest.raises(irtool.Error, match="use --depth or --around"):
        show("draw", UNET, "-o", str(picture))
    assert picture.read_text() == "old"
    with pytest.raises(irtool.Error, match=r"name it \.dot, \.svg, \.png or \.json"):
        show("draw", UNET, "-o", "model.pb")
