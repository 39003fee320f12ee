"""Ops whose kernels give other shapes than TensorFlow declares, or than their attributes suggest."""

import pytest
from irtool.passes.compat.quirks import quirk
from op_chains import check_chain, run_chain
from op_rows import lines

import irtool
from irtool.opdefs.datasets import dataset_facts

CUDNN_GRADIENT = "[5,2,3] [1,2,4] [1,2,4] [108] * * * * * * *"
BATCHES = "TensorSliceDataset [6] ; BatchDatasetV2 $0 =3 =False ;"

KERNELS = f"""
    CudnnRNNBackprop {CUDNN_GRADIENT} -> [5,2,3] [1,2,4] [1,2,4] [108]
    CudnnRNNBackprop {CUDNN_GRADIENT} rnn_mode='gru' -> [5,2,3] [1,2,4] [] [108]
    CudnnRNNBackpropV2 {CUDNN_GRADIENT} * rnn_mode='rnn_relu' -> [5,2,3] [1,2,4] [] [108]
    CudnnRNNBackpropV3 {CUDNN_GRADIENT} * * rnn_mode='rnn_tanh' -> [5,2,3] [1,2,4] [] [108]
    CudnnRNNV2 [5,2,3] [1,2,4] [1,2,4] [108] rnn_mode='gru' -> [5,2,4] [1,2,4] [] * *
    TPUOrdinalSelector -> []
    CropAndResizeGradBoxes [0,3,2,3] [2,5,6,3] [1,0] [0] -> [?,4]
    _MklNativeFusedBatchNormGradV3 [2,5,6,3] [2,5,6,3] [3] [3] [3] * -> [2,5,6,3] [3] [3] * *
    {BATCHES} DatasetToSingleElement $0 -> [3]
    {BATCHES} IgnoreErrorsDataset $0 output_shapes=[[?]] ; DatasetToSingleElement $0 -> [?]
"""

DECLARED_BY_TENSORFLOW = f"""
    CudnnRNNBackprop {CUDNN_GRADIENT} rnn_mode='gru' -> [5,2,3] [1,2,4] [1,2,4] [108]
    TPUOrdinalSelector -> [?]
"""

CARDINALITIES = """
    TensorSliceDataset [5,2] -> 5
    RangeDataset =1 =9 =3 -> 3
    TensorSliceDataset [5] ; BatchDatasetV2 $0 =2 =False -> 3
    TensorSliceDataset [5] ; BatchDatasetV2 $0 =2 =True -> 2
    TensorSliceDataset [5] ; RepeatDataset $0 =2 ; SkipDataset $0 =3 ; TakeDataset $0 =9 -> 7
    TensorSliceDataset [5] ; ConcatenateDataset $0 $0 output_shapes=[[]] -> 10
"""


@pytest.mark.parametrize("line", lines(KERNELS))
def test_the_rule_follows_the_kernel(line):
    check_chain(line)


@pytest.mark.parametrize("line", lines(DECLARED_BY_TENSORFLOW))
def test_the_compatible_pass_follows_tensorflow(line):
    check_chain(line, quirk)


@pytest.mark.parametrize("line", lines(CARDINALITIES))
def test_cardinality(line):
    calls, count = line.split(" -> ")
    (dataset,), _ = run_chain(f"{calls} -> []")
    assert dataset_facts(dataset).length == int(count)


@pytest.mark.parametrize(("declared", "refined"), [("*", "*"), ("?x?", "?x4"), ("?x?x?", "?x4x?")])
def test_the_shape_of_a_sparse_accumulator_is_a_prefix(declared, refined):
    text = f"""
    func.func @main(%count: tensor<i32>) -> tensor<{declared}xf32> {{
      %0 = "tf.SparseConditionalAccumulator"() {{dtype = f32, shape = #tf_type.shape<3x4>}}
        : () -> tensor<2x!tf_type.stringref>
      %1:3 = "tf.SparseAccumulatorTakeGradient"(%0, %count)
        : (tensor<2x!tf_type.stringref>, tensor<i32>) -> (tensor<?xi64>, tensor<{declared}xf32>, tensor<?xi64>)
      return %1#1 : tensor<{declared}xf32>
    }}"""
    assert f"-> tensor<{refined}xf32> {{" in irtool.run_pass_pipeline(text, "refine-shapes")


@pytest.mark.parametrize("decoder", ["DecodeImage", "DecodeWebP"])
def test_a_rank_flows_back_to_an_image_decoder(decoder):
    text = f"""
    func.func @main(%file: tensor<!tf_type.string>) -> tensor<*x!tf_type.string> {{
      %0 = "tf.{decoder}"(%file) {{channels = 3}} : (tensor<!tf_type.string>) -> tensor<*xui8>
      %1 = "tf.EncodeJpeg"(%0) : (tensor<*xui8>) -> tensor<*x!tf_type.string>
      return %1 : tensor<*x!tf_type.string>
    }}"""
    assert "-> tensor<?x?x3xui8>" in irtool.run_pass_pipeline(text, "refine-shapes")


def test_a_rank_flows_back_through_decode_raw():
    text = """
    func.func @main(%records: tensor<*x!tf_type.string>, %w: tensor<8x2xf32>) -> tensor<*xf32> {
      %0 = "tf.DecodeRaw"(%records) : (tensor<*x!tf_type.string>) -> tensor<*xf32>
      %1 = "tf.MatMul"(%0, %w) : (tensor<*xf32>, tensor<8x2xf32>) -> tensor<*xf32>
      return %1 : tensor<*xf32>
    }"""
    records, _ = irtool.analyze(text).entries[0].inputs.values()
    assert records.rank == 1
