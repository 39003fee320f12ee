"""Which files `irtool check` takes, and what it says of all that it leaves unchecked."""

import json
import os
import subprocess

import pytest
from commands import CONTRADICTION, IRTOOL, irtool_command, negation
from graphs import FLOAT, X, binary, constant, function, library, node, placeholder, saved_model

from irtool.check import Task, check_file
from irtool.check.discovery import Search, earlier_version

FINGERPRINT = b"\x08\xd2\xb0\xa7\x9d\x01\x10\xf1\xe3\x05\x32\x02\x08\x01"
TRITON_CONFIG = 'name: "dense"\nplatform: "tensorflow_savedmodel"\ninput [ { name: "x" } ]\n'
STRING = "type: DT_STRING"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PRE_COMMIT", raising=False)

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


def messages(path, **settings):
    return [diagnostic.message for diagnostic in check_file(Task(path, **settings)).diagnostics]


def test_a_folder_is_checked_beside_its_saved_model_and_the_rest_is_counted(write):
    write("m/saved_model.pbtxt", saved_model(X, {"x": "x:0"}, {"y": "x:0"}))
    write("m/bad.mlir", CONTRADICTION)
    write("m/old/worse.mlir", "junk")
    write("m/fingerprint.pb", FINGERPRINT)
    write("m/model.tflite", b"\x1c\0\0\0TFL3")
    found = json.loads(irtool_command("check", "m", "--exclude", "old", "--json").stdout)
    assert {file["path"]: file["ok"] for file in found["files"]} == {"m": True, "m/bad.mlir": False}
    assert found["skipped"] == ["m/model.tflite", "m/old/worse.mlir"]


def test_other_messages_are_skipped_only_among_several_files_or_for_pre_commit(write):
    model, config = write("a.mlir", negation()), write("config.pbtxt", TRITON_CONFIG)
    assert irtool_command("check", model, config).stdout == "checked 1 file, skipped 1: ok\n"
    assert irtool_command("check", config).returncode == 1
    assert irtool_command("check", config, env={**os.environ, "PRE_COMMIT": "1"}).returncode == 0
    assert irtool_command("check", model, "--exclude", "*.mlir").returncode == 2


@pytest.mark.parametrize(
    ("name", "content", "is_skipped"),
    [
        ("fingerprint.pb", FINGERPRINT, True),
        ("keras_metadata.pb", b'\x0a\x11\x1a\x04root"\x09_tf_keras', True),
        ("config.pbtxt", TRITON_CONFIG, True),
        ("labels.pbtxt", "# Pets\nitem { id: 1 name: 'cat' }", True),
        ("mediapipe.pbtxt", 'node { calculator: "FlowLimiter" }', True),
        ("texture.png.meta", "fileFormatVersion: 2\n", True),
        ("truncated.pb", binary(X)[:-3], False),
        ("bad_start.pb", b"\x32" + binary(X)[1:], False),
        ("truncated.pbtxt", X[:20], False),
        ("typo.pbtxt", X.replace("node", "nod"), False),
        ("empty.pb", b"", False),
        ("empty.pbtxt", "", False),
        ("pointer.pb", "version https://git-lfs.github.com/spec/v1\n", False),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_a_damaged_graph_is_not_mistaken_for_another_message(write, name, content, is_skipped):
    verdict = check_file(Task(write(name, content), may_skip=True))
    assert (verdict.is_skipped, verdict.is_clean) == (is_skipped, is_skipped)


@pytest.mark.parametrize("glob", ["b.mlir", "b.*", "sub", "sub/", "./m/sub", "m/*/b.mlir", "**/sub/**"])
def test_a_glob_excludes_files_and_folders(write, glob):
    write("m/a.mlir", ""), write("m/sub/b.mlir", "")
    assert Search([glob]).models("m") == ["m/a.mlir"]


def test_a_file_beside_a_saved_model_is_paired_with_its_own_earlier_version(write):
    write("old/saved_model.pb", ""), write("new/saved_model.pb", "")
    assert earlier_version("new", "new", "old") == "old"
    assert earlier_version("new/a.mlir", "new", "old") == "old/a.mlir"


@pytest.mark.parametrize("text", ["module {}", "// nothing", "func.func private @declared()"])
def test_a_file_without_a_function_fails(write, text):
    assert messages(write("a.mlir", text)) == ["the file defines no function, so nothing can be checked"]


def test_each_kind_of_op_without_a_rule_gets_one_warning(write):
    text = negation().replace("tf.Neg", "tf.relu6") + negation(name="other").replace("tf.Neg", "tf.relu6")
    assert messages(write("a.mlir", text)) == [
        "op 'tf.relu6' is unknown, so its 2 uses are not checked; did you mean 'tf.Relu6'?"
    ]
    [warning] = messages(write("a.pbtxt", X + node("a", "Matmul", "x", "x") + node("b", "Matmul", "a", "x")))
    assert warning.endswith("did you mean 'MatMul'?")


def test_an_op_that_the_runtime_would_not_load_fails(write):
    mirrored = node("y", "MirrorPad", "x", "c", T=FLOAT, mode='s: "WRAP"')
    assert "mode" in messages(write("a.pbtxt", X + constant("DT_INT32", [1, 2], "") + mirrored))[0]
    assert "ref" in messages(write("b.pbtxt", X + node("y", "Assign", "x", "x", T=FLOAT)))[0]


def test_checkpoint_code_need_not_be_ranked(write):
    restore = node("r", "RestoreV2", "p", "p", "p", dtypes=f"list {{ {FLOAT} }}")
    functions = library(function("restore", {"p": "DT_STRING"}, {"r:tensors:0": "DT_FLOAT"}, restore))
    saver = (
        node("file", "Placeholder", dtype=STRING) + node("call", "restore", "file") + node("n", "Neg", "call", T=FLOAT)
    )
    assert messages(write("a.pbtxt", placeholder("x", 2) + saver + functions), requirement="ranked") == []
    [error] = messages(write("b.pbtxt", X + saver + functions), requirement="ranked")
    assert error.startswith("'x:0' (tf.Placeholder) of @main is not ranked")


def test_an_output_applies_to_the_files_that_have_it(write):
    paths = write("a.mlir", negation()), write("b.pbtxt", X)
    assert irtool_command("check", *paths, "--output", "negated").returncode == 0
    done = irtool_command("check", *paths, "--output", "negatd")
    assert (done.returncode, done.stderr) == (
        2,
        "error: no node or output is named 'negatd'; did you mean 'negated'?\n",
    )


@pytest.mark.parametrize("words", [["check"], ["opt", "-refine-shapes"], ["explain"]])
def test_no_line_of_output_starts_with_a_workflow_command(write, words):
    located = CONTRADICTION.replace("xf32>\n  return", 'xf32> loc("y"("::warning::x":1:1))\n  return')
    for text in (located, "  ::error::x"):
        output = irtool_command(*words, write("a.mlir", text), stderr=subprocess.STDOUT).stdout
        assert "::x" in output
        assert not any(line.lstrip().startswith("::") for line in output.splitlines())


def test_workers_end_when_their_parent_is_killed(write):
    rule = 'import irtool, time\n@irtool.rule("Neg")\ndef wait(x):\n    print(flush=True)\n    time.sleep(60)\n'
    words = ["check", write("a.mlir", negation()), write("b.mlir", negation()), "--load", write("wait.py", rule)]
    with subprocess.Popen([*IRTOOL, *words], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
        rest, _ = process.communicate(timeout=20)  # The pipe closes only when the workers have gone too.
    assert rest.strip() == b""
