"""What example rows cannot show of stateful ops: files, versions of a list, and what a signature says of datasets."""

import json
from itertools import product

import numpy as np
import pytest

import irtool
from irtool.checkpoints import write_checkpoint
from irtool.cli import main as cli
from irtool.interpreter import Machine, Program, RunError, Site, World
from irtool.values.lists import TensorList
from irtool.values.tables import Table

STRING, HANDLE, VARIANT = "tensor<!tf_type.string>", "tensor<!tf_type.resource>", "tensor<!tf_type.variant>"


def main(arguments, body, result):
    return irtool.parse(f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %out : {result}\n}}")


def constant(name, value, type):
    return f'%{name} = "tf.Const"() {{value = dense<{value}> : {type}}} : () -> {type}\n'


def run_in(folder, module):
    return Machine(World(str(folder))).run(Site(Program(module), module.lookup("main")), [])


def look_up_in_file(folder, content, attributes):
    (folder / "words.txt").write_bytes(content)
    body = f"""
      {constant("path", f'"{folder / "words.txt"}"', STRING)}
      {constant("keys", '["b", "z", "a"]', "tensor<3x!tf_type.string>")}
      {constant("missing", -1, "tensor<i64>")}
      %table = "tf.HashTableV2"() {{key_dtype = !tf_type.string, value_dtype = i64}} : () -> {HANDLE}
      "tf.InitializeTableFromTextFileV2"(%table, %path) {{{attributes}}} : ({HANDLE}, {STRING}) -> ()
      %out = "tf.LookupTableFindV2"(%table, %keys, %missing)
        : ({HANDLE}, tensor<3x!tf_type.string>, tensor<i64>) -> tensor<3xi64>"""
    return run_in(folder, main("", body, "tensor<3xi64>"))[0].tolist()


BY_LINE = "key_index = -2, value_index = -1"


@pytest.mark.parametrize(
    ("content", "attributes", "found"),
    [
        (b"a\nb\n", BY_LINE, [1, -1, 0]),
        (b"a\r\nb", f"{BY_LINE}, offset = 2", [3, -1, 2]),
        (b"a\nb\n\n", f"{BY_LINE}, vocab_size = 1", [-1, -1, 0]),
        (b"7,a\n9,b\n", 'key_index = 1, value_index = 0, delimiter = ","', [9, -1, 7]),
    ],
)
def test_a_table_is_filled_from_a_file(tmp_path, content, attributes, found):
    assert look_up_in_file(tmp_path, content, attributes) == found


@pytest.mark.parametrize(
    ("content", "attributes", "message"),
    [
        (b"a\n\nb\n", BY_LINE, "Line 2 of the vocabulary is empty"),
        (b"a\n", f"{BY_LINE}, vocab_size = 2", "expected 2 lines but got 1"),
        (b"a\nb\na\n", BY_LINE, "is given both 0 and 2"),
        (b"a\t1\nb\n", "key_index = 0, value_index = 1", "has no column 1"),
    ],
)
def test_a_bad_vocabulary_fails(tmp_path, content, attributes, message):
    with pytest.raises(RunError, match=message):
        look_up_in_file(tmp_path, content, attributes)


def test_a_run_writes_no_file(tmp_path):
    body = (
        constant("out", f'"{tmp_path / "made"}"', STRING) + f'"tf.WriteFile"(%out, %out) : ({STRING}, {STRING}) -> ()'
    )
    with pytest.raises(RunError, match="writes no file"):
        run_in(tmp_path, main("", body, STRING))
    assert not [*tmp_path.iterdir()]


def test_a_part_of_a_stored_tensor_is_assigned_unread(tmp_path):
    write_checkpoint(str(tmp_path / "c"), {"w": np.arange(6, dtype=np.float32).reshape(3, 2)})
    names, reference = "tensor<1x!tf_type.string>", "tensor<2x2x!tf_type.f32ref>"
    body = f"""
      {constant("out", f'"{tmp_path / "c"}"', STRING)}
      {constant("names", '"w"', names)}
      {constant("parts", '"3 2 1,2:-"', names)}
      %part = "tf.RestoreV2"(%out, %names, %parts) : ({STRING}, {names}, {names}) -> tensor<2x2xf32>
      %v = "tf.VariableV2"() {{shape = #tf_type.shape<2x2>, container = "", shared_name = "v"}} : () -> {reference}
      %set = "tf.Assign"(%v, %part) : ({reference}, tensor<2x2xf32>) -> {reference}"""
    module, world = main("", body, STRING), World(str(tmp_path))
    Machine(world).run(Site(Program(module), module.lookup("main")), [])
    (variable,) = world.resources.values()
    assert not isinstance(variable.held, np.ndarray)
    assert variable.read().tolist() == [[2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("fields", "elements"),
    [(r'tensor_content: "\377\"a"', [255, 34, 97]), ("int_val: 1 int_val: 2", [1, 2, 2]), ("", [0, 0, 0])],
)
def test_a_quantized_constant_has_values(fields, elements):
    text, type = f"tftensor$dtype: DT_QUINT8 tensor_shape {{ dim {{ size: 3 }} }} {fields}", "tensor<3x!tf_type.quint8>"
    value = f'#tf_type<tensor_proto : "0x{text.encode().hex()}"> : {type}'
    module = main("", f'%out = "tf.Const"() {{value = {value}}} : () -> {type}', type)
    assert run_in(".", module)[0].tolist() == elements


def test_earlier_versions_of_a_list_stay_as_they_were():
    versions = [TensorList("i32", ())]
    for index in range(600):
        versions.append(versions[-1].with_item(index, np.array(index)))
    changed = versions[-1].resized(300).resized(400).with_item(5, np.array(-1))
    assert [int(item) for item in versions[-1].items()] == [*range(600)]
    assert versions[257].length == 257
    assert (changed.item(5), changed.item(299), changed.item(300)) == (-1, 299, None)


def test_equal_contents_give_equal_arrays():
    rows = np.arange(3)
    written = TensorList("i64", ()).with_items([(index, rows[index, ...]) for index in (2, 0, 1)])
    tables = [Table(("string", "i64")), Table(("string", "i64"))]
    tables[0].insert(np.array([b"a", b"b"], object), np.array([1, 2]))
    tables[1].insert(np.array([b"b", b"a"], object), np.array([2, 1]))
    for a, b in ((written, TensorList("i64", (), rows)), tables):
        assert [x.tolist() for x in a.arrays()] == [x.tolist() for x in b.arrays()]


MATRIX = "tensor<?x?xf32>"
BATCHES = "output_shapes = [#tf_type.shape<?x?>], output_types = [f32]"
SLICES = f"""
  {constant("four", 4, "tensor<i64>")} {constant("yes", "true", "tensor<i1>")} {constant("no", "false", "tensor<i1>")}
  %rows = "tf.TensorSliceDataset"(%x) {{Toutput_types = [f32], output_shapes = [#tf_type.shape<?>]}}
    : ({MATRIX}) -> {VARIANT}"""
FIRST = f"""
  %iterator = "tf.AnonymousIteratorV3"() {{{BATCHES}}} : () -> {HANDLE}
  "tf.MakeIterator"(%d, %iterator) : ({VARIANT}, {HANDLE}) -> ()
  %out = "tf.IteratorGetNext"(%iterator) : ({HANDLE}) -> {MATRIX}"""
SINGLE = f'%out = "tf.DatasetToSingleElement"(%d) {{{BATCHES}}} : ({VARIANT}) -> {MATRIX}'


def batches(name, drops):
    return f"""
      %{name} = "tf.BatchDatasetV2"(%rows, %four, %{drops}) {{{BATCHES}}}
        : ({VARIANT}, tensor<i64>, tensor<i1>) -> {VARIANT}
    """


PADDED = f"""
  {constant("width", [3], "tensor<1xi64>")} {constant("zero", 0.0, "tensor<f32>")}
  %d = "tf.PaddedBatchDatasetV2"(%rows, %four, %width, %zero, %no)
    {{N = 1, Toutput_types = [f32], output_shapes = [#tf_type.shape<?x3>]}}
    : ({VARIANT}, tensor<i64>, tensor<1xi64>, tensor<f32>, tensor<i1>) -> {VARIANT}"""
MAPPED = f"""
  {batches("b", "no")}
  %m = "tf.MapDataset"(%b) {{f = @twice_as_wide, preserve_cardinality = true, {BATCHES}}} : ({VARIANT}) -> {VARIANT}
  {constant("three", 3, "tensor<i64>")}
  %d = "tf.RebatchDatasetV2"(%m, %three, %no) {{{BATCHES}}} : ({VARIANT}, tensor<i64>, tensor<i1>) -> {VARIANT}"""
SECOND = f"""
  %again = "tf.IteratorGetNext"(%iterator) : ({HANDLE}) -> {MATRIX}"""
TWICE_AS_WIDE = f"""
func.func private @twice_as_wide(%x: {MATRIX}) -> {MATRIX} {{
  {constant("axis", 1, "tensor<i32>")}
  %out = "tf.ConcatV2"(%x, %x, %axis) : ({MATRIX}, {MATRIX}, tensor<i32>) -> {MATRIX}
  return %out : {MATRIX}
}}"""
UNIFORM_ROWS = f"""
  {constant("zero", 0, "tensor<i64>")} {constant("one", 1, "tensor<i64>")} {constant("any", -1, "tensor<i64>")}
  {constant("flat", [-1], "tensor<1xi64>")} {constant("filler", 0.0, "tensor<f32>")}
  %shape = "tf.Shape"(%x) : ({MATRIX}) -> tensor<2xi64>
  %n:2 = "tf.Unpack"(%shape) : (tensor<2xi64>) -> (tensor<i64>, tensor<i64>)
  %stop = "tf.AddV2"(%n#0, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
  %range = "tf.Range"(%zero, %stop, %one) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  %splits = "tf.Mul"(%range, %n#1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
  %items = "tf.Reshape"(%x, %flat) : ({MATRIX}, tensor<1xi64>) -> tensor<?xf32>
  %out = "tf.RaggedTensorToTensor"(%any, %items, %filler, %splits) {{row_partition_types = ["ROW_SPLITS"]}}
    : (tensor<i64>, tensor<?xf32>, tensor<f32>, tensor<?xi64>) -> {MATRIX}"""
STACKED_TAIL = f"""
  {constant("open", -1, "tensor<i32>")} {constant("zero", 0, "tensor<i32>")}
  %list = "tf.TensorListFromTensor"(%x, %open) : ({MATRIX}, tensor<i32>) -> {VARIANT}
  %popped:2 = "tf.TensorListPopBack"(%list, %open) : ({VARIANT}, tensor<i32>) -> ({VARIANT}, tensor<?xf32>)
  %out = "tf.TensorListStack"(%popped#0, %open) : ({VARIANT}, tensor<i32>) -> {MATRIX}"""


def module_of(body):
    return irtool.parse(
        f"func.func @main(%x: {MATRIX}) -> {MATRIX} {{\n{body}\nreturn %out : {MATRIX}\n}}{TWICE_AS_WIDE}"
    )


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(SLICES + batches("d", "yes") + FIRST, id="first full batch"),
        pytest.param(SLICES + batches("d", "no") + SINGLE, id="only batch"),
        pytest.param(SLICES + PADDED + FIRST, id="padded batch"),
        pytest.param(SLICES + MAPPED + SINGLE, id="mapped and batched again"),
        pytest.param(UNIFORM_ROWS, id="ragged rows of one length"),
        pytest.param(STACKED_TAIL, id="list that may be empty"),
    ],
)
def test_the_signature_tells_exactly_what_runs(body, tmp_path, capfd):
    module_of(body).save(str(tmp_path / "m.mlir"))
    assert cli(["signature", str(tmp_path / "m.mlir"), "--json"]) == 0
    (signature,) = json.loads(capfd.readouterr().out)["signatures"]
    assert not signature["data_decides"]
    for sizes in product((1, 3, 4, 5), (2, 4)):
        names = dict(zip(signature["inputs"][0]["shape"], sizes, strict=True))
        try:
            (found,) = [x.shape for x in irtool.run(module_of(body), [np.ones(sizes, np.float32)]).values()]
        except RunError:
            found = None
        runs = all(eval(each["condition"], {}, names) for each in signature["requires"])
        assert found == (
            tuple(eval(str(size), {}, names) for size in signature["outputs"][0]["shape"]) if runs else None
        )


def test_an_iterator_that_is_read_twice_need_not_give_its_first_batch(tmp_path, capfd):
    module_of(SLICES + batches("d", "no") + FIRST + SECOND).save(str(tmp_path / "m.mlir"))
    cli(["signature", str(tmp_path / "m.mlir"), "--json"])
    (signature,) = json.loads(capfd.readouterr().out)["signatures"]
    rows, columns = signature["outputs"][0]["shape"]
    assert signature["data_decides"] and "min" not in rows and columns == signature["inputs"][0]["shape"][1]


def test_a_cached_dataset_gives_the_same_on_each_pass():
    rows = "output_shapes = [#tf_type.shape<?>], output_types = [f32]"
    body = f"""
      {SLICES} {constant("memory", '""', STRING)} {constant("two", 2, "tensor<i64>")}
      %cached = "tf.CacheDataset"(%rows, %memory) {{{rows}}} : ({VARIANT}, {STRING}) -> {VARIANT}
      %twice = "tf.RepeatDataset"(%cached, %two) {{{rows}}} : ({VARIANT}, tensor<i64>) -> {VARIANT}
      {batches("d", "no").replace("%rows", "%twice")} {SINGLE}"""
    (found,) = irtool.run(module_of(body), [np.array([[1], [2]], np.float32)]).values()
    assert found.tolist() == [[1], [2], [1], [2]]


def test_the_text_library_gives_a_row_of_tokens_for_each_string():
    words, offsets = "tensor<?x!tf_type.string>", "tensor<?xi64>"
    parts = f"({words}, {offsets}, {offsets}, {offsets})"
    module = irtool.parse(f"""
      func.func @main(%texts: tensor<3x!tf_type.string>, %pattern: {STRING}, %table: {HANDLE})
        -> ({offsets}, {offsets}) {{
        %split:4 = "tf.RegexSplitWithOffsets"(%texts, %pattern, %pattern)
          : (tensor<3x!tf_type.string>, {STRING}, {STRING}) -> {parts}
        %pieces:4 = "tf.WordpieceTokenizeWithOffsets"(%texts, %table) : (tensor<3x!tf_type.string>, {HANDLE}) -> {parts}
        return %split#3, %pieces#1 : {offsets}, {offsets}
      }}""")
    module.run("refine-shapes")
    assert "-> (tensor<4xi64>, tensor<3xi64>)" in str(module)
