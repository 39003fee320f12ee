"""Writing bytecode and portable artifacts. mlir-opt and jaxlib have read the files in bytecode/ours."""

import random
from pathlib import Path

import pytest
from test_bytecode import EVERYTHING, FILES, damaged

import irtool
from irtool import ir
from irtool.dialects.vhlo.bytecode.writer import portable_artifact, version_of
from irtool.formats.bytecode import read
from irtool.formats.bytecode.writer import write
from irtool.formats.format import CannotWrite
from irtool.syntax.printer import print_module
from irtool.verifier import verify

FOLDER = Path(__file__).parent / "bytecode"
ARTIFACTS = [*(path for path in FILES if path.name.startswith("portable")), FOLDER / "jax/todays_jax.mlirbc"]


def reread(pieces):
    return read(b"".join(pieces), "in.mlirbc")


def function_of(line, type="tensor<4xf32>"):
    return irtool.parse(f"func.func @main(%x: {type}) {{\n  {line}\n  return\n}}")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_plain_bytecode_keeps_ops_locations_and_resources(path):
    module = read(path.read_bytes(), path.name)
    for op in module.walk():  # Those of an op that we do not know come back among its attributes.
        if op.properties and not op.name.startswith(("memref.", "vector.", "linalg.")):
            op.properties = None
    assert print_module(reread(write(module)), EVERYTHING) == print_module(module, EVERYTHING)


@pytest.mark.parametrize("path", ARTIFACTS, ids=lambda path: path.name)
def test_an_artifact_keeps_its_version_and_its_module(path):
    module = read(path.read_bytes(), path.name)
    before = print_module(module, EVERYTHING)
    copy = reread(portable_artifact(module))
    assert print_module(copy, EVERYTHING) == before == print_module(module, EVERYTHING)
    assert copy.producer == module.producer


@pytest.mark.parametrize("name", ["stablehlo", "newest_stablehlo", "todays_jax"])
def test_what_was_once_written_is_written_again_and_still_opens(name, tmp_path):
    irtool.load(FOLDER / f"{name}.mlir").save(tmp_path / "new.mlirbc")
    new, stored = irtool.load(tmp_path / "new.mlirbc"), irtool.load(FOLDER / f"ours/{name}.mlirbc")
    assert (str(new), version_of(new)) == (str(stored), version_of(stored))


def test_stored_plain_bytecode_still_opens():
    stored = irtool.load(FOLDER / "ours/core.mlirbc")
    assert [op.name for op in stored.walk()] == [op.name for op in irtool.load(FOLDER / "core.mlir").walk()]


GROUPS = "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>"
F32 = "tensor<4xf32>"
ACCURACY = "{result_accuracy = #stablehlo.result_accuracy<mode = <HIGHEST>>}"


@pytest.mark.parametrize(
    ("line", "what", "version", "before"),
    [
        (f"%0 = stablehlo.fma %x, %x, %x : {F32}", "'stablehlo.fma'", "1.24.0", "1.23.0"),
        (f"%0 = stablehlo.tan %x : {F32}", "'stablehlo.tan'", "1.4.0", "1.3.0"),
        (f"%0 = stablehlo.sine %x {ACCURACY} : {F32}", "'stablehlo.sine' with result_accuracy", "1.10.0", "1.9.0"),
        (f"%0 = stablehlo.convert %x : ({F32}) -> tensor<4xf8E3M4>", "the type 'f8E3M4'", "1.7.0", "1.6.0"),
        ("stablehlo.custom_call @f() {api_version = 4 : i32} : () -> ()", "api_version 4", "1.3.0", "1.2.0"),
        (
            f'%0:2 = "stablehlo.collective_broadcast"(%x, %x) {{{GROUPS}}} : ({F32}, {F32}) -> ({F32}, {F32})',
            "with several operands",
            "1.20.0",
            "1.19.0",
        ),
    ],
)
def test_text_gets_the_oldest_version_that_expresses_it(line, what, version, before):
    module = function_of(line)
    assert version_of(reread(portable_artifact(module))) == version
    with pytest.raises(CannotWrite, match=f"{before} cannot express .*{what}; give a target version of {version}"):
        portable_artifact(module, before)


@pytest.mark.parametrize(("version", "op"), [("0.9.0", b"exponential_v1"), ("1.9.3", b"exponential_v2")])
def test_an_op_is_written_in_its_newest_version_that_the_target_has(version, op):
    data = b"".join(portable_artifact(function_of(f"%0 = stablehlo.exponential %x : {F32}"), version))
    assert op in data
    assert version_of(read(data, "")) == version


def test_an_artifact_from_the_future_is_read_and_written_in_the_newest_known_version():
    data = (FOLDER / "jax/todays_jax.mlirbc").read_bytes().replace(b"_v1.27.", b"_v7.27.")
    assert version_of(reread(portable_artifact(read(data, "")))) == "1.27.0"
    with pytest.raises(ir.Error, match=r"unknown op 'vhlo\.fmb_v1'.*'StableHLO_v7\.27\.4' is newer"):
        read(data.replace(b"fma_v1", b"fmb_v1"), "")


@pytest.mark.parametrize(
    ("module", "version", "message"),
    [
        (function_of(f'%0 = "tf.Neg"(%x) : ({F32}) -> {F32}'), "1.0.0", "cannot hold 'tf.Neg'"),
        (function_of("", "tensor<!quant.uniform<i8:f32, 1.0:x>>"), None, "the type .* is in no version"),
        (function_of("", "tensor<4xi3>"), None, "the type 'i3' is in no version"),
        (function_of(f"%0 = stablehlo.constant dense_resource<gone> : {F32}"), None, "whose data the file lacks"),
        *[(function_of(""), each, "writes the StableHLO versions 0.9.0 to") for each in ("new", "0.21.0", "9.0.0")],
    ],
)
def test_what_an_artifact_cannot_hold_is_named(module, version, message):
    with pytest.raises(CannotWrite, match=message):
        portable_artifact(module, version)


def test_a_resource_is_kept_or_becomes_a_constant():
    module = irtool.parse("""
        func.func @main() { %0 = stablehlo.constant dense_resource<w> : tensor<2xi8>  return }
        {-# dialect_resources: {builtin: {w: "0x400000000102"}}, external_resources: {tool: {on: true, by: "me"}} #-}
    """)
    assert print_module(reread(write(module)), EVERYTHING) == print_module(module, EVERYTHING)
    assert "dense<[1, 2]> : tensor<2xi8>" in print_module(reread(portable_artifact(module)), EVERYTHING)


def test_properties_that_are_no_dictionary_are_refused():
    with pytest.raises(CannotWrite, match="its properties do not fit"):
        write(function_of('"my.op"() <3> : () -> ()'))


def test_a_damaged_module_that_verifies_is_written_or_refused():
    data, generator, written = (FOLDER / "jax/todays_jax.mlirbc").read_bytes(), random.Random(0), 0
    for _ in range(150):
        try:
            module = read(damaged(data, generator), "in")
            verify(module)
            written += bool(write(module) and portable_artifact(module))
        except ir.Error:
            pass
    assert written > 3
