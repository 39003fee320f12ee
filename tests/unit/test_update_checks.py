"""`irtool update-checks`. Most RUN lines here print a file with `cat`, which is quick."""

import shutil
import subprocess

import pytest
from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options
from filecheck.parser import Parser

from irtool import cli

OUTPUT = """module {
  func.func @first(%arg0: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "tf.MatMul"(%arg0) {a = dense<[[1], [2]]>, b = "{{%x RUN: CHECK: // -----"} : (tensor<2xf32>) -> tensor<2xf32>
    %1:2 = "tf.Check"(%0) {c = {d = {[[]]}}} : (tensor<2xf32>) -> (tensor<2xf32>, i1)
    return %1#0 : tensor<2xf32>
  }
  func.func @second(%arg0: i1) -> i1 {
    return %arg0 : i1
  }
}
"""
TEST = """// RUN: cat %S/out.txt \\
// RUN:   | FileCheck %s

// A comment, été.
// CHECK: stale
func.func @first() { // CHECK-NOT: stale
}
// expected-note @+2 {{kept}}
// CHECK-NEXT: stale
func.func @second() {}"""


@pytest.fixture
def update(tmp_path, capfd):
    folder = tmp_path / "a b$c"
    folder.mkdir()
    path = folder / "test.mlir"

    def run(text, *words, **outputs):
        for name, output in {"out": OUTPUT, **outputs}.items():
            (folder / f"{name}.txt").write_text(output)
        path.write_bytes(text.encode())
        run.status = cli._dispatch(["update-checks", str(path), *words])
        run.errors = capfd.readouterr().err
        return path.read_bytes().decode()

    def passes(output, *flags):
        options = parse_argv_options(["filecheck", str(path), *flags])
        verdict = (
            Matcher(options, FInput("-", FInput.canonicalize_line_ends(output)), Parser.from_opts(options)).run() == 0
        )
        if program := shutil.which("FileCheck") or shutil.which("FileCheck-14"):
            done = subprocess.run([program, path, *flags], input=output.encode(), capture_output=True)
            assert (done.returncode == 0) == verdict
        return verdict

    run.passes = passes
    return run


def test_the_checks_pass_are_stable_and_notice_changes(update):
    text = update(TEST)
    assert "stale" not in text and "// A comment, été.\n" in text
    assert '%[[MAT_MUL:[^ ]+]] = "tf.MatMul"(%[[ARG0]])' in text
    assert text.endswith("// expected-note @+1 {{kept}}\nfunc.func @second() {}")
    assert text.index("func.func @first() {\n") < text.index("CHECK-LABEL:   func.func @second(")
    assert text.count("RUN:") == 2 and "// -----" not in text
    assert update.passes(OUTPUT) and update.passes(OUTPUT.replace("%0", "%renamed"))
    for old, new in [
        ("%arg0 : i1", "%arg0 : i16"),
        ("(%0)", "(%arg0)"),
        ("[2]]", "[3]]"),
        ("%arg0: tensor<2", "%arg0: tensor<3"),
    ]:
        assert not update.passes(OUTPUT.replace(old, new))
    assert update(text, "--check") == text and update.status == 0


def test_check_only_reports(update):
    assert update(TEST, "--check") == TEST
    assert update.status == 1 and "out of date" in update.errors


def test_line_endings_and_a_byte_order_mark_are_kept(update):
    assert update("\ufeff" + TEST.replace("\n", "\r\n")) == "\ufeff" + update(TEST).replace("\n", "\r\n")


def test_types_checks_only_types(update):
    text = update(TEST, "--types")
    assert update.passes(OUTPUT.replace("[2]]", "[3]]"))
    assert not update.passes(OUTPUT.replace("-> (tensor<2xf32>, i1)", "-> (tensor<3xf32>, i1)"))
    assert update(text) == text
    assert update(text, "--no-types") == update(TEST)


@pytest.mark.parametrize("prefixes", [("CHECK,A", "CHECK,B"), ("CHECK", "CHECK")])
def test_runs_share_what_they_agree_on(update, prefixes):
    other = OUTPUT.replace("i1) -> i1", "i1, %arg1: i8) -> i1")
    runs = [
        f"// RUN: cat %S/{name}.txt | FileCheck --check-prefixes={each} %s\n"
        for name, each in zip(("out", "other"), prefixes, strict=True)
    ]
    text = update("".join(runs), other=other)
    assert text.count("tf.MatMul") == 1
    assert update.passes(OUTPUT, f"--check-prefixes={prefixes[0]}") and update.passes(
        other, f"--check-prefixes={prefixes[1]}"
    )
    assert ("B-SAME" in text) == ("B" in prefixes[1])


def test_each_piece_gets_its_checks_and_expected_errors(update):
    text = update(
        "// RUN: tf-opt %s -split-input-file -verify-diagnostics | FileCheck %s\n"
        "func.func private @f(i1) // expected-error {{stale}}\n// -----\n"
        "func.func @broken() {\n  return %x : i1\n}\n// -----\nfunc.func private @f(i8)\n"
    )
    first, second, third = text.split("// -----")
    assert "stale" not in first and "CHECK-SAME:      i1)" in first and "CHECK-SAME:      i8)" in third
    assert "  // expected-error @below {{use of undeclared SSA value name}}\n  return %x" in second


def test_paths_and_line_numbers_do_not_matter(update):
    text = update("// RUN: echo '%s:12:3: in' \"%S/x\" %t 100%% | FileCheck %s\n")
    assert "{{.*}}test.mlir:{{[0-9]+}}:3: in {{.*}}x {{.*}}test.mlir.tmp 100%" in text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("// CHECK: old\n", "no RUN line"),
        ("// RUN: cat missing | FileCheck %s\n// CHECK: old\n", "a RUN line fails"),
        ("// RUN: true | FileCheck %s\n// CHECK: old\n", "no text"),
        ("// RUN: echo $$ | FileCheck %s\n// CHECK: old\n", "do not settle"),
    ],
)
def test_a_file_that_cannot_be_updated_is_left_alone(update, text, complaint):
    assert update(text) == text
    assert update.status == 1 and complaint in update.errors
