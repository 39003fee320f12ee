"""One op at a time. A row is `Op(operands) {attributes} -> results | the end of TensorFlow's message`.

`2x3xf32` is a tensor, `[1,2]:2xi32` a constant, and `%f32` a plain number. A row with no message is valid.
"""

import re

import pytest

import irtool

DECLARED = """
Relu(2x!tf_type.string) -> 2x!tf_type.string | 8-bit unsigned integer values, but got 'tensor<2x!tf_type.string>'
Neg(%f32) -> f32 | values, but got 'f32'
IsNan(2xf32) -> 2xf32 | result #0 must be tensor of bool values, but got 'tensor<2xf32>'
AddN(2xf32, 2xi1) -> 2xf32 | but got 'tensor<2xi1>'
AddV2(2xf32) -> 2xf32 | expected 2 operands, but found 1
AddV2(2xf32, 2xf16) -> 2xf32 | requires compatible element types for all operands and results
AddV2(2x!tf_type.f32ref, 2xf32) -> 2xf32 |
AddV2(2xf32, 3xf32) -> *xf32 | operands don't have broadcast-compatible shapes
AddV2(2x1xf32, ?xf32) -> 3x?xf32 | result type '3x?' not broadcast compatible with broadcasted operands's shapes '2x?'
AddV2(0xf32, ?xf32) -> 5xf32 |
Cast(2xf32) -> 3xi32 | requires the same shape for all operands and results
Neg(2x!tf_type.f32ref) -> 2xf32 | are incompatible with return type(s) of operation 'tensor<2xf32>'
Identity(2x!tf_type.f32ref) -> 2xf32 |
Identity(2xf32) -> 2xf16 | requires all operands and results to have compatible element types
StopGradient(2xf32) -> 3xf32 | failed to verify that all of {input, output} have dynamically equal types
Pad(2xf32, 2xi32) -> *xf32 | failed to verify that operand 1 is 2-D
Slice(2xf32, 1xi32, 1xi32) -> *xf16 | failed to verify that input and output must have same element type
MirrorPad(2xf32, 1x2xi32) -> *xf32 | requires attribute 'mode'
MirrorPad(2xf32, 1x2xi32) {mode = "WRAP"} -> *xf32 | string attribute whose value is REFLECT, or SYMMETRIC
DepthToSpace(*xf32) {block_size = 1} -> *xf32 | 64-bit signless integer attribute whose minimum value is 2
Pack(2xf32) {axis = 0 : i32} -> *xf32 | attribute 'axis' failed to satisfy constraint: 64-bit signless integer attribute
AvgPool(*xf32) {ksize = [1], strides = [1,1,1,1], padding = "SAME"} -> *xf32 | array attribute with at least 4 elements
XlaLaunch(f32) {function = @binary} -> f32 | the total size (0) specified in attribute 'operandSegmentSizes'
"""
ARRAY = """
Const() {value = dense<1> : tensor<2xi32>} -> 3xi32 | with return type(s) of operation 'tensor<3xi32>'
Const() {value = dense<1> : tensor<2xi32>} -> *xi32 |
ToBool(2xf32) -> 2xi1 | with return type(s) of operation 'tensor<2xi1>'
Fill(i32, f32) -> *xf32 | requires dims to be a 1D tensor
RandomUniform(i32) -> *xf32 | shape must be 1D tensor
OneHot(3xi32, i32, f32, f32) {axis = 2} -> *xf32 | expected axis (2) to be -1 or between [0, 1]
OneHot(3xi32, -2:i32, f32, f32) -> *xf32 | depth must be non-negative, got: -2
Size(2xf32) -> 1xi32 | requires scalar output
Shape(2x3xf32) -> 3xi32 | requires dimension size of result to match rank of operand
ShapeN(2xf32, 2xf32) -> 1xi32, i32 | requires 1D type for result #1
VariableShape(2x!tf_type.resource) -> ?xi32 | requires input to have one resource
Reshape(6xf32, [-1,-1]:2xi32) -> *xf32 | but got multiple dynamic dimensions at indices 0 and 1
Reshape(6xf32, [4,-1]:2xi32) -> *xf32 | requires 'tensor' number of elements be a multiple of 4, but got 6
Reshape(6xf32, [3,-1]:2xi32) -> 2x3xf32 | to be cast compatible with expected type 'tensor<3x2xf32>'
Reshape(0x6xf32, [0,-1]:2xi32) -> 0x6xf32 |
Squeeze(1xf32) {squeeze_dims = [1]} -> *xf32 | squeeze dimension 1 not in [-1, 1)
Tile(2xf32, [3]:1xi32) -> 5xf32 | requires input.shape[0] (2) * 3 to be equal to output.shape[0] (5)
Transpose(2x3xf32, [-1,0]:2xi32) -> 2x3xf32 | requires y.shape[0] (2) to be equal to x.shape[perm[1]] (3)
InvertPermutation(i32) -> *xi32 | requires input x to be 1-dimensional
Bitcast(3xi32) -> 3x4xi16 | the last dimension of output is expected to be 2
Bitcast(3x2xi16) -> 4xi32 | It is not equal to the one in input tensor, which is 3
ConcatV2(2x3xf32, 3x2xf32, i32) -> *xf32 | expected dimension at index 1: 3
Concat(i32, 2x3xf32, 4x3xf32) -> *xf32 |
Pack(2xf32, 2xf32) {axis = 2} -> *xf32 | attribute 'axis' should be within range [-2, 2); actual value: 2
Unpack(3xf32) -> f32, f32 | result count must be equal to 3
ConcatOffset(i32, 2xi32, 3xi32) -> 2xi32, 3xi32 | to be of length 2, got tensor (rank 1) of length 3
Split(0:i32, 5xf32) -> *xf32, *xf32 | dimension #0 not divisible by the number of result tensors
SplitV(5xf32, [6,-1]:2xi32, 0:i32) -> *xf32, *xf32 | the dimension size along split dimension, found 6 vs 5
DynamicStitch([0,2]:2xi32, 2xf32) -> *xf32 | missing index 1
DynamicStitch(2xi32, 2xi32, 2x3xf32, 2x4xf32) -> *xf32 | inferred item shapes [3] and [4] don't match
Slice(4xf32, [2]:1xi32, [3]:1xi32) -> *xf32 | requires 0 <= begin[i] <= begin[i] + size[i] <= Di
Slice(4xf32, [1]:1xi32, [-1]:1xi32) -> 2xf32 | got slice size 3 and output size 2
StridedSlice(4xf32, 1xi32, 1xi32, [0]:1xi32) -> *xf32 | requires non-zero strides
StridedSliceGrad(i32, 1xi32, 1xi32, 1xi32, 2xf32) -> *xf32 | 'shape' operand must be 1D tensor, but got 0D tensor
GatherV2(2x3xf32, 2x1xi32, 0:i32) {batch_dims = 1} -> *xf32 | to be greater than or equal to batch_dims (1)
TensorScatterUpdate(2xf32, 1x2xi32, 1xf32) -> *xf32 | or equal to the indices operand's last dimensions
UnsortedSegmentSum(2x3xf32, 3xi32, i32) -> *xf32 | but dimension #0 differs: 3 vs. 2
TopKV2(2xf32, 1xi32) -> *xf32, *xi32 | requires k operand to be 0D tensor
BatchToSpace(4x2x2x1xf32, 1:2x2xi32) {block_size = 2} -> 1x3x2x1xf32 | crop_top 1, crop_bottom 1, and block_size 2
BatchToSpaceND(*xf32, 2xi32, 3x2xi32) -> *xf32 | crops should have shape [2, 2] instead of 3, 2
SpaceToBatchND(1x5xf32, [2]:1xi32, 0:1x2xi32) -> *xf32 | paddings[i, 0] + paddings[i, 1]; failed for i=0
"""
MATH = """
Equal(2xf32, 3xf32) -> *xi1 | operands don't have broadcast-compatible shapes
Equal(2xf32, 3xf32) {incompatible_shape_error = false} -> *xi1 |
Select(3xi1, 2x3xf32, 2x3xf32) -> *xf32 | the shape matches the first dimension of t and e
All(2xi1, [1]:1xi32) -> *xi1 | 0-th dimension should be in the range of [-1, 1)
Cumsum(2xf32, 1:i32) -> *xf32 | axis operand should be within range [-1, 1); actual value: 1
BatchMatMulV2(2x3x4xf32, 4x5xf32) -> 2x3x4xf32 | found invalid output dimension on col, expected 5 but got 4
BatchMatMul(1x3x4xf32, 2x4x5xf32) -> *xf32 | and rhs shape 'tensor<2x4x5xf32>'
Einsum(f32, f32, f32) {equation = ",,->"} -> f32 | must have 1 or 2 operands
MatrixBandPart(2xf32, i32, i32) -> 2xf32 | to have rank of at least 2, but found 'tensor<2xf32>'
Qr(2xf32) -> *xf32, *xf32 | requires ranked input tensor to be of rank 2 or more
BroadcastGradientArgs([1,4]:2xi32, [3,4]:2xi32) -> 2xi32, 0xi32 | size of 'r0' to be 1 but got 2
BiasAdd(2x3x4xf32, 4xf32) {data_format = "NCHW"} -> *xf32 | to match; found 3 and 4, respectively
BiasAddGrad(2xf32) -> *xf32 | to have rank at least two with `NHWC` data format
Conv2D(1x8x8x3xf32, 3x3x2x4xf32) {padding = "SAME", strides = [1,1,1,1]} -> *xf32 | found 3 and 2, respectively
Conv2D(1x8x8x2xf32, 3x3x2x4xf32) {padding = "VALID", strides = [1,2,2,1]} -> 1x3x3x4xf32 |
Conv2D(1x8x8x2xf32, 3x3x2x4xf32) {padding = "VALID", strides = [1,2,2,1]} -> 1x4x4x4xf32 | 'tensor<1x4x4x4xf32>'
Conv2D(*xf32, *xf32) {padding = "EXPLICIT", strides = [1,1,1,1]} -> *xf32 | with 'EXPLICIT' padding mode
Conv2DBackpropInput(4xi32, *xf32, *xf32) {padding = "SAME", strides = [1,0,1,1]} -> *xf32 | requires positive strides
FusedBatchNorm(2xf32, *xf32, *xf32, *xf32, *xf32) -> *xf32, *xf32, *xf32, *xf32, *xf32 | x to be a 4D float tensor
DataFormatVecPermute(3xi32) -> 3xi32 | requires 1D input of size 4 or size 2
Softmax(f32) -> f32 | requires operand to have rank at least 1
SoftmaxCrossEntropyWithLogits(2xf32, 2xf32) -> *xf32, *xf32 | to be broadcast compatible to rank two
SparseSoftmaxCrossEntropyWithLogits(2x3xf32, 3xi32) -> *xf32, *xf32 | with matching first dimension
FakeQuantWithMinMaxArgs(f32) {min = 7.0 : f32} -> f32 | range is invalid: [7.000000,6.000000]
FakeQuantWithMinMaxVars(f32, f32, f32) {num_bits = 1} -> f32 | requires num_bits to be between 2 and 16, inclusive
FakeQuantWithMinMaxVarsPerChannel(3xf32, 2xf32, 2xf32) -> 3xf32 | same size as last dimension of inputs
UniformDequantize(2x!tf_type.qint8, 2xf32, i32) {quantization_min_val = 0, quantization_max_val = 1} -> 2xf32 | 0 rank.
"""
DEVICES = """
VarHandleOp() -> !tf_type.resource | must have exactly one subtype in the result resource type
TensorListReserve(1xi32, 1xi32) -> !tf_type.variant<tensor<f32>> | requires num_elements operand to be 0D tensor
TensorListStack(!tf_type.variant, 1x1xi32) -> *xf32 | requires element_shape operand to be 0D/1D tensor
TPUPartitionedInputV2(2xf32) {partition_dims = [2]} -> *xf32 | expected 2 inputs, got 1
PwStreamResults(f32) {names = []} ->  | between the number of arguments and their names (1 vs. 0)
IfrtCall(f32) {program_id = 1, variable_arg_indices = [1 : i32, 0 : i32]} -> f32 | sorted in ascending order
XlaReduceWindow(2xf32, f32, 1:2xi32, *xi32, *xi32, *xi32, *xi32) {computation = @binary} -> *xf32 | rank (2 vs. 1)
XlaSelectAndScatter(2xf32, 1xi32, 1xi32, *xi32, 2xf32, f32) {select = @binary, scatter = @binary} -> *xf32 | <f32>'
XlaVariadicSort(2xf32, 3xf32, i32) {comparator = @binary, is_stable = true} -> *xf32, *xf32 | shape of input[0]: 2
XlaBroadcastHelper(2xf32, 2x3xf32, [0]:1xi32) -> 2x1xf32, 2x3xf32 |
XlaBroadcastHelper(2xf32, 2x3xf32, [0,1]:2xi32) -> *xf32, *xf32 | must have size equal to the smaller argument rank
XlaSetDynamicDimensionSize(2xf32, 1:i32, i32) -> *xf32 | dim_index (1) is out of range [0, 1)
SetStaticDimensionBounds(2xf32, 2xi32) -> *xf32 | static shape must have num_elements == rank of input tensor
_XlaHostComputeMlir() {send_key = "", recv_key = "", host_mlir_module = "module {}"} ->  | contain 'host_func' function.
LegacyCall(f32) {f = @binary} -> f32 | argument count mismatch: 'args' has 1 argument(s), but 'binary' expects 2
Case(1xi32) {branches = [@binary], is_stateless = true} ->  | to be a scalar, but got 'tensor<1xi32>'
"""
STANDARD = """
arith.addf(%i32, %i32) -> %i32 | operand #0 must be floating-point-like, but got 'i32'
arith.addi(2xi32, ?xi32) -> 2xi32 |
arith.addi(2xi32, *xi32) -> 2xi32 | all non-scalar operands/results must have the same shape and base type
arith.addi(2xi32, 2xi32) -> ?xi32 | are incompatible with return type(s) of operation 'tensor<?xi32>'
arith.cmpi(2xi32, 2xi64) {predicate = 0} -> 2xi1 | requires all operands to have the same type
arith.select(%i1, 2xf32, 3xf32) -> 2xf32 | all of {true_value, false_value, result} have same type
arith.extsi(%i32) -> %i16 | operand type 'i32' and result type 'i16' are cast incompatible
arith.index_cast(%i32) -> %index |
arith.constant() {value = 1 : ui8} -> %ui8 | integer return type must be signless
cf.assert(%i32) {msg = ""} ->  | operand #0 must be 1-bit signless integer, but got 'i32'
func.constant() {value = @binary} -> %i32 | reference to function with mismatched type
"""
ROWS = [row for table in (DECLARED, ARRAY, MATH, DEVICES, STANDARD) for row in table.strip().splitlines()]


def spelled(type):
    return type[1:] if type.startswith("%") else f"tensor<{type}>"


def module_of(row):
    name, operands, attributes, results = re.fullmatch(r"(\S+?)\((.*?)\) (\{.*\})? ?-> (.*?) \|.*", row).groups()
    lines, names, types = [], [], []
    for operand in filter(None, operands.split(", ")):
        value, _, type = operand.rpartition(":")
        names.append(f"%v{len(names)}")
        types.append(spelled(type))
        source = f'"tf.Const"() {{value = dense<{value}> : {types[-1]}}}' if value else '"tf.Source"()'
        lines.append(f"{names[-1]} = {source} : () -> {types[-1]}")
    signature = f"({', '.join(types)}) -> ({', '.join(map(spelled, filter(None, results.split(', '))))})"
    lines.append(f'"{name if "." in name else f"tf.{name}"}"({", ".join(names)}) {attributes or ""} : {signature}')
    binary = "func.func @binary(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }"
    return "\n".join(["func.func @main() {", *lines, "return }", binary])


def complaint(text):
    try:
        irtool.parse(text)
    except irtool.Error as error:
        return error.diagnostics[0].message.rstrip()
    return ""


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.partition("(")[0])
def test_an_op_gets_tensorflows_verdict(row):
    wanted, found = row.partition(" |")[2].strip(), complaint(module_of(row))
    assert found.endswith(wanted) if wanted else not found
