"""Custom forms that a plugin adds."""

import subprocess
import sys
from pathlib import Path

import pytest

import irtool
from irtool import ir
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.templates import template

EXAMPLE = Path(__file__).absolute().parents[2] / "examples/custom_dialect.py"


def read_unit(reader, text):
    return ir.NamedType(f"!toy.unit<{reader.parse_text(SYNTAX, 'unit', text).text.lower()}>")


SYNTAX = DialectSyntax(
    "toy",
    [
        template("line add", " {operands}{attributes} : {type}"),
        template("pick", " {operand}[{axes:integers}](?, from {source:symbol}?) : {signature}"),
        template("say", " {text:string} {{{loud:boolean}}}(? with {operands}?) x {count:i32}"),
        template("scope", " {region} as {note:attribute}"),
        template("end", "{typed_operands}"),
    ],
    grammar='unit: "!toy.unit" "<" WORD ">"',
    starts=["unit"],
    read_type=read_unit,
)


@pytest.fixture(autouse=True, scope="module")
def _toy_dialect():
    irtool.register_syntax(SYNTAX)


def in_function(line):
    return f"module {{\n  func.func @f(%arg0: i8) {{\n    {line}\n    return\n  }}\n}}\n"


@pytest.mark.parametrize(
    "line",
    [
        "%0 = toy.add %arg0, %arg0 {fast} : i8",
        "%0 = toy.line %arg0 : i8",
        "%0 = toy.pick %arg0[[1, -2]] : (i8) -> f32",
        "%0:2 = toy.pick %arg0[[]], from @table : (i8) -> (f32, !toy.unit<hz>)",
        'toy.say "hi" {true} x 3',
        'toy.say "hi" {false} with %arg0, %arg0 x -3',
        "toy.scope {\n      toy.end %arg0 : i8\n    } as [1, 2]",
    ],
)
def test_a_template_prints_what_it_reads(line):
    module = irtool.parse(in_function(line))
    assert module.text() == in_function(line)
    assert irtool.parse(module.text(generic=True)).text() == in_function(line)


@pytest.mark.parametrize(
    "line",
    [
        '%0 = "toy.add"(%arg0) : (i8) -> f32',
        '%0 = "toy.pick"(%arg0) : (i8) -> f32',
        '%0 = "toy.pick"(%arg0, %arg0) <{axes = array<i64>}> : (i8, i8) -> f32',
        '%0 = "toy.pick"(%arg0) <{axes = array<i64>}> {extra} : (i8) -> f32',
        '%0 = "toy.pick"(%arg0) <{axes = "all"}> : (i8) -> f32',
        '%0 = "toy.end"() : () -> f32',
    ],
)
def test_an_op_that_its_template_cannot_describe_stays_generic(line):
    assert irtool.parse(in_function(line)).text() == in_function(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('toy.say "hi" {true} x 9000000000', "3:27: error: integer constant out of range"),
        ("%0 = toy.pick %arg0 : (i8) -> f32", r"3:25: error: expected '\[', but found ':'"),
        ("%0 = toy.add %arg0 : !toy.unit<3>", "3:26: error: expected a name, but found '3'"),
        ("toy.missing", "custom op 'toy.missing' is unknown"),
    ],
)
def test_faults_are_located(line, message):
    with pytest.raises(irtool.Error, match=message):
        irtool.parse(in_function(line))


def test_a_dialect_respells_its_types():
    assert "!toy.unit<hz>" in irtool.parse('"a.b"() : () -> !toy.unit< HZ >').text()


def test_a_bad_grammar_is_an_error():
    irtool.register_syntax(DialectSyntax("bad", [template("op", " {operands}")], grammar="rule: missing"))
    with pytest.raises(irtool.Error, match=r"invalid grammar of a dialect: .*missing"):
        irtool.parse("bad.op")


def test_the_example_finds_signals_that_are_too_short(tmp_path):
    model = tmp_path / "short.mlir"
    model.write_text("""func.func @main(%x: tensor<2x100xf32>) -> tensor<*xf32> {
      %0 = audio.frame %x by 400 every 160 : (tensor<2x100xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }""")
    command = [sys.executable, "-m", "irtool", "check", model, "--load", EXAMPLE]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "shorter than one frame" in done.stdout + done.stderr


def test_a_dialect_is_imported_only_when_seen():
    script = "import irtool, sys; irtool.parse('func.func private @f()'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {name.split(".")[2] for name in imported if name.startswith("irtool.dialects.")} == {"builtin", "func"}
    assert "lark" not in imported
