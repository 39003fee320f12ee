"""What `irtool check` says of checkpoints, vocabularies, labels and Python callbacks."""

import ml_dtypes
import numpy as np
import pytest
from graphs import FLOAT, binary, function, library, meta_graph, node, placeholder, shape

from irtool import cli
from irtool.check import Task, check_file
from irtool.checkpoints import write_checkpoint

LONG, INT, STRING = "type: DT_INT64", "type: DT_INT32", "type: DT_STRING"
FIELDS = {LONG: "int64_val", INT: "int_val", STRING: "string_val", FLOAT: "float_val"}
ROWS = np.ones((4, 2), "f4")


def const(name, dtype, values):
    sizes = shape(len(values)) if isinstance(values, list) else ""
    tensor = f"tensor {{ d{dtype} tensor_shape {{ {sizes} }} {FIELDS[dtype]}: {values!r} }}"
    return node(name, "Const", dtype=dtype, value=tensor)


def restore(name, key, dtype, spec=""):
    operands = const(f"{name}/key", STRING, [key]) + const(f"{name}/spec", STRING, [spec])
    return operands + node(name, "RestoreV2", "prefix", f"{name}/key", f"{name}/spec", dtypes=f"list {{ {dtype} }}")


def variable(is_resource=True, spec="", dtype=FLOAT, after=()):
    """`rows` is 4x2, and is restored from the key `w`."""
    attributes = {"dtype": dtype, "shape": f"shape {{ {shape(4, 2)} }}", "shared_name": 's: "weights"'}
    graph = const("prefix", STRING, "") + restore("stored", "w", dtype, spec)
    if is_resource:
        graph += node("v", "VarHandleOp", **attributes) + node("rows", "ReadVariableOp", "v", dtype=dtype)
        return graph + node("restore", "AssignVariableOp", "v", "stored", *after, dtype=dtype)
    return graph + node("rows", "VariableV2", **attributes) + node("restore", "Assign", "rows", "stored", T=dtype)


def of_two(name, op, a, b):
    return node(name, op, a, b, T=LONG)


def gather(indices, params="rows", dtype=FLOAT, name="y"):
    return node(name, "Gather", params, indices, Tparams=dtype, Tindices=LONG)


WORDS = node("x", "Placeholder", dtype=STRING, shape=f"shape {{ {shape(-1)} }}")
LOOKUP = (
    WORDS
    + node("table", "HashTableV2", key_dtype=STRING, value_dtype=LONG)
    + const("zero", LONG, 0)
    + node("ids", "LookupTableFindV2", "table", "x", "zero", Tin=STRING, Tout=LONG)
)
FILL = node("init", "LookupTableImportV2", "table", "keys", "values", Tin=STRING, Tout=LONG)
SAVER = 'saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }'
INIT = 'collection_def { key: "legacy_init_op" value { node_list { value: "init" } } }'
ASSET = 'asset_file_def { tensor_info { name: "path:0" } filename: "words.txt" }'


def vocabulary(count):
    words = const("keys", STRING, [f"w{each}" for each in range(count)])
    return LOOKUP + words + const("values", LONG, list(range(count))) + FILL


@pytest.fixture
def check(tmp_path):
    """Writes a SavedModel whose output is `y`, and gives its findings as text."""

    def run(graph, tensors=None, extra=""):
        text = meta_graph(graph, {"x": "x:0"} if 'name: "x"' in graph else {}, {"y": "y:0"})
        (tmp_path / "saved_model.pbtxt").write_text(f"meta_graphs {{ {text} {SAVER} {INIT} {extra} }}")
        if tensors:
            write_checkpoint(tmp_path / "variables/variables", tensors)
        return "\n".join(f"{each.severity}: {each.message}" for each in check_file(Task(str(tmp_path))).diagnostics)

    return run


READ = node("y", "Neg", "rows", T=FLOAT)


@pytest.mark.parametrize("is_resource", [True, False])
@pytest.mark.parametrize(
    ("tensors", "start"),
    [
        ({"w": ROWS * np.inf, "unused": ROWS * np.nan}, ""),
        ({"w": ROWS[:3]}, "error: variable 'weights' is [4,2], but the checkpoint holds [3,2]"),
        ({"w": ROWS.astype("f8")}, "error: variable 'weights' is f32, but the checkpoint holds f64"),
        ({"other": ROWS}, "error: variable 'weights' cannot be restored: the checkpoint has no tensor 'w'"),
        ({"w": ROWS * np.float32([1, np.nan])}, "warning: the checkpoint has NaN weights: variable 'weights' (4 of 8)"),
        (None, "warning: the checkpoint is not checked: there is no file"),
    ],
)
def test_a_checkpoint_must_fit(check, is_resource, tensors, start):
    found = check(variable(is_resource) + READ, tensors)
    assert found.startswith(start) if start else not found


@pytest.mark.parametrize(("narrow", "dtype"), [("type: DT_BFLOAT16", ml_dtypes.bfloat16), ("type: DT_HALF", "f2")])
def test_a_narrow_float_can_be_nan(check, narrow, dtype):
    graph = variable(dtype=narrow) + node("y", "Neg", "rows", T=narrow)
    assert "(2 of 8)" in check(graph, {"w": np.array([[np.nan, -np.nan], [np.inf, -np.inf], [-1, 6e4], [0, 0]], dtype)})


def test_a_partition_is_compared_with_its_slice(check):
    assert not check(variable(spec="6 2 2,4:-") + READ, {"w": np.ones((6, 2), "f4")})
    assert "has the shape [4, 2] in the checkpoint" in check(variable(spec="6 2 2,4:-") + READ, {"w": ROWS})


@pytest.mark.parametrize(
    ("data", "severity", "words"),
    [
        (ROWS.tobytes()[:-1], "error", "is cut short"),
        (bytes(32), "error", "do not match their checksum"),
        (b"version https://git-lfs.github.com/spec/v1\n", "warning", "Git LFS pointer"),
    ],
)
def test_a_data_file_must_be_whole(check, tmp_path, capfd, data, severity, words):
    check(variable() + READ, {"w": ROWS})
    (tmp_path / "variables/variables.data-00000-of-00001").write_bytes(data)
    found = check(variable() + READ)
    assert found.startswith(severity) and words in found
    assert cli._dispatch(["signature", str(tmp_path)]) == 0 and not capfd.readouterr().err


def test_a_meta_graph_has_its_checkpoint_beside_it(tmp_path):
    (tmp_path / "m.ckpt.meta").write_bytes(binary(meta_graph(variable(False) + READ) + SAVER, "MetaGraphDef"))
    write_checkpoint(tmp_path / "m.ckpt", {"w": ROWS.T})
    (error,) = check_file(Task(str(tmp_path / "m.ckpt.meta"))).diagnostics
    assert "holds [2,4]" in error.message


def test_the_code_that_restores_need_not_be_ranked(tmp_path):
    types, stored = f"list {{ {STRING} }}", "stored:tensors:0"
    body = restore("stored", "w", FLOAT).replace('/key" input', '/key:output:0" input')
    loader = function(
        "load", {"prefix": "DT_STRING"}, {stored: "DT_FLOAT"}, body.replace('/spec" attr', '/spec:output:0" attr')
    )
    call = node(
        "restore", "PartitionedCall", "prefix", Tin=types, Tout=f"list {{ {FLOAT} }}", f='func { name: "load" }'
    )
    graph = const("prefix", STRING, "") + call + library(loader)
    (tmp_path / "m.pbtxt").write_text(meta_graph(graph) + SAVER)
    assert check_file(Task(str(tmp_path / "m.pbtxt"), requirement="ranked")).is_clean


def where(test, limit, then, otherwise):
    graph = const("limit", LONG, limit) + of_two("test", test, "ids", "limit")
    return graph + node("chosen", "SelectV2", "test", then, otherwise, T=LONG) + gather("chosen")


WRAPPED = const("n", LONG, 4) + of_two("wrapped", "AddV2", "ids", "n") + where("Less", 0, "wrapped", "ids")
BUCKETS = (
    node("hash", "StringToHashBucketFast", "x", num_buckets="i: 2")
    + node("size", "LookupTableSizeV2", "table")
    + of_two("others", "AddV2", "size", "hash")
    + where("NotEqual", -1, "ids", "others")
)
COLUMNS = (
    node("zeros", "ZerosLike", "ids", T=LONG)
    + node("both", "Pack", "zeros", "ids", T=LONG, N="i: 2")
    + gather("zero", "both", LONG, "first")
)


@pytest.mark.parametrize(
    ("use", "most_words"),
    [
        (gather("ids"), 4),
        (const("one", LONG, 1) + of_two("less", "Sub", "ids", "one") + gather("less"), 5),
        (node("cast", "Cast", "ids", SrcT=LONG, DstT=LONG) + gather("cast"), 4),
        (node("flat", "StopGradient", "ids", T=LONG) + gather("flat"), 4),
        (WRAPPED, 4),
        (BUCKETS, 2),
        (COLUMNS + gather("both"), 4),
        (COLUMNS + gather("first"), None),
        (where("Less", 4, "ids", "zero"), None),
        (const("n", LONG, 4) + of_two("rest", "FloorMod", "ids", "n") + gather("rest"), None),
    ],
    ids=["plain", "offset", "cast", "kept", "wrapped", "buckets", "joined", "other column", "guarded", "modulo"],
)
def test_a_vocabulary_must_fit_its_embedding(check, use, most_words):
    assert not check(variable() + vocabulary(most_words or 9) + use, {"w": ROWS})
    if most_words:
        found = check(variable() + vocabulary(most_words + 1) + use)
        assert found.startswith("warning: 'y' picks from 4 entries, but can be given 4")


def test_a_vocabulary_from_the_checkpoint(check):
    graph = variable(after=["^fill"]) + LOOKUP + restore("keys", "k", STRING) + restore("values", "v", LONG)
    tensors = {"w": ROWS, "k": np.array([b"a", b"far"], object), "v": np.int64([0, 7])}
    assert "has 2 words, up to 'far'" in check(graph + FILL.replace('"init"', '"fill"') + gather("ids"), tensors)


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("a\r\nb\r\nc\r\nd\r\n", (-2, -1), ""),
        ("a\r\nb\r\nc\r\nd\r\ne", (-2, -1), "has 5 words, up to 'e'"),
        ("a\t9\nb\t0\nc\n", (0, 1), "can be given 9"),
        (None, (-2, -1), "warning: an asset is not checked"),
    ],
)
def test_a_vocabulary_from_an_asset(check, tmp_path, text, columns, words):
    (tmp_path / "assets").mkdir()
    if text:
        (tmp_path / "assets/words.txt").write_bytes(text.encode())
    indices = {"key_index": f"i: {columns[0]}", "value_index": f"i: {columns[1]}"}
    fill = const("path", STRING, "") + node("init", "InitializeTableFromTextFileV2", "table", "path", **indices)
    found = check(variable() + LOOKUP + fill + gather("ids"), {"w": ROWS}, ASSET)
    assert words in found if words else not found


BEST = const("axis", INT, -1) + node("ids", "ArgMax", "x", "axis", T=FLOAT)
LABELS = const("labels", STRING, ["a", "b", "c"])
NAMING = (
    node("table", "HashTableV2", key_dtype=LONG, value_dtype=STRING)
    + const("keys", LONG, [0, 1, 2])
    + node("init", "LookupTableImportV2", "table", "keys", "labels", Tin=LONG, Tout=STRING)
    + const("unknown", STRING, "?")
    + node("y", "LookupTableFindV2", "table", "ids", "unknown", Tin=LONG, Tout=STRING)
)


@pytest.mark.parametrize("use", [gather("ids", "labels", STRING), NAMING], ids=["list", "table"])
def test_each_class_needs_a_label(check, use):
    assert not check(placeholder("x", -1, 3) + BEST + LABELS + use)
    assert "chooses among 4 classes" in check(placeholder("x", -1, 4) + BEST + LABELS + use)


def test_a_python_callback_fails_only_in_a_saved_model(check, tmp_path):
    types = f"list {{ {FLOAT} }}"
    graph = placeholder("x", 2) + node("y", "EagerPyFunc", "x", Tin=types, Tout=types, token='s: "pyfunc_0"')
    assert check(graph).startswith("error: 'y' calls a Python function")
    (tmp_path / "g.pbtxt").write_text(graph)
    assert check_file(Task(str(tmp_path / "g.pbtxt"))).is_clean
