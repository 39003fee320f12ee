"""Whole StableHLO programs: JAX's idioms, verification, and the module inside an XlaCallModule."""

import re
from pathlib import Path

import pytest

import irtool
from irtool import ir
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol
from irtool.structure.queries import returns
from irtool.syntax.strings import quote

EXAMPLES = Path(__file__).parents[2] / "examples"

FLOOR_DIVISION = """
!n = tensor<i32>
!p = tensor<i1>
func.func @main(%x: tensor<?xf32>) -> (!n, !n) {
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> !n
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %b = stablehlo.constant dense<DIVISOR> : !n
  %seven = stablehlo.constant dense<7> : !n
  %a = stablehlo.subtract %size, %seven : !n
  %q = stablehlo.divide %a, %b : !n
  %r = stablehlo.remainder %a, %b : !n
  %inexact = stablehlo.compare NE, %r, %zero : (!n, !n) -> !p
  %sign_a = stablehlo.sign %a : !n
  %sign_b = stablehlo.sign %b : !n
  %differ = stablehlo.compare NE, %sign_a, %sign_b : (!n, !n) -> !p
  %up = stablehlo.and %differ, %inexact : !p
  %less = stablehlo.subtract %q, STEP : !n
  %quotient = call @where(%up, %less, %q) : (!p, !n, !n) -> !n
  %r_negative = stablehlo.compare LT, %r, %zero : (!n, !n) -> !p
  %b_negative = stablehlo.compare LT, %b, %zero : (!n, !n) -> !p
  %opposed = stablehlo.compare NE, %r_negative, %b_negative : (!p, !p) -> !p
  %wrong = stablehlo.and %opposed, %inexact : !p
  %more = stablehlo.add %r, %b : !n
  %modulo = call @where(%wrong, %more, %r) : (!p, !n, !n) -> !n
  return %quotient, %modulo : !n, !n
}
func.func private @where(%p: !p, %a: !n, %b: !n) -> !n {
  %0 = stablehlo.select %p, %a, %b : !p, !n
  return %0 : !n
}
"""


def returned(text):
    """The size of `main`'s first argument, and what is known of its results."""
    module = irtool.parse(text)
    analysis, main = irtool.analyze(module), module.lookup("main")
    assert not analysis.diagnostics
    return analysis[main.body.arguments[0]].shape[0], [analysis[value] for value in returns(main)[0].operands]


@pytest.mark.parametrize("divisor", [3, -3])
def test_floor_division_is_recognised_across_calls(divisor):
    size, (quotient, modulo) = returned(FLOOR_DIVISION.replace("DIVISOR", str(divisor)).replace("STEP", "%one"))
    for found, exact in (quotient, (size - 7) // divisor), (modulo, (size - 7) % divisor):
        assert substitute(found.value[0], lambda symbol: size) == exact


def test_what_only_resembles_floor_division_is_evaluated_as_written():
    size, (quotient, _) = returned(FLOOR_DIVISION.replace("DIVISOR", "3").replace("STEP", "%seven"))
    assert isinstance(size.atom, Symbol)
    assert [substitute(quotient.value[0], lambda symbol, n=n: n) for n in (1, 2, 11)] == [-2, -8, 1]


def test_a_tuple_keeps_what_is_known_of_its_members():
    size, (result,) = returned("""
        !v = tensor<?xf32>
        func.func @main(%x: !v) -> !v {
          %0 = stablehlo.concatenate %x, %x, dim = 0 : (!v, !v) -> !v
          %1 = stablehlo.tuple %x, %0 : tuple<!v, !v>
          %2 = stablehlo.get_tuple_element %1[1] : (tuple<!v, !v>) -> !v
          return %2 : !v
        }""")
    assert result.shape == (2 * size,)


def test_sizes_pass_through_the_shape_and_tensor_dialects():
    size, (result,) = returned("""
        func.func @main(%x: tensor<?x3xf32>) -> tensor<?xf32> {
          %0 = shape.shape_of %x : tensor<?x3xf32> -> tensor<2xindex>
          %1 = shape.num_elements %0 : tensor<2xindex> -> index
          %2 = tensor.from_elements %1 : tensor<1xindex>
          %3 = stablehlo.dynamic_iota %2, dim = 0 : (tensor<1xindex>) -> tensor<?xf32>
          return %3 : tensor<?xf32>
        }""")
    assert result.shape == (3 * size,)


def test_a_slice_at_an_unknown_start_has_its_length():
    size, (result,) = returned("""
        !v = tensor<?xf32>
        !i = tensor<1xi32>
        func.func @main(%x: !v, %start: !i) -> !v {
          %n = stablehlo.get_dimension_size %x, dim = 0 : (!v) -> tensor<i32>
          %length = stablehlo.reshape %n : (tensor<i32>) -> !i
          %zero = stablehlo.constant dense<0> : !i
          %one = stablehlo.constant dense<1> : !i
          %twice = stablehlo.concatenate %x, %x, dim = 0 : (!v, !v) -> !v
          %from = stablehlo.clamp %zero, %start, %length : !i
          %to = stablehlo.add %from, %length : !i
          %0 = stablehlo.real_dynamic_slice %twice, %from, %to, %one : (!v, !i, !i, !i) -> !v
          return %0 : !v
        }""")
    assert result.shape == (size,)


VALUES = (
    "%x: tensor<2x3xf32>, %i: tensor<2x3xi32>, %s: tensor<f32>, %n: tensor<i32>, %t: !stablehlo.token, "
    "%q: tensor<2x!quant.uniform<i8:f32, 0.5:1>>, %b: tensor<?xf32, #stablehlo.bounds<3>>"
)
X = "tensor<2x3xf32>"
Q = "tensor<2x!quant.uniform<i8:f32, 0.5:1>>"

INVALID = {
    "stablehlo.sqrt %i : tensor<2x3xi32>": "operand #0 must be ranked tensor of 4/6/8/16/32/64-bit float",
    f"stablehlo.add %x, %i : ({X}, tensor<2x3xi32>) -> {X}": "one element type, but have f32, i32, f32 (constraint C1)",
    f"stablehlo.transpose %x, dims = [1, 0] : ({X}) -> {X}": "result #0 has the shape [3,2]",
    f"stablehlo.transpose %x, dims = [1, 1] : ({X}) -> {X}": "(constraint C2)",
    f'"stablehlo.reverse"(%x) : ({X}) -> {X}': "requires attribute 'dimensions'",
    f'"stablehlo.reverse"(%x) {{dimensions = [0]}} : ({X}) -> {X}': "i64 dense array attribute",
    f"stablehlo.reshape %x : ({X}) -> tensor<?xf32>": "must be statically shaped",
    "stablehlo.iota dim = 0 : tensor<2xf32, #stablehlo.bounds<2>>": "has a bound on a static size",
    f"stablehlo.reduce(%x init: %n) applies stablehlo.add across dimensions = [0] "
    f": ({X}, tensor<i32>) -> tensor<3xf32>": "elements of i32 cannot be accumulated in f32 (constraint C6)",
    "stablehlo.while(%a = %n) : tensor<i32> cond { stablehlo.return %a : tensor<i32> } "
    "do { stablehlo.return %a : tensor<i32> }": "what cond returns and a predicate must have compatible types",
    '"stablehlo.case"(%n) ({ stablehlo.return %s : tensor<f32> }) : (tensor<i32>) -> tensor<i32>': "branch 0 returns",
    f'stablehlo.composite "a.b" %x {{decomposition = @f}} : ({X}) -> {X}': "but its decomposition takes",
    f'"stablehlo.all_gather"(%x) {{all_gather_dim = 0, replica_groups = dense<0> : tensor<1x2xi64>}} : ({X}) -> {X}': (
        "replica_groups must have no repeats"
    ),
    f"stablehlo.custom_call @g(%x) {{backend_config = {{}}}} : ({X}) -> {X}": "a dictionary if api_version is 4",
    f"stablehlo.dot_general %q, %q, contracting_dims = [] x [] "
    f": ({Q}, {Q}) -> tensor<2x2x!quant.uniform<i8:f32, 1.0>>": "the zero points of rhs must be 0 (constraint C15)",
    f"chlo.top_k(%x, k = 4) : {X} -> (tensor<2x4xf32>, tensor<2x4xi32>)": "cannot take the top 4 of 3 elements",
    f"stablehlo.compare LESS, %x, %x : ({X}, {X}) -> tensor<2x3xi1>": "to be one of: EQ, NE, GE, GT, LE, LT",
    f"stablehlo.reduce_precision %x, format = f16 : {X}": "expected exponent mantissa in format e#m#",
    '"test.op"() {a = #stablehlo.gather<offset_dims = [1], offset_dims = [1]>} : () -> ()': "duplicated `offset_dims`",
    '"test.op"() {a = #stablehlo.conv<[b, 1, f]x[0, i, o]->[b, 0, f]>} : () -> ()': "each of the dimensions b, f, 0",
}


@pytest.mark.parametrize("op", INVALID)
def test_an_invalid_op_is_refused(op):
    with pytest.raises(irtool.Error, match=r"2:\d+: error: .*" + re.escape(INVALID[op])):
        irtool.run_pass_pipeline(f"func.func @f({VALUES}) {{\n{op}\nreturn }}", "")


def test_a_loop_whose_types_differ_keeps_them_all():
    text = """
        func.func @f(%x: tensor<2xf32>, %p: tensor<i1>) -> tensor<?xf32> {
          %0 = "stablehlo.while"(%x) ({
          ^bb0(%a: tensor<?xf32>):
            stablehlo.return %p : tensor<i1>
          }, {
          ^bb0(%a: tensor<?xf32>):
            stablehlo.return %a : tensor<?xf32>
          }) : (tensor<2xf32>) -> tensor<?xf32>
          return %0 : tensor<?xf32>
        }"""
    assert "}) : (tensor<2xf32>) -> tensor<?xf32>" in irtool.run_pass_pipeline(text, "")
    assert "stablehlo.while(%iterArg = %arg0) : tensor<2xf32>" in irtool.run_pass_pipeline(text, "refine-shapes")


def test_a_size_that_becomes_a_number_loses_its_bound():
    bounded = "tensor<?x?xf32, #stablehlo.bounds<4, 8>>"
    text = f"func.func @main(%x: {bounded}) -> {bounded} {{ %0 = stablehlo.abs %x : {bounded}\nreturn %0 : {bounded} }}"
    assert "-> tensor<3x?xf32, #stablehlo.bounds<?, 8>>" in irtool.run_pass_pipeline(text, "refine-shapes{input=0=3,?}")
    with pytest.raises(irtool.Error, match="bound 4"):
        irtool.run_pass_pipeline(text, "refine-shapes{input=0=5,?}")


def call_module(payload, attributes="", operand="tensor<4x3xf32>", others="", version=9):
    platforms = "" if "platforms" in attributes else 'platforms = ["CPU"], '
    return f"""
        func.func @main(%x: {operand}) -> tensor<*xf32> {{
          %0 = "tf.XlaCallModule"(%x) {{{attributes}{platforms}Sout = [#tf_type.shape<*>], version = {version},
            module = {quote(payload)}}} : ({operand}) -> tensor<*xf32>
          return %0 : tensor<*xf32>
        }}
        {others}"""


def payload(arguments, body, results="%0 : !m", types="!m"):
    return f"""
        !m = tensor<?x3xf32>
        !n = tensor<i32>
        !t = !stablehlo.token
        module attributes {{jax.uses_shape_polymorphism = true}} {{
          func.func @main({arguments}) -> ({types}) {{ {body}\nreturn {results} }}
        }}"""


def result_type(text, pipeline="refine-shapes"):
    return str(ir.function_type(irtool.parse(irtool.run_pass_pipeline(text, pipeline)).lookup("main")).results[0])


TWICE = "%0 = stablehlo.concatenate %x, %x, dim = 0 : (!m, !m) -> !m"
ASSERTION = f"""
    %no = stablehlo.constant dense<false> : tensor<i1>
    stablehlo.custom_call @shape_assertion(%no) {{error_message = "Never", has_side_effect = true}} : (tensor<i1>) -> ()
    {TWICE}"""


@pytest.mark.parametrize("pipeline", ["refine-shapes", "tf-shape-inference"])
def test_the_platform_index_and_tokens_have_no_operand(pipeline):
    module = payload("%platform: !n, %token: !t, %x: !m", TWICE, "%token, %0 : !t, !m", "!t, !m")
    assert result_type(call_module(module, 'platforms = ["CPU", "TPU"], '), pipeline) == "tensor<8x3xf32>"


def test_dimension_arguments_are_sizes_of_operands():
    body = """
        %size = stablehlo.broadcast_in_dim %n, dims = [] : (!n) -> tensor<2xi32>
        %0 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<2xi32>) -> tensor<?x?xf32>"""
    module = payload("%n: !n, %x: !m", body, "%0 : tensor<?x?xf32>", "tensor<?x?xf32>")
    assert result_type(call_module(module, 'dim_args_spec = ["0.0"], ', version=3)) == "tensor<4x4xf32>"


def test_an_assertion_counts_unless_it_is_disabled():
    module = payload("%x: !m", ASSERTION)
    with pytest.raises(irtool.Error, match="Never"):
        result_type(call_module(module))
    assert result_type(call_module(module, 'disabled_checks = ["shape_assertions"], ')) == "tensor<8x3xf32>"
    assert result_type(call_module(module, version=6)) == "tensor<8x3xf32>"


def test_a_callback_is_analysed_as_a_call():
    body = "%0 = stablehlo.custom_call @tf.call_tf_function(%x) {tf.backend_config = {called_index = 0}} : (!m) -> !m"
    callee = "func.func private @same(%x: tensor<?x3xf32>) -> tensor<?x3xf32> { return %x : tensor<?x3xf32> }"
    assert (
        result_type(call_module(payload("%x: !m", body), "function_list = [@same], ", others=callee))
        == "tensor<4x3xf32>"
    )


def test_a_module_that_does_not_fit_its_op_is_not_trusted():
    module = irtool.parse(call_module(payload("%x: !m, %y: !m", TWICE)))
    (warning,) = irtool.analyze(module).diagnostics
    assert "takes 2 arguments, but the op has 1 operands" in warning.message


def test_the_compatible_pass_gives_declared_types_for_unranked_operands():
    text = call_module(payload("%x: !m", TWICE), operand="tensor<*xf32>")
    assert result_type(text, "tf-shape-inference") == "tensor<?x3xf32>"


def test_propagation_says_that_it_rewrites_nothing():
    module = irtool.parse(call_module(payload("%x: !m", TWICE)))
    (warning,) = module.run("tf-shape-inference{enable-stablehlo-propagation=true}")
    assert "does not rewrite" in warning.message


def test_deserialization_moves_and_renames_the_functions():
    artifact = (EXAMPLES / "patches.mlirbc").read_bytes().decode("utf-8", "surrogateescape")
    text = irtool.run_pass_pipeline(
        call_module(artifact, operand="tensor<2x8xf32>"), "tf-xla-call-module-deserialization"
    )
    assert "_entry_function = @main_0" in text
    assert 'module = ""' in text
    assert re.search(r"func.func private @main_0\(.*_from_xla_call_module", text)
    assert result_type(text) == "tensor<4x4xf32>"
