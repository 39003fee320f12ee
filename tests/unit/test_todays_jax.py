"""What the newest JAX writes. tools/generate_jax_fixtures.py has written the files in bytecode/jax."""

import random
from pathlib import Path

import pytest
from test_bytecode import damaged

import irtool
from irtool import ir
from irtool.cli import main
from irtool.dialects.tf import xla_call
from irtool.dialects.vhlo.bytecode.writer import portable_artifact
from irtool.verifier.runtime import runtime_diagnostics

FOLDER = Path(__file__).parent / "bytecode"
EXPORT = FOLDER / "jax/model.jaxexport"


@pytest.fixture
def output_of(tmp_path, capfd):
    def run(command, content, name="in.mlir"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        main([command, str(tmp_path / name)])
        return " ".join("".join(capfd.readouterr()).split())

    return run


def test_the_newest_ops_and_all_of_shardy_are_read_and_printed():
    text = (FOLDER / "todays_jax.mlir").read_text().strip()
    assert str(irtool.parse(text)).strip() == text == str(irtool.load(FOLDER / "jax/todays_jax.mlirbc")).strip()


def test_a_serialized_export_has_its_names_and_symbolic_shapes(output_of):
    shown = output_of("signature", EXPORT.read_bytes(), "without_suffix")
    assert "in inputs['table'] f32 [width, 3] in inputs['tokens'] f32 [batch, width]" in shown
    assert "out result['scores'] f32 [batch, 3] needs pairs_0 % 2 == 0" in shown


def test_a_damaged_export_gives_a_module_or_a_diagnostic(tmp_path):
    data, generator, path, refusals = EXPORT.read_bytes(), random.Random(0), tmp_path / "in.jaxexport", 0
    for trial in range(80):
        changed = damaged(data[:160], generator) + data[160:-700] + damaged(data[-700:], generator)
        path.write_bytes(changed if trial % 4 else data[: generator.randrange(len(data) - 1000)])
        try:
            irtool.load(path)
        except ir.Error:
            refusals += 1
    assert 20 <= refusals < 80


HLO_MODULE = b"\n\x05jit_f\x12\x06main.1\x1a\xd5\x02\n\x06main.1\x12"


@pytest.mark.parametrize("data", [HLO_MODULE, b"\n\x80\x03" + HLO_MODULE, b"HloModule jit_f, entry"])
def test_hlo_is_named(output_of, data):
    assert "HLO" in output_of("check", data, "in.pb")


def test_a_graph_that_starts_as_an_hlo_proto_does_is_read(output_of):
    graph = b"\n\x0d\n\x01a\x12\x04NoOp\x1a\x02^b\n\x09\n\x01b\x12\x04NoOp"
    assert "ok" in output_of("check", graph, "in.pb")


@pytest.mark.parametrize("digits", ["010000" * 40, "499224" * 5])
def test_booleans_are_read_in_both_layouts_and_listed_in_stablehlo(digits):
    constant = f'dense<"0x{digits}"> : tensor<120xi1>'
    assert ", ".join(["true, false, false"] * 40) in str(irtool.parse(f"%0 = stablehlo.constant {constant}"))
    assert f'"0x{"499224" * 5}"' in str(irtool.parse(f"%0 = arith.constant {constant}"))


def test_an_alias_in_a_future_is_written_out():
    assert "future<tensor<f32>>" in str(irtool.parse("!t = tensor<f32>\nfunc.func private @f(!stablehlo.future<!t>)"))


ASSERTIONS = """func.func @main(%arg0: tensor<f32>) {
    check.expect_eq %arg0, %arg0 : tensor<f32>
    check.expect_eq_const %arg0, dense<1.000000e+00> : tensor<f32>
    check.expect_almost_eq %arg0, %arg0, tolerance = 1.000000e-01 : tensor<f32>
    check.expect_almost_eq_const %arg0, dense<1.000000e+00> : tensor<f32>, tolerance = 1.000000e-01
    check.expect_close %arg0, %arg0, max_ulp_difference = 3, min_ulp_difference = 1 : tensor<f32>, tensor<f32>
    check.expect_serialized_eq %arg0, probe_id = "p", iter = 2 : tensor<f32>
    return
  }"""


def test_assertions_print_as_they_are_written():
    assert ASSERTIONS in str(irtool.parse(ASSERTIONS))


GATHER = "#stablehlo.gather<offset_dims = [0], start_index_map = [7], index_vector_dim = 0>"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"stablehlo.subtrac"() : () -> ()', "unregistered operation .* did you mean 'stablehlo.subtract'"),
        ("%0 = stablehlo.dynamic_update_slice %x, %v, %i : (!x, !v, !i) -> !x", "C2"),
        (f'%0 = "stablehlo.dynamic_gather"(%x, %v, %v) {{dimension_numbers = {GATHER}}} : (!x, !v, !v) -> !x', "C10"),
        (
            '%0 = "stablehlo.send"(%x, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 3>}'
            " : (!x, !stablehlo.token) -> !stablehlo.token",
            "C5",
        ),
        ("%0 = sdy.propagation_barrier %x allowed_direction=UP : !x", "expected one of: NONE"),
    ],
)
def test_a_fault_is_named(line, message):
    types = "!x = tensor<1xf32>\n!v = tensor<1xi32>\n!i = tensor<i32>\n"
    with pytest.raises(ir.Error, match=message):
        irtool.parse(f"{types}func.func @f(%x: !x, %v: !v, %i: !i, %t: !stablehlo.token) {{\n{line}\nreturn\n}}")


def test_only_stored_constants_are_weights(output_of):
    shown = output_of(
        "shapes",
        """func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
          %stored = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
          %half = stablehlo.constant dense<0.5> : tensor<2x2xf32>
          %zeros = stablehlo.constant dense<0.0> : tensor<2xf32>
          %bias = stablehlo.broadcast_in_dim %zeros, dims = [1] : (tensor<2xf32>) -> tensor<2x2xf32>
          %0 = stablehlo.multiply %x, %stored : tensor<2x2xf32>
          %1 = stablehlo.add %0, %bias : tensor<2x2xf32>
          %2 = stablehlo.multiply %1, %half : tensor<2x2xf32>
          return %2 : tensor<2x2xf32>
        }""",
    )
    assert " 6 weights" in shown


def payload(line="", version="1.5.0"):
    text = f"func.func @main(%x: tensor<f32>) -> tensor<f32> {{\n{line}\nreturn %x : tensor<f32>\n}}"
    return b"".join(portable_artifact(irtool.parse(text), version))


def xla_call_with(dtype="f32", **changes):
    module = irtool.parse(f"""func.func @main(%x: tensor<{dtype}>) {{
      %0 = "tf.XlaCallModule"(%x) {{Sout = [#tf_type.shape<>], module = "", platforms = ["CPU"], version = 9}}
        : (tensor<{dtype}>) -> tensor<f32>
      return
    }}""")
    op = module.functions[0].body.first
    op.attributes = op.attributes.updated({"module": payload(), **changes})
    return module, op


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, ""),
        ({"version": 5, "platforms": []}, ""),
        ({"module": b"ML\xefR\rStableHLO_v9.0.0\0"}, ""),
        ({"version": 3}, "loads versions 4 to 10"),
        ({"version": 11}, "loads versions 4 to 10"),
        ({"platforms": []}, "must name its platforms"),
        ({"platforms": ["CPU", "TPU"]}, "takes 0 arguments"),
        ({"dim_args_spec": ["0.0"]}, "dim_args_spec"),
        ({"dtype": "i32"}, "operand #0 is i32, but its module takes f32"),
        ({"version": 8, "has_token_input_output": True}, "takes a token first"),
        ({"module": payload()[:-9]}, "cannot be loaded"),
        ({"module": payload("%0 = arith.constant 1 : i32")}, "has 'arith.constant' in its module"),
        ({"module": payload("stablehlo.custom_call @shape_assertion() : () -> ()")}, "without has_side_effect"),
    ],
)
def test_what_the_loader_of_an_xla_call_refuses_is_an_error(changes, message):
    found = [each.message for each in runtime_diagnostics(xla_call_with(**changes)[0])]
    assert [message in each for each in found] == [True] * bool(message), found


def test_a_changed_module_goes_back_into_its_op_in_the_same_version():
    _, op = xla_call_with()
    xla_call.write_payload(op, irtool.parse("func.func private @changed()"))
    assert xla_call.read_payload(op).lookup("changed")
    assert xla_call.payload_version(op) == "1.5.0"


LOOPS = """func.func @main() -> (i32, i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %six = arith.constant 6 : i32
  %last = scf.for %i = %one to %six step %two iter_args(%v = %two) -> (i32) : i32 {
    scf.yield %i : i32
  }
  %yes = arith.constant true
  %no = arith.constant false
  %second = scf.while (%goes_on = %yes, %v = %one) : (i1, i32) -> i32 {
    scf.condition(%goes_on) %v : i32
  } do {
  ^bb0(%forwarded: i32):
    scf.if %no {
    }
    scf.yield %no, %six : i1, i32
  }
  return %last, %second : i32, i32
}"""


def test_structured_loops_run(output_of):
    assert output_of("run", LOOPS) == "main out result0 i32 [] 5 out result1 i32 [] 6"


def test_floor_mod_has_no_custom_form_but_stored_files_open():
    text = "func.func @f(%x: tensor<2xi32>) {\n  %0 = tfl.floor_mod %x, %x : tensor<2xi32>\n  return\n}"
    assert '"tfl.floor_mod"(%arg0, %arg0)' in irtool.parse(text).text()
