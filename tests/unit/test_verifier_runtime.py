"""What `irtool check` refuses beyond MLIR's verifier, and what it lets the nodes of a GraphDef do."""

import pytest
from test_verifier_ops import complaint, module_of

import irtool
from irtool.opdefs.parts import verifier
from irtool.verifier.runtime import runtime_diagnostics

RUNTIME = """
MatMul(2x2xf32, 2x2xf16) -> *xf32 | requires compatible element types for all operands and results
Maximum(2xf32, 2xf32) {T = f16} -> *xf32 | operand 'x' is f32, but must be f16 like attribute 'T'
Less(2xf32, 2xf16) -> *xi1 | operand 'y' is f16, but must be f32 like operand 'x'
Less(2xf32, 2xf32) {T = "tfdtype$DT_FLOAT"} -> *xi1 |
Sum(2xf32, i32) -> *xf64 | result 'output' is f64, but must be f32 like operand 'input'
Pack(2xf32, 2xi32) -> *xf32 | operand 'values' is i32, but must be f32 like its first
IdentityN(2xf32, 2xi32) -> *xi32, *xf32 | result 'output' is i32, f32, but must be f32, i32 like operand 'input'
Pack(2xf32) {N = 2} -> *xf32 | operand 'values' has 1 tensors, but attribute 'N' asks for 2
ConcatV2(2xf32, i32) -> *xf32 | operand 'values' has 1 tensors, but must have at least 2
Mfcc(2xf16, i32) -> *xf32 | operand 'spectrogram' is f16, but must be f32
Mfcc(2xf32) -> *xf32 | has the wrong number of operands: 1
MatrixDeterminant(2x2xi1) -> i1 | operand 'input' is i1, but must be one of f16, f32, f64, complex<f32>, complex<f64>
AudioSpectrogram(2x1xf32) {stride = 1} -> *xf32 | requires attribute 'window_size'
AudioSpectrogram(2x1xf32) {stride = 1, window_size = "2"} -> *xf32 | attribute 'window_size' must be of type int
UnicodeEncode(2xi32, 2xi64) {output_encoding = "UTF-7"} -> *x!tf_type.string | 'UTF-8', 'UTF-16-BE', 'UTF-32-BE'
TopK(2xf32) {k = -1} -> *xf32, *xi32 | attribute 'k' is -1, but must be at least 0
AssignSub(2xf32, 2xf32) -> 2x!tf_type.f32ref | must be a reference to a variable, but is a tensor<2xf32>
AssignSub(2x!tf_type.f32ref, 2xf32) -> 2x!tf_type.f32ref |
LegacyCall(f32, i32) {f = @binary} -> f32 | operand #1 is i32, but @binary takes f32
LegacyCall(f32, f32) {f = @binary} -> f32, f32 | has 2 results, but @binary gives 1
Conv2D(*xf32, *xf32) {padding = "SAME", strides = [2,1,1,1]} -> *xf32 | but must be 1 along the batch axis
MaxPool(*xf32) {padding = "SAME", strides = [1,1,1,1], ksize = [1,0,1,1]} -> *xf32 | its values must be positive
ResizeBilinear(*xf32, 2xi32) {align_corners = true, half_pixel_centers = true} -> *xf32 | cannot both be true
"""
VARIABLE = """
func.func @main(%x: tensor<f16>) {
  %v = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource<tensor<f32>>>
  %same = "tf.Identity"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*x!tf_type.resource>
  "tf.LegacyCall"(%x, %same) {f = @use} : (tensor<f16>, tensor<*x!tf_type.resource>) -> ()
  return
}
func.func private @use(%x: tensor<f16>, %v: tensor<*x!tf_type.resource>) {
  %0 = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
  "tf.AssignVariableOp"(%v, %x) : (tensor<*x!tf_type.resource>, tensor<f16>) -> () loc("update")
  return
}
"""


def refusals(text):
    return [each.message for each in runtime_diagnostics(irtool.parse(text))]


def as_graph(text, version=2474):
    """The op of `text` as a node, which its location makes it."""
    located = text.replace("\nreturn }", ' loc("node")\nreturn }')
    return f"module attributes {{tf.versions = {{producer = {version} : i32}}}} {{\n{located}\n}}"


@pytest.mark.parametrize("row", RUNTIME.strip().splitlines(), ids=lambda row: row.partition("(")[0])
def test_an_op_gets_the_runtimes_verdict(row):
    wanted, text = row.partition(" |")[2].strip(), module_of(row).replace('"tf.Source"', '"tf.Placeholder"')
    found = complaint(text) or "".join(refusals(text))
    assert found.endswith(wanted) if wanted else not found


def test_a_variable_keeps_its_dtype_in_a_callee():
    assert refusals(VARIABLE) == ["'tf.AssignVariableOp' op takes its variable for f16, but it is f32 (node 'update')"]


def test_a_removed_op_is_refused_only_in_a_later_graph():
    text = module_of("BatchMatrixDiag(2xf32) -> *xf32 |")
    assert refusals(as_graph(text, 13)) == []
    assert "was removed in version 14 of GraphDef" in refusals(as_graph(text, 14))[0]


@pytest.mark.parametrize(
    ("row", "is_loadable"),
    [
        ("Neg(2x!tf_type.f32ref) -> 2xf32 |", True),
        ("Reshape(1xf32, i32) -> 1xf32 |", True),
        ("AddV2(2xf32, 3xf32) -> *xf32 |", True),
        ("AddV2(2xf32, 3xf32) -> 3xf32 |", False),
        ("Neg(2xf32) -> 3xf32 |", False),
        ("AddV2(2xf32, 2xf16) -> *xf32 |", False),
        ("MirrorPad(2xf32, 1x2xi32) -> *xf32 |", False),
    ],
)
def test_a_node_need_only_be_what_the_runtime_loads(row, is_loadable):
    assert complaint(module_of(row))
    assert bool(complaint(as_graph(module_of(row)))) != is_loadable


def test_an_op_like_an_accepted_node_is_still_refused():
    op = '"tf.Neg"(%x) : (tensor<!tf_type.f32ref>) -> tensor<f32>'
    text = as_graph(f'func.func @main(%x: tensor<!tf_type.f32ref>) {{\n{op} loc("node")\n{op}\nreturn\n}}')
    with pytest.raises(irtool.Error, match=r":4:1: error: 'tf.Neg' op inferred"):
        irtool.parse(text)


def test_ops_that_differ_only_in_a_constant_operand_are_both_checked():
    good, bad = (module_of(f"Tile(2xf32, [{times}]:1xi32) -> 4xf32 |").split("\nfunc.func")[0] for times in (2, 3))
    assert "(2) * 3" in complaint(good + "\n" + bad.replace("@main", "@other"))


def test_a_loop_of_mixed_dtypes_opens_but_cannot_run():
    text = as_graph("""
    func.func private @test(tensor<i32>) -> tensor<i1>
    func.func private @body(%n: tensor<i32>) -> tensor<f32> {
      %0 = "tf.Neg"(%n) : (tensor<i32>) -> tensor<f32> loc("negate")
      return %0 : tensor<f32>
    }
    func.func @main(%n: tensor<i32>) {
      "tf.While"(%n) {cond = @test, body = @body, is_stateless = true, _mixed_dtypes} : (tensor<i32>) -> tensor<i32>
      return
    }""")
    assert refusals(text)[-1] == "'tf.While' op result #0 is i32, but @body gives f32"


def test_a_node_is_loadable_once_it_has_lost_its_island_and_its_location():
    op = '"tf.Neg"(%x) {device = ""} : (tensor<!tf_type.f32ref>) -> tensor<f32>'
    graph = (
        f"tf_executor.graph {{\n%0:2 = tf_executor.island wraps {op}\ntf_executor.fetch %0#1 : !tf_executor.control\n}}"
    )
    text = as_graph(f"func.func @main(%x: tensor<!tf_type.f32ref>) {{\n{graph}\nreturn\n}}")
    converted = irtool.run_pass_pipeline(text, "tf-executor-to-functional-conversion")
    assert "tf.Neg" in converted and "island" not in converted
    assert complaint(converted) == ""


def test_a_check_that_is_registered_after_a_verification_still_runs(monkeypatch):
    def refuse(op):
        raise irtool.Error("is unwelcome")

    module = irtool.parse(module_of("Neg(2xf32) -> 2xf32 |"))
    monkeypatch.setitem(verifier.users, "tf.Neg", refuse)
    with pytest.raises(irtool.Error, match=r"'tf\.Neg' op is unwelcome"):
        module.verify()
