"""Modules as SavedModels, and where output is put."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import negation
from graphs import FLOAT, X, constant, node, placeholder

import irtool
from irtool import cli
from irtool.checkpoints import Checkpoint, write_checkpoint
from irtool.formats.format import CannotWrite
from irtool.formats.graphdef.export import saved_models
from irtool.formats.graphdef.messages import new_message

SAMPLE = Path(__file__).parent / "written/model"
STRING = "type: DT_STRING"


def strings(name, sizes, text):
    return constant("DT_STRING", sizes, f'string_val: "{text}"').replace('"c"', f'"{name}"', 1)


def signature(key, inputs, outputs):
    ends = [f'inputs {{ key: "{name}" value {{ {info} }} }}' for name, info in inputs.items()]
    ends += [f'outputs {{ key: "{name}" value {{ {info} }} }}' for name, info in outputs.items()]
    return f'signature_def {{ key: "{key}" value {{ {" ".join(ends)} method_name: "method of {key}" }} }}'


GRAPH = "".join(
    [
        placeholder("x", -1),
        node("v", "VarHandleOp", dtype=FLOAT, shape="shape { dim { size: 2 } }", shared_name='s: "v"'),
        node("read", "ReadVariableOp", "v", dtype=FLOAT),
        node("hidden", "Mul", "x", "read", T=FLOAT),
        node("y", "Neg", "hidden", T=FLOAT),
        constant("DT_STRING", [], 'string_val: "b"'),
        node("word", "PlaceholderWithDefault", "c", dtype=STRING, shape="shape { }"),
        node("table", "HashTableV2", key_dtype=STRING, value_dtype="type: DT_INT64"),
        node("size", "LookupTableSizeV2", "table"),
        strings("file", [], "words.txt"),
        node("fill", "InitializeTableFromTextFileV2", "table", "file", key_index="i: -2", value_index="i: -1"),
        *(strings("prefix", [], "model"), strings("keys", [1], "v"), strings("slices", [1], "")),
        node("restored", "RestoreV2", "prefix", "keys", "slices", dtypes=f"list {{ {FLOAT} }}"),
        node("restore", "AssignVariableOp", "v", "restored", dtype=FLOAT),
        node("save", "SaveV2", "prefix", "keys", "slices", "read", dtypes=f"list {{ {FLOAT} }}"),
        node("indices", "Placeholder", dtype="type: DT_INT64"),
        node("sizes", "Placeholder", dtype="type: DT_INT64"),
    ]
)
SPARSE = 'coo_sparse { values_tensor_name: "x:0" indices_tensor_name: "indices:0" dense_shape_tensor_name: "sizes:0" }'
RAGGED = 'composite_tensor { components { name: "y:0" } components { name: "sizes:0" } }'
META_GRAPH = f"""meta_info_def {{ tags: ["serve", "gpu"] }} graph_def {{ {GRAPH} versions {{ producer: 2000 }} }}
    saver_def {{ filename_tensor_name: "prefix:0" restore_op_name: "restore" }}
    collection_def {{ key: "legacy_init_op" value {{ node_list {{ value: "fill" }} }} }}
    asset_file_def {{ tensor_info {{ name: "file:0" }} filename: "words.txt" }}
    {signature("head", {"features": 'name: "hidden:0"'}, {"out": 'name: "y:0"'})}
    {signature("parts", {"sparse": SPARSE}, {"ragged": RAGGED})}
    {signature("whole", {"in": 'name: "x:0"'}, {"out": 'name: "y:0" tensor_shape { dim { size: 2 } }'})}
    {signature("words", {"word": 'name: "word:0"'}, {"count": 'name: "size:0"', "same": 'name: "word:0"'})}"""


@pytest.fixture
def model(tmp_path):
    (folder := tmp_path / "model").joinpath("assets").mkdir(parents=True)
    (folder / "assets/words.txt").write_text("a\nb\n")
    (folder / "saved_model.pbtxt").write_text(f"meta_graphs {{ {META_GRAPH} }}")
    write_checkpoint(folder / "variables/variables", {"v": np.float32([3, 4]), "unused": np.float32(1)})
    return folder


def meta_graph_of(folder):
    return new_message("SavedModel").FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rewritten(source, target, **options):
    irtool.load(source, with_state=True, **options).save(target)
    return meta_graph_of(target) if target.is_dir() else None


def test_state_is_read_only_on_request_and_survives_passes(model):
    assert irtool.load(model).stored is None
    assert "Restore" not in irtool.load(model).text()
    module = irtool.load(model, with_state=True, outputs="count")
    module.run("tf-standard-pipeline{enable-inliner=true}")
    assert [(step.files, step.restores) for step in module.stored.setup] == [
        ((str(model / "variables/variables"),), True),
        ((str(model / "assets/words.txt"),), False),
    ]
    restore, init = (str(module.lookup(step.function)) for step in module.stored.setup)
    assert ("AssignVariableOp" in restore, "InitializeTable" in init, "SaveV2" in module.text()) == (True, True, False)


def test_a_checkpoint_lies_beside_its_meta_graph(tmp_path):
    (path := tmp_path / "run-10.meta").write_text(META_GRAPH)
    assert irtool.load(path, with_state=True).stored.checkpoint == str(tmp_path / "run-10")


def test_signatures_keep_their_keys_and_share_their_nodes(model, tmp_path):
    found = rewritten(model, tmp_path / "new")
    assert list(found.meta_info_def.tags) == ["serve", "gpu"]
    assert {key: each.method_name for key, each in found.signature_def.items()} == {
        key: f"method of {key}" for key in ("head", "parts", "whole", "words")
    }
    nodes, signatures = {each.name: each for each in found.graph_def.node}, found.signature_def
    assert [each.op for each in nodes.values()].count("Mul") == 1
    for key, source in (("head", "Placeholder"), ("whole", "Mul")):
        output = nodes[signatures[key].outputs["out"].name.removesuffix(":0")]
        assert nodes[output.input[0]].op == source
    assert signatures["whole"].outputs["out"].tensor_shape.dim[0].size == 2
    assert signatures["parts"].inputs["sparse"].coo_sparse.indices_tensor_name == "indices:0"
    assert signatures["parts"].outputs["ragged"].composite_tensor.components[1].name == "sizes:0"
    assert (nodes["word"].op, *nodes["word"].input) == ("PlaceholderWithDefault", "c")


@pytest.mark.parametrize("pipeline", [[], ["-tf-standard-pipeline=enable-inliner"]])
def test_variables_tables_and_assets_come_along(model, tmp_path, pipeline):
    assert cli._dispatch(["opt", str(model), *pipeline, "-o", f"{tmp_path}/new/"]) == 0
    shutil.rmtree(model)
    found, again = meta_graph_of(tmp_path / "new"), irtool.load(tmp_path / "new", with_state=True)
    restore, init = again.stored.setup
    checkpoint = Checkpoint(*restore.files)
    assert {key: checkpoint.read(key).tolist() for key in checkpoint.entries} == {"v": [3, 4]}
    assert Path(*init.files).read_text() == "a\nb\n"
    assert [each.name for each in found.graph_def.node if each.op in ("HashTableV2", "VarHandleOp")] == ["v", "table"]
    (listed,) = found.collection_def["variables"].bytes_list.value
    assert new_message("VariableDef").FromString(listed).variable_name == "v:0"


def test_variables_that_no_checkpoint_restores_still_get_a_saver(tmp_path):
    """Otherwise TensorFlow's loader makes one, and fails for want of a checkpoint."""
    start = node("start", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } }")
    graph = GRAPH + start + node("set", "AssignVariableOp", "v", "start", dtype=FLOAT)
    setup = 'collection_def { key: "legacy_init_op" value { node_list { value: "set" } } }'
    ports = signature("whole", {"in": 'name: "x:0"'}, {"out": 'name: "y:0"'})
    (tmp_path / "saved_model.pbtxt").write_text(f"meta_graphs {{ graph_def {{ {graph} }} {setup} {ports} }}")
    found = rewritten(tmp_path, tmp_path / "new")
    assert "variables" in found.collection_def
    assert found.saver_def.restore_op_name


def test_weights_that_protobuf_cannot_hold_go_to_the_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_models, "ROOM_FOR_WEIGHTS", 100_000)
    small, large = np.arange(20_000, dtype="i4"), np.arange(30_000, dtype="i4")
    types = [f"tensor<{len(each)}xi32>" for each in (small, large)]
    ops = [
        f'%{index} = "tf.Const"() {{value = dense<"0x{each.tobytes().hex()}"> : {types[index]}}} : () -> {types[index]}'
        for index, each in enumerate((small, large))
    ]
    results = ", ".join(types)
    irtool.parse(f"func.func @main() -> ({results}) {{ {' '.join(ops)} return %0, %1 : {results} }}").save(
        tmp_path / "m"
    )
    checkpoint = Checkpoint(tmp_path / "m/variables/variables")
    assert [checkpoint.read(key).tobytes() for key in checkpoint.entries] == [small.tobytes(), large.tobytes()]
    assert (tmp_path / "m/saved_model.pb").stat().st_size < 10_000
    assert "RestoreV2" in irtool.load(tmp_path / "m", with_state=True).text()


def test_a_graph_gets_a_default_signature_and_a_signature_gives_a_graph_its_keys(tmp_path):
    (tmp_path / "graph.pbtxt").write_text(X + node("y", "Neg", "x", T=FLOAT))
    default = rewritten(tmp_path / "graph.pbtxt", tmp_path / "model").signature_def["serving_default"]
    assert (default.inputs["x"].name, default.outputs["y"].name) == ("x:0", "y:0")
    text = f"meta_graphs {{ graph_def {{ {GRAPH} }} " + signature(
        "s", {"in": 'name: "hidden:0"'}, {"out": 'name: "y:0"'}
    )
    (tmp_path / "saved_model.pbtxt").write_text(text + "}")
    rewritten(tmp_path, tmp_path / "keys.pb")
    assert [each.name for each in new_message("GraphDef").FromString((tmp_path / "keys.pb").read_bytes()).node] == [
        "in",
        "y",
        "out",
    ]


@pytest.mark.parametrize(("output", "reason"), [("out", "variables in its checkpoint"), ("count", "its assets")])
def test_a_graph_that_would_lack_its_state_is_refused(model, tmp_path, output, reason):
    with pytest.raises(CannotWrite, match=reason):
        rewritten(model, tmp_path / "graph.pb", outputs=output)
    assert os.listdir(tmp_path) == ["model"]


def test_variables_without_values_are_refused(model, tmp_path):
    with pytest.raises(CannotWrite, match="nothing gives it its contents"):
        irtool.load(model).save(tmp_path / "new")
    (model / "variables/variables.index").unlink()
    with pytest.raises(CannotWrite, match="there is no file"):
        rewritten(model, tmp_path / "new")
    assert os.listdir(tmp_path) == ["model"]


def test_a_link_out_of_the_model_is_not_followed(model, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (model / "assets/link").symlink_to(tmp_path / "private.txt")
    with pytest.raises(CannotWrite, match="leads out"):
        rewritten(model, tmp_path / "new")


def test_a_model_is_replaced_in_place_and_other_files_stay(model):
    (model / "README.md").write_text("mine")
    (model / "fingerprint.pb").write_text("stale")
    rewritten(model, model)
    assert sorted(os.listdir(model)) == ["README.md", "assets", "saved_model.pb", "variables"]
    assert Checkpoint(model / "variables/variables").read("v").tolist() == [3, 4]


def test_a_failure_while_replacing_leaves_the_old_model(model, monkeypatch):
    before, rename = files_in(model), os.rename

    def failing(source, target):
        if source.endswith(os.path.join("new", "saved_model.pb")):
            raise OSError(28, "No space left on device")
        rename(source, target)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(irtool.Error, match="No space left"):
        rewritten(model, model)
    assert files_in(model) == before


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".", "holds no SavedModel"),
        ("in.mlir/", "not a folder"),
        ("saved_model.pb", "its folder"),
        ("a.meta", "name it"),
    ],
)
def test_what_is_no_output_of_ours_is_never_replaced(tmp_path, name, reason):
    (tmp_path / "in.mlir").write_text(negation())
    with pytest.raises(irtool.Error, match=reason):
        cli._dispatch(["import", str(tmp_path / "in.mlir"), "-o", f"{tmp_path}/{name}"])
    assert files_in(tmp_path) == {"in.mlir": negation().encode()}


def test_a_stored_model_opens_and_keeps_its_checkpoint(tmp_path):
    found = rewritten(SAMPLE, tmp_path / "new")
    assert found.signature_def == meta_graph_of(SAMPLE).signature_def
    assert files_in(tmp_path / "new/variables") == files_in(SAMPLE / "variables") != {}
