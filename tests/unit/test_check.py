import json
import os

import pytest
from commands import CONTRADICTION, EXAMPLES, irtool_command, negation

from irtool.check import Task, Verdict, check_file, formats
from irtool.ir import Diagnostic

MAYBE_CALLING = """
func.func @main(%c: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = "tf.If"(%c, %x) {then_branch = @branch, else_branch = @idle, is_stateless = true}
    : (tensor<i1>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func private @idle(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  return %x : tensor<2x3xf32>
}
"""
DYING_RULE = """
import irtool, os

@irtool.rule("MatMul")
def die(a, b):
    os._exit(9)
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return name

    return write


def messages(path, **settings):
    return [diagnostic.message for diagnostic in check_file(Task(str(path), **settings)).diagnostics]


def verdicts(*words):
    done = irtool_command("check", *words, "--json")
    return done.returncode, {file["path"]: file["ok"] for file in json.loads(done.stdout)["files"]}


def test_a_clean_file(write):
    done = irtool_command("check", write("a.mlir", negation()))
    assert (done.returncode, done.stdout, done.stderr) == (0, "checked 1 file: ok\n", "")


def test_a_widened_weight_is_caught_at_the_line_that_made_the_op(write):
    text = (EXAMPLES / "tagger.mlir").read_text()
    assert messages(EXAMPLES / "tagger.mlir") == []
    [error] = check_file(Task(write("wide.mlir", text.replace("16x5xf32", "17x5xf32")))).diagnostics
    assert "'logits' (op: 'MatMul')" in error.message
    assert "tf.matmul(rows" in (EXAMPLES / error.notes[0].file).read_text().splitlines()[error.notes[0].line - 1]


def test_bad_files_do_not_stop_the_others(write):
    files = {
        "m/a.mlir": "junk",
        "m/b.pb": "junk",
        "m/e.mlir": "",
        "m/c.mlir": CONTRADICTION,
        "m/deep/d.mlir": negation(),
    }
    for name, text in {**files, "m/notes.txt": "junk", "m/.hidden/e.mlir": "junk"}.items():
        write(name, text)
    assert verdicts("m", "m/a.mlir") == (1, {name: name.endswith("d.mlir") for name in files})


def test_a_worker_that_dies_fails_only_its_file(write):
    for name in "abcde":
        write(f"m/{name}.mlir", CONTRADICTION if name == "b" else negation())
    assert verdicts("m", "--load", write("die.py", DYING_RULE)) == (1, {f"m/{n}.mlir": n != "b" for n in "abcde"})


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["absent.mlir"],
        ["a.mlir", "absent.mlir"],
        ["empty"],
        ["a.mlir", "--require", "nice"],
        ["a.mlir", "--results-only"],
        ["a.mlir", "--against", "absent.mlir"],
        ["a.mlir", "--input", "x"],
        ["a.mlir", "--input", "typo=1"],
        ["a.mlir", "-j", "0"],
    ],
    ids=" ".join,
)
def test_bad_usage(write, words):
    write("a.mlir", negation())
    os.mkdir("empty")
    done = irtool_command("check", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert "error:" in done.stderr


@pytest.mark.parametrize(
    ("argument", "settings", "count"),
    [
        ("*xf32", {}, 0),
        ("*xf32", {"requirement": "ranked"}, 2),
        ("*xf32", {"requirement": "ranked", "results_only": True}, 1),
        ("?xf32", {"requirement": "ranked"}, 0),
        ("?xf32", {"requirement": "static"}, 2),
        ("*xf32", {"requirement": "static", "inputs": ["x=4"]}, 0),
        ("3xf32", {"inputs": ["x=4"]}, 1),
    ],
)
def test_requirements(write, argument, settings, count):
    assert len(messages(write("a.mlir", negation(argument)), **settings)) == count


def test_a_contradiction_in_a_branch_fails_only_when_strict(write):
    branch = CONTRADICTION.replace("@main", "private @branch")
    path = write("a.mlir", branch + MAYBE_CALLING)
    assert len(messages(path)) == 1
    assert (verdicts(path)[0], verdicts(path, "--strict")[0]) == (0, 1)
    assert verdicts(write("b.mlir", branch + MAYBE_CALLING.replace("= @idle", "= @branch")))[0] == 1


def test_a_private_function_counts_once_it_is_called(write):
    vague = negation().replace("@main", "private @branch").replace("tf.Neg", "my.op")
    assert messages(write("a.mlir", vague + negation()), requirement="ranked") == [
        "op 'my.op' is unknown, so it is not checked"
    ]
    assert any("@branch" in each for each in messages(write("b.mlir", vague + MAYBE_CALLING), requirement="ranked"))


def test_handles_need_no_rank(write):
    path = write("a.mlir", "func.func @main(%v: tensor<*x!tf_type.resource>) { return }")
    assert messages(path, requirement="static") == []


def test_an_input_applies_to_the_files_that_have_it(write):
    paths = write("a.mlir", negation("?xf32")), write("b.mlir", negation().replace('"x"', '"y"'))
    assert verdicts(*paths, "--input", "x=4", "--require", "static")[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (negation(), negation(), None),
        (negation("?x3xf32"), negation("2x3xf32", "2x3xf32"), "the old version accepts x=1,3, which is now refused"),
        (negation(), negation(result="2x3xf32"), None),
        (negation(name="__inference_f_1"), negation(name="__inference_f_22"), None),
        (CONTRADICTION, negation(), None),
        (negation(), negation("?x3xf32"), "argument 0 is tensor<?x3xf32>, which is vaguer than"),
        (negation(), negation("2x4xf32"), "argument 0 is tensor<2x4xf32>, which is incompatible"),
        (negation(), negation("2x3xf16", "*xf16"), "argument 0 is tensor<2x3xf16>, which is incompatible"),
        (negation(result="2x3xf32"), negation(), "result 0 is tensor<*xf32>, which is vaguer than"),
        (negation(), negation().replace("tf.Neg", "my.op"), "inferred result 0 is tensor<*xf32>, which is vaguer"),
        (negation(), negation(name="renamed"), "@main is gone"),
        (negation(), "func.func @main() { return }", "the number of arguments is 0"),
        (
            "func.func @main(%v: tensor<!tf_type.resource<tensor<2xf32>>>) { return }",
            "func.func @main(%v: tensor<!tf_type.resource>) { return }",
            "vaguer than",
        ),
    ],
    ids=lambda value: value if value and "func" not in value else "",
)
def test_against(write, old, new, complaint):
    found = messages(write("new.mlir", new), old=write("old.mlir", old))
    assert complaint in found[0] if complaint else found == []


def test_folders_are_compared_file_by_file(write):
    for name in ("old/a.mlir", "old/sub/b.mlir", "new/a.mlir", "new/added.mlir"):
        write(name, negation())
    write("new/sub/b.mlir", negation("7xf32"))
    expected = {"new/a.mlir": True, "new/added.mlir": True, "new/sub/b.mlir": False}
    assert verdicts("new", "--against", "old") == (1, expected)


def test_annotations_keep_users_text_as_text():
    verdict = Verdict("a", [Diagnostic("error", "100%\n::warning::x", "a,b:c.mlir", 3, 4)], {})
    assert formats.as_annotations(verdict) == "::error file=a%2Cb%3Ac.mlir,line=3,col=4::100%25%0A::warning::x\n"


def test_a_flood_is_cut_short_with_the_errors_first():
    verdict = Verdict("a", [Diagnostic("warning", "w")] * 30 + [Diagnostic("error", "e")], {})
    lines = formats.as_text(verdict).splitlines()
    assert (len(lines), lines[0], lines[-1]) == (21, "error: e", "a: note: and 11 more, which --format json lists")


def test_progress_shows_on_a_terminal(write):
    reading, terminal = pytest.importorskip("pty").openpty()
    irtool_command("check", write("a.mlir", negation()), write("b.mlir", negation()), stderr=terminal)
    os.close(terminal)
    assert b"checking 2/2" in os.read(reading, 1000)
    os.close(reading)
