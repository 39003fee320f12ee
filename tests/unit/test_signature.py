"""`irtool signature`, and what the gate makes of the conditions on a function's inputs."""

import json
from subprocess import CompletedProcess

import pytest
from commands import EXAMPLES, irtool_command

import irtool
from irtool.cli import main
from irtool.comparing.interfaces import changes
from irtool.reports.series import Line, folded

ANY = "tensor<*xf32>"


def function(inputs, *ops, key="y"):
    """An op is (name, operands, attributes), and gives the value %N. An operand is a value's name or a constant."""
    types = {f"%{name}": f"tensor<{shape}xf32>" for name, shape in inputs.items()}
    arguments = ", ".join(
        f'{value}: {type} {{tf_saved_model.index_path = ["{value[1:]}"]}}' for value, type in types.items()
    )
    lines = []
    for position, (op, operands, *attributes) in enumerate(ops):
        names = []
        for operand in operands:
            name = operand if isinstance(operand, str) else f"%c{len(types)}"
            if not isinstance(operand, str):
                types[name] = type = f"tensor<{len(operand)}xi32>" if isinstance(operand, list) else "tensor<i32>"
                lines.append(f'{name} = "tf.Const"() {{value = dense<{operand}> : {type}}} : () -> {type}')
            names.append(name)
        is_integer = op == "Size" or (op in ("Mul", "Range", "Reshape") and "i32" in types[names[0]])
        types[f"%{position}"] = result = "tensor<*xi32>" if is_integer else ANY
        signature = f"({', '.join(map(types.get, names))}) -> {result}"
        lines.append(
            f'%{position} = "tf.{op}"({", ".join(names)}) {{{"".join(attributes)}}} : {signature} loc("op{position}")'
        )
    head = f'func.func @main({arguments}) -> ({result} {{tf_saved_model.index_path = ["{key}"]}})'
    return "\n".join([f"{head} {{", *lines, f"return %{len(ops) - 1} : {result}", "}"])


def pool(operand, stride, padding="SAME", window=2):
    return "MaxPool", [operand], f'ksize = [1, {window}, 1, 1], strides = [1, {stride}, 1, 1], padding = "{padding}"'


def diagnostics(text, *inputs):
    return [
        (each.severity, each.message, *(note.message for note in each.notes))
        for each in irtool.analyze(text, inputs).diagnostics
    ]


def complaints(new, old):
    return [each.message.removeprefix("@main: ") for each in changes(irtool.analyze(new), irtool.analyze(old))]


def test_the_json_of_a_model():
    done = irtool_command("signature", str(EXAMPLES / "unet.mlir"), "--input", "image=b,h,8,4", "--json")
    (signature,) = json.loads(done.stdout)["signatures"]
    assert signature["inputs"] == [{"name": "image", "dtype": "f32", "shape": ["b", "h", 8, 4]}]
    assert signature["outputs"] == [{"name": "up2/concat", "dtype": "f32", "shape": ["b", "h", 8, 6]}]
    assert signature["requires"] == [{"condition": "h % 4 == 0", "node": "up1/concat", "op": "tf.ConcatV2"}]
    assert (signature["smallest_input"], signature["data_decides"]) == ({"image": [1, 4, 8, 4]}, False)


def test_equal_sizes_share_a_name():
    (signature,) = irtool.signature_of(function({"a": "?x?", "b": "?x?"}, ("MatMul", ["%a", "%b"])))
    assert [port.shape for port in signature.inputs] == [("a_0", "a_1"), ("a_1", "b_1")]
    assert (signature.outputs[0], signature.requires) == (("y", "f32", ("a_0", "b_1")), [])


def test_an_empty_pool_is_not_excluded_but_is_told():
    text = function({"x": "1x?x1x1"}, pool("%x", 4, "VALID", window=4))
    (signature,) = irtool.signature_of(text)
    assert (signature.requires, [need.condition for need in signature.empty_unless]) == ([], ["x_1 >= 4"])
    assert diagnostics(text, "x=1,4,1,1") == []
    assert diagnostics(text, "x=1,3,1,1") == [
        ("warning", "'op0' gives an empty result: its window is larger than its input")
    ]
    assert diagnostics(text.replace("1x?x1x1", "0x3x1x1")) == []


PAIRS = ("Reshape", ["%x", [-1, 2]])


def test_a_conflict_names_its_ops():
    text = function(
        {"x": "?", "one": "1"},
        PAIRS,
        ("ConcatV2", ["%x", "%one", 0]),
        ("Reshape", ["%1", [-1, 2]]),
        ("ConcatV2", ["%0", "%2", 0]),
    )
    message = "no non-empty input can run: 'op2' (Reshape) needs x_0 % 2 == 1, but 'op0' (Reshape) needs x_0 % 2 == 0"
    assert diagnostics(text) == [("error", message, "'op0' (Reshape) needs x_0 % 2 == 0")]
    with pytest.raises(irtool.Error, match="no non-empty input"):
        irtool.signature_of(text)


def test_given_sizes_get_the_condition_and_the_nearest_that_fit():
    ((severity, _, *notes),) = diagnostics(function({"x": "?x3"}, PAIRS), "x=7,3")
    assert severity == "error"
    assert notes == ["'op0' (Reshape) needs x_0 % 2 == 0, but x_0 is 7", "the nearest sizes that fit: x=6,3 or x=8,3"]


def test_an_open_size_with_one_value():
    text = function({"x": "?x?", "w": "8x2"}, ("MatMul", ["%x", "%w"]))
    assert diagnostics(text) == [("warning", "size x_1 of input 'x' is open, but 'op0' (MatMul) needs it to be 8")]
    assert diagnostics(text, "x=b,8") == []


def test_a_size_that_wraps_around():
    def samples(factor):
        return function({"x": "?"}, ("Size", ["%x"]), ("Mul", ["%0", factor]), ("Range", [0, "%1", 1]))

    message = "44100 * x_0 is computed in int32, which wraps around from x_0 = 48696; a shape depends on it"
    assert diagnostics(samples(44100)) == [("warning", message)]
    assert diagnostics(samples(100)) == []


@pytest.fixture
def command(capfd):
    def run(*words):
        status = main(list(map(str, words)))
        return CompletedProcess(words, status, *capfd.readouterr())

    return run


def repeated(factor, *further):
    return function({"x": "?"}, ("Size", ["%x"]), ("Mul", ["%0", factor]), ("Range", [0, "%1", 1]), *further)


def saved(folder, text, name="model.mlir"):
    (folder / name).write_text(text)
    return folder / name


def test_every_report_states_the_bound_that_a_size_rests_on(tmp_path, command):
    model = saved(tmp_path, repeated(100))
    bound = {"condition": "x_0 <= 21474836", "node": "op1", "op": "tf.Mul"}
    (signature,) = json.loads(command("signature", model, "--json").stdout)["signatures"]
    assert (signature["outputs"][0]["shape"], signature["exact_while"]) == (["100 * x_0"], [bound])
    assert "exact while x_0 <= 21474836    op1" in command("signature", model).stdout
    assert json.loads(command("shapes", model, "--json").stdout)["exact_while"] == [{"function": "main", **bound}]
    assert "<= 21474836" in command("shapes", model).stdout


def test_only_the_tightest_bound_on_the_same_sizes_is_shown():
    ops = [("Size", ["%x"]), ("Mul", ["%0", 5]), ("Mul", ["%1", 3]), ("Mul", ["%0", 7]), ("Range", [0, "%2", 1])]
    (signature,) = irtool.signature_of(function({"x": "?x?"}, *ops))
    assert signature.exact_while == [("x_0 * x_1 <= 143165576", "op2", "tf.Mul")]
    assert not irtool.analyze(function({"x": "?x?"}, *ops)).bounds.conditions


def test_an_error_that_rests_on_a_bound_says_so(tmp_path, command):
    text = repeated(100, ("Reshape", ["%2", [150]]))
    done = command("check", saved(tmp_path, text))
    assert done.returncode == 1
    assert "the sizes are exact while x_0 <= 21474836" in done.stdout + done.stderr


def test_against_says_how_far_it_has_compared(tmp_path, command):
    old = saved(
        tmp_path, function({"x": "?"}, ("Tile", ["%x", [100]]), ("Size", ["%0"]), ("Range", [0, "%1", 1])), "old.mlir"
    )
    new = saved(tmp_path, repeated(100))
    done = command("check", new, "--against", old, "--strict")
    assert done.returncode == 0
    assert "compared only while x_0 <= 21474836" in done.stdout + done.stderr
    done = command("check", new, "--against", new)
    assert "compared only" not in done.stdout + done.stderr


def test_a_count_of_a_tensors_elements_needs_no_bound():
    text = function({"x": "?"}, ("Tile", ["%x", [100]]), ("Size", ["%0"]), ("Mul", ["%1", 1]), ("Range", [0, "%2", 1]))
    (signature,) = irtool.signature_of(text)
    assert (signature.outputs[0].shape, signature.exact_while) == (("100 * x_0",), [])


def through_floats(*steps):
    """The length of `x` as a float in `%v0`; each step gives the next value. `%n` is the last as an integer."""
    lines = [
        '%size = "tf.Size"(%x) : (tensor<?xf32>) -> tensor<i32>',
        '%v0 = "tf.Cast"(%size) : (tensor<i32>) -> tensor<f32>',
    ]
    for i, (op, *constant) in enumerate(steps):
        lines += [
            f'%c{i} = "tf.Const"() {{value = dense<{each}> : tensor<f32>}} : () -> tensor<f32>' for each in constant
        ]
        operands, types = f"%v{i}" + f", %c{i}" * len(constant), ", ".join(["tensor<f32>"] * (1 + len(constant)))
        lines.append(f'%v{i + 1} = "tf.{op}"({operands}) : ({types}) -> tensor<f32>')
    return [*lines, f'%n = "tf.Cast"(%v{len(steps)}) : (tensor<f32>) -> tensor<i32>']


def of_vector(lines, result):
    return "\n".join([f"func.func @main(%x: tensor<?xf32>) -> {result} {{", *lines, f"return %y : {result}", "}"])


ZERO = '%zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>'


def test_folding_keeps_a_round_trip_through_floats():
    lines = [*through_floats(("Floor",)), '%y = "tf.Sub"(%n, %size) : (tensor<i32>, tensor<i32>) -> tensor<i32>']
    assert '"tf.Floor"' in irtool.run_pass_pipeline(of_vector(lines, "tensor<i32>"), "fold-shapes")


def test_padding_by_an_unknown_amount_and_then_by_the_rest_gives_the_target():
    pair = "(tensor<i32>, tensor<i32>)"
    lines = [
        *through_floats(("Sqrt",)),
        ZERO,
        '%target = "tf.Const"() {value = dense<64> : tensor<i32>} : () -> tensor<i32>',
        f'%before = "tf.Maximum"(%zero, %n) : {pair} -> tensor<i32>',
        f'%room = "tf.Sub"(%target, %before) : {pair} -> tensor<i32>',
        f'%after = "tf.Sub"(%room, %size) : {pair} -> tensor<i32>',
        f'%both = "tf.Pack"(%before, %after) : {pair} -> tensor<2xi32>',
        '%pads = "tf.Pack"(%both) : (tensor<2xi32>) -> tensor<1x2xi32>',
        f'%y = "tf.Pad"(%x, %pads) : (tensor<?xf32>, tensor<1x2xi32>) -> {ANY}',
    ]
    assert "-> tensor<64xf32>" in irtool.run_pass_pipeline(of_vector(lines, ANY), "refine-shapes")


def test_the_smallest_input_passes_the_check_where_no_condition_shows_the_fault():
    lines = [
        *through_floats(("Sqrt",)),
        '%three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>',
        '%k = "tf.Sub"(%n, %three) : (tensor<i32>, tensor<i32>) -> tensor<i32>',
        f'%y, %at = "tf.TopKV2"(%x, %k) : (tensor<?xf32>, tensor<i32>) -> ({ANY}, tensor<*xi32>)',
    ]
    text = of_vector(lines, ANY)
    assert irtool.analyze(text, ["arg0=1"]).has_errors
    assert irtool.signature_of(text)[0].smallest_input == {"arg0": (16,)}


@pytest.mark.parametrize(
    ("text", "smallest"),
    [
        (function({"x": "1x?x1x1"}, pool("%x", 4, "VALID", window=4)), (1, 4, 1, 1)),
        (function({"x": "?x?"}, ("StridedSlice", ["%x", [0, 3], [0, 0], [1, 1]], "end_mask = 3")), (1, 4)),
    ],
    ids=["pool", "slice"],
)
def test_the_smallest_input_gives_no_empty_result(text, smallest):
    assert irtool.signature_of(text)[0].smallest_input == {"x": smallest}


def test_one_function_can_be_picked(tmp_path, command):
    text = function({"x": "?"}, ("Neg", ["%x"]))
    model = saved(tmp_path, text + "\n" + text.replace("@main", "@other"))
    assert command("signature", model, "--function", "other").stdout.startswith("other\n  in")
    assert "main" not in command("signature", model, "--function", "@other").stdout
    done = command("signature", model, "--function", "third")
    assert (done.returncode, "the file has main, other" in done.stderr) == (1, True)


def test_repeated_inputs_are_shown_once_but_all_are_in_the_json(tmp_path, command):
    inputs = {f"past{layer}": "?x8" for layer in range(12)}
    model = saved(tmp_path, function(inputs, ("ConcatV2", [*[f"%{name}" for name in inputs], 1])))
    shown = command("signature", model).stdout
    assert "in   past{0..11}   f32 [past0_0, 8]    (12 times)" in shown
    assert "smallest input: past{0..11}=1,8" in shown
    (signature,) = json.loads(command("signature", model, "--json").stdout)["signatures"]
    assert [port["name"] for port in signature["inputs"]] == list(inputs)


def test_a_series_has_only_numbers_that_advance_evenly_within_names():
    def names(lines):
        return [(line.name, line.expression) for line in folded([Line(*line) for line in lines])]

    caches = [(f"past_{layer}_{side}", f"n{2 * layer + 1}") for layer in range(5) for side in (0, 1)]
    assert names(caches) == [("past_{0..4}_0", "n{1..9..2}"), ("past_{0..4}_1", "n{1..9..2}")]
    assert names([(f"a{i}", "8") for i in (0, 1, 2, 3, 7)]) == [("a{0..3}", "8"), ("a7", "8")]
    widths = [(f"a{i}", f"[{i + 10}]") for i in range(6)]
    assert names(widths) == widths


IMAGE = {"x": "1x?x?x1"}
HALVED = function(IMAGE, pool("%x", 2))


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        (function(IMAGE, pool("%x", 2, window=3)), None),
        (function(IMAGE, pool("%x", 2), key="z"), "output 'y' is gone; there is now 'z'"),
        (function({"z": "1x?x?x1"}, pool("%z", 2)), "input 'x' is gone; there is now 'z'"),
        (
            function({**IMAGE, "z": "1"}, pool("%x", 2)),
            "input 'z' is new, and the old version's callers do not give it",
        ),
        (
            function(IMAGE, pool("%x", 4)),
            "size 1 of output 'y' is (x_1 + 3) // 4, but was (x_1 + 1) // 2: for x=1,3,1,1 it is 1, not 2",
        ),
        (
            function(IMAGE, pool("%x", 2), ("Transpose", ["%0", [0, 2, 1, 3]])),
            "size 1 of output 'y' is x_2, but was (x_1 + 1) // 2: for x=1,1,2,1 it is 2, not 1",
        ),
        (
            function(
                IMAGE,
                ("SpaceToDepth", ["%x"], "block_size = 2"),
                ("DepthToSpace", ["%0"], "block_size = 2"),
                pool("%1", 2),
            ),
            "the old version accepts x=1,1,1,1, which is now refused: 'op0' needs x_1 % 2 == 0",
        ),
    ],
    ids=lambda value: "" if value and "func" in value else str(value)[:30],
)
def test_against(new, complaint):
    assert complaints(new, HALVED) == ([complaint] if complaint else [])


def test_against_pairs_inputs_by_key_and_lets_a_version_accept_more():
    product = ("MatMul", ["%a", "%b"])
    assert complaints(function({"b": "3x?", "a": "?x3"}, product), function({"a": "?x3", "b": "3x?"}, product)) == []
    strict = function({"x": "?"}, ("Reshape", ["%x", [-1, 4]]), ("Reshape", ["%0", [-1, 2]]))
    assert complaints(function({"x": "?"}, PAIRS), strict) == []
    assert "accepts x=2, which is now refused" in complaints(strict, function({"x": "?"}, PAIRS))[0]


def test_a_model_that_runs_only_with_an_empty_pool_is_told():
    doubled = ("ConcatV2", ["%0", "%0", 1])
    text = function({"x": "1x?x1x1"}, pool("%x", 4, "VALID", window=4), doubled, ("ConcatV2", ["%0", "%1", 2]))
    ((severity, message),) = diagnostics(text)
    assert severity == "warning"
    assert message.startswith("only inputs that give a convolution or a pool an empty result can run: 'op2' (ConcatV2)")


def test_a_fault_that_only_an_empty_batch_excuses_is_named():
    text = function({"x": "?x4x8"}, ("GatherV2", ["%x", [0, 5], 1]))
    message = "no non-empty input can run: 'op0' (GatherV2) needs x_0 == 0 (Index 5 is not in [0, 4))"
    assert diagnostics(text) == [("error", message)]


def test_a_message_lists_only_the_first_operands_of_a_wide_op():
    ((_, message),) = diagnostics(function({"x": "2", "z": "3"}, ("Neg", ["%z"]), ("Pack", ["%x"] * 99 + ["%0"])))
    assert "[2], [2] and 68 more." in message


def test_a_file_without_a_public_function_has_no_signature(tmp_path):
    (tmp_path / "empty.mlir").touch()
    done = irtool_command("signature", tmp_path / "empty.mlir")
    assert (done.returncode, done.stdout) == (1, "")
    assert "the file has no public function" in done.stderr


SHARED = """
func.func @main(%x: tensor<?x?xf32>) -> tensor<*xf32> {
  %x1 = "tf.Neg"(%x) : (tensor<?x?xf32>) -> tensor<*xf32>
  %0 = "tf.LegacyCall"(%x1) {f = @halve} : (tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.LegacyCall"(%0) {f = @halve} : (tensor<*xf32>) -> tensor<*xf32>
  return RESULT : tensor<*xf32>
}
func.func private @halve(%x: tensor<*xf32>) -> tensor<*xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %0#0 : tensor<*xf32>
}"""


def test_a_function_that_feeds_itself_is_sure_to_run():
    text = SHARED.replace("RESULT", "%1")
    (signature,) = irtool.signature_of(text, ["0=b,n"])
    assert [need.condition for need in signature.requires] == ["n % 4 == 0"]
    assert [each[0] for each in diagnostics(text, "0=1,6")] == ["error"]
    assert [each[0] for each in diagnostics(SHARED.replace("RESULT", "%0"), "0=1,6")] == ["warning"]
