"""Telling formats apart, and reading only a part of a file."""

import pytest
from commands import irtool_command, negation
from graphs import FLOAT, X, binary, function, library, meta_graph, node, placeholder, saved_model

import irtool
from irtool import ir
from irtool.syntax.locations import node_name

SAVED = "saved_model_schema_version: 1 " + saved_model(X)
NETWORK = (
    placeholder("x", -1, 4)
    + placeholder("labels", 32, 4)
    + node("logits", "Neg", "x", T=FLOAT)
    + node("halves", "Unpack", "logits", T=FLOAT, num="i: 4", axis="i: 1")
    + node("loss", "AddN", "logits", "labels", T=FLOAT, N="i: 2")
    + node("train", "NoOp", "^loss")
)
LAYERS = library(
    function(
        "layers",
        {"a": "DT_FLOAT"},
        {"first:y:0": "DT_FLOAT", "last:y:0": "DT_FLOAT"},
        node("first", "Neg", "a", T=FLOAT),
        node("hidden", "Transpose", "a", "order:output:0", T=FLOAT),
        node(
            "order",
            "Const",
            dtype="type: DT_INT32",
            value="tensor { dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [1, 0] }",
        ),
        node("last", "Tanh", "hidden:y:0", T=FLOAT),
    )
)
CALLING = placeholder("x", 2, 3) + node("call", "layers", "x") + node("aside", "Abs", "x", T=FLOAT) + LAYERS
TWO_HEADS = saved_model(CALLING, {"image": "x:0"}, {"boxes": "call:0", "scores": "call:1"})


@pytest.fixture
def load(tmp_path):
    def load(content, name="model", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return irtool.load(tmp_path / name, **options)

    return load


def nodes(module):
    return {node_name(module, op) for op in module.walk()} - {None}


def results(module):
    module = irtool.parse(module.text(debug_info=True))
    module.run("refine-shapes")
    return [str(type) for type in ir.function_type(module.functions[0]).results]


@pytest.mark.parametrize(("kind", "text"), [("GraphDef", X), ("MetaGraphDef", meta_graph(X)), ("SavedModel", SAVED)])
@pytest.mark.parametrize("name", ["model", "model.pb", "model.pbtxt", "model.mlir", "model.meta", "saved_model.pb"])
def test_content_decides_whatever_the_name(load, kind, text, name):
    assert nodes(load(f"# A comment\n{text}", name)) == nodes(load(binary(text, kind), name)) == {"x"}
    assert nodes(load(negation(), name)) == {"negated"}


def test_standard_input_may_be_a_graph():
    assert '"tf.Placeholder"' in irtool_command("opt", input=X).stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.keras", b"PK\3\4", "Keras archive.*export"),
        ("model", b"PK\3\4" + bytes(26) + b"metadata.json", "Keras archive"),
        ("model.pt", b"PK\3\4" + bytes(26) + b"data.pkl", "zip archive"),
        ("model", b"\x89HDF\r\n", "Keras.*export"),
        ("model.pb", b"\x1c\0\0\0TFL3", "TFLite"),
        ("model.pb", b"\x08\x08\x12\x07pytorch", "ONNX"),
        ("model.pb.gz", b"\x1f\x8b\x08", "gzip"),
        ("model.pbtxt", X.encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named_in_one_line(load, name, content, message):
    with pytest.raises(irtool.Error, match=rf"\A.*{message}.*\Z"):
        load(content, name)


@pytest.mark.parametrize("command", ["opt", "import"])
def test_mlir_text_is_not_written_under_the_name_of_another_format(tmp_path, command):
    done = irtool_command(command, "-", "-o", tmp_path / "out.tflite", input=X)
    assert (done.returncode, "name it .mlir" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_a_graph_is_chosen_by_exact_tags(load):
    tagged = {"gpu": ["serve", "gpu"], "plain": ["serve"], "bare": []}
    model = "".join(saved_model(placeholder(name), tags=tags) for name, tags in tagged.items())
    assert nodes(load(model)) == {"plain"}
    assert nodes(load(model, tags="gpu,serve")) == nodes(load(model, tags=["serve", "gpu"])) == {"gpu"}
    assert nodes(load(model, tags="")) == {"bare"}
    with pytest.raises(irtool.Error, match="exactly the tags 'gpu'; give --tags 'serve,gpu' or 'serve' or ''"):
        load(model, tags=["gpu"])
    assert nodes(load(saved_model(X, tags=["train"]))) == {"x"}


@pytest.mark.parametrize(
    ("outputs", "kept", "types"),
    [
        (["logits"], {"x", "logits"}, ["tensor<?x4xf32>"]),
        (["halves:3", "logits:0"], {"x", "logits", "halves"}, ["tensor<?xf32>", "tensor<?x4xf32>"]),
        (["halves"], {"x", "logits", "halves"}, ["tensor<?xf32>"] * 4),
    ],
)
def test_outputs_prune_a_graph_and_its_mlir_alike(load, outputs, kept, types):
    for content in (NETWORK, load(NETWORK).text(debug_info=True)):
        module = load(content, outputs=outputs)
        assert (nodes(module), results(module)) == (kept, types)
        assert "irtool.fetch_any" not in module.functions[0].attributes


def test_a_node_without_outputs_is_run(load):
    assert "irtool.fetch_any" in load(NETWORK).functions[0].attributes
    assert nodes(load(NETWORK, outputs="train")) == {"x", "labels", "logits", "loss", "train"}


@pytest.mark.parametrize(
    ("outputs", "kept", "types"),
    [
        (["boxes"], {"call", "first"}, ["tensor<2x3xf32>"]),
        (["hidden"], {"call", "hidden", "order"}, ["tensor<3x2xf32>"]),
        (
            ["hidden@layers", "call:0", "boxes"],
            {"call", "first", "hidden", "order"},
            ["tensor<3x2xf32>", *["tensor<2x3xf32>"] * 2],
        ),
        (["aside"], {"x", "aside"}, ["tensor<2x3xf32>"]),
    ],
)
def test_outputs_of_a_saved_model_are_keys_or_nodes_at_any_depth(load, outputs, kept, types):
    module = load(TWO_HEADS, outputs=outputs)
    assert (nodes(module), results(module)) == (kept, types)


def test_outputs_drop_other_functions_and_keep_effects(load):
    text = negation().replace("  return", '  "tf.PrintV2"(%x) : (tensor<2x3xf32>) -> () loc("print")\n  return')
    text = text.replace("tf.PrintV2", "my.print")
    module = load(text + negation(name="other").replace("negated", "unwanted"), outputs="negated")
    assert (nodes(module), len(module.functions)) == ({"negated", "print"}, 1)


def test_an_unknown_output_gets_a_hint(load):
    with pytest.raises(irtool.Error, match="named 'logit'; did you mean 'logits'"):
        load(NETWORK, outputs="logit")
    with pytest.raises(irtool.Error, match="the outputs are: boxes, scores"):
        load(TWO_HEADS, outputs="zzz")
