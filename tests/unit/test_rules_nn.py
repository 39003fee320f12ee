"""The rules of the nn, image, signal, linear algebra, random and quantized ops."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from op_rows import infer, lines, row

import irtool
from irtool.dialects.tf.ops.windows import window_count
from irtool.opdefs.conversion import static_shape
from irtool.shapes import ShapeError
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol, of_atom

ONES = "strides=[1,1,1,1]"

VALID = f"""
    Conv2D [2,9,8,3] [3,3,3,5] strides=[1,2,2,1] padding="VALID" -> [2,4,3,5]
    Conv2D [2,9,8,3] [3,3,3,5] strides=[1,2,2,1] padding="SAME" -> [2,5,4,5]
    Conv2D [2,9,8,4] [3,2,2,6] {ONES} padding="VALID" dilations=[1,2,3,1] -> [2,5,5,6]
    Conv2D [2,9,8,3] [3,3,3,5] {ONES} padding="EXPLICIT" explicit_paddings=[0,0,1,2,0,3,0,0] -> [2,10,9,5]
    Conv2D [2,3,9,8] [3,3,3,5] strides=[1,1,2,1] padding="VALID" data_format="NCHW" -> [2,5,4,6]
    Conv2D [1,2,1,1] [3,4,1,1] strides=[1,1,2,1] padding="VALID" -> [1,0,0,1]
    Conv2D [?,9,?,3] * strides=[1,2,2,1] padding="SAME" -> [?,5,?,?]
    Conv2D * [3,3,3,5] {ONES} padding="VALID" -> [?,?,?,5]
    Conv3D [1,5,6,7,2] [2,3,4,2,8] strides=[1,1,2,1,1] padding="VALID" -> [1,4,2,4,8]
    Conv [2,3,5,5,4] [2,2,4,6] {ONES} padding="VALID" batch_dims=2 -> [2,3,4,4,6]
    DepthwiseConv2dNative [1,7,7,3] [3,3,3,2] strides=[1,2,2,1] padding="VALID" -> [1,3,3,6]
    DepthwiseConv2dNative [1,7,7,3] [3,3,?,2] {ONES} padding="SAME" -> [1,7,7,6]
    FusedPadConv2D [1,4,4,2] =[[0,0],[1,1],[2,0],[0,0]] [3,3,2,5] mode="REFLECT" {ONES} padding="VALID" -> [1,4,4,5]
    Dilation2D [1,7,7,3] [2,2,3] {ONES} rates=[1,2,1,1] padding="VALID" -> [1,5,6,3]
    Conv2DBackpropInput =[2,9,8,3] [3,3,3,5] [2,5,4,5] strides=[1,2,2,1] padding="SAME" -> [2,9,8,3]
    Conv2DBackpropInput =[9,8] [3,3,3,5] [2,5,4,5] strides=[1,2,2,1] padding="SAME" -> [2,9,8,3]
    Conv2DBackpropInput =[?,9,8,3] [3,3,3,5] [2,?,?,5] strides=[1,2,2,1] padding="SAME" -> [2,9,8,3]
    Conv2DBackpropFilter [2,9,8,3] =[3,3,3,5] [2,7,6,5] {ONES} padding="VALID" -> [3,3,3,5]
    MaxPool [2,9,8,3] ksize=[1,3,2,1] strides=[1,2,2,1] padding="VALID" -> [2,4,4,3]
    MaxPool [2,4,4,6] ksize=[1,1,1,3] strides=[1,1,1,3] padding="VALID" -> [2,4,4,2]
    MaxPoolV2 [2,9,8,3] =[1,3,2,1] =[1,2,2,1] padding="SAME" -> [2,5,4,3]
    MaxPoolV2 [8,5,6,3] =[1,2,3,1] =[1,1,1,2] padding="VALID" -> [8,4,4,3]
    MaxPoolV2 [2,9,8,3] [4] [4] padding="SAME" -> [2,?,?,?]
    MaxPoolWithArgmax [2,4,4,3] ksize=[1,2,2,1] strides=[1,2,2,1] padding="VALID" -> [2,2,2,3] [2,2,2,3]
    AvgPool [2,3,9,8] ksize=[1,1,3,2] strides=[1,1,2,2] padding="VALID" data_format="NCHW" -> [2,3,4,4]
    AvgPool3D [1,4,6,8,2] ksize=[1,2,2,2,1] strides=[1,2,2,2,1] padding="VALID" -> [1,2,3,4,2]
    FractionalMaxPool [2,10,6,3] pooling_ratio=[1.0,1.25,3.0,1.0] -> [2,8,2,3] [9] [3]
    ExtractImagePatches [1,6,6,3] ksizes=[1,2,3,1] strides=[1,2,2,1] rates=[1,1,1,1] padding="VALID" -> [1,3,2,18]
    ExtractVolumePatches [4,?,4,4,4] ksizes=[1,1,1,1,1] strides=[1,2,2,2,1] padding="VALID" -> [4,?,2,2,4]
    BiasAdd [2,?] [3] -> [2,3]
    BiasAdd [2,?,5] [3] data_format="NCHW" -> [2,3,5]
    BiasAddGrad [2,3,5] -> [5]
    ReluGrad [2,?] [?,3] -> [2,3]
    FusedBatchNormV3 [2,4,4,?] [3] [3] [0] [0] -> [2,4,4,3] [3] [3] [3] [3] *
    FusedBatchNormGradV3 [2,?,4,3] [?,4,4,3] [3] [3] [3] * -> [2,4,4,3] [3] [3] [0] [0]
    SoftmaxCrossEntropyWithLogits [1,4] [5,4] -> [5] [5,4]
    SoftmaxCrossEntropyWithLogits [1,4] * -> [?] [?,4]
    SparseSoftmaxCrossEntropyWithLogits [?,4] [5] -> [5] [5,4]
    TopKV2 [2,7] =3 -> [2,3] [2,3]
    TopKV2 [2,7] [] -> [2,?] [2,?]
    NthElement [2,7] =3 -> [2]
    ApproxTopK [8,4] k=2 reduction_dimension=0 -> [2,4] [2,4]
    ApproxTopK [8] k=2 aggregate_to_topk=False -> [?] [?]
    ResizeBilinear [2,4,4,3] =[8,6] -> [2,8,6,3]
    ResizeNearestNeighbor * =[?,6] -> [?,?,6,?]
    ResizeBicubicGrad [8,3,3,4] [8,3,2,3] -> [8,3,2,4]
    DecodeWebP [] -> *
    CropAndResize [2,9,9,3] [5,4] [5] =[7,6] -> [5,7,6,3]
    DecodePng [] channels=3 -> [?,?,3]
    DecodeImage [] channels=3 -> *
    DecodeAndCropJpeg [] =[0,0,5,6] -> [5,6,?]
    NonMaxSuppressionV3 [9,4] [9] =3 [] [] -> [?]
    NonMaxSuppressionV5 [9,4] [9] =3 [] [] [] pad_to_max_output_size=True -> [3] [3] []
    CombinedNonMaxSuppression [2,9,1,4] [2,9,3] =2 =10 [] [] pad_per_class=True -> [2,6,4] [2,6] [2,6] [2]
    RFFT [3,10] =[8] -> [3,5]
    RFFT [3,10] =[0] -> [3,0]
    IRFFT2D [3,4,5] =[4,8] -> [3,4,8]
    AudioSpectrogram [100,2] window_size=20 stride=10 -> [2,9,17]
    AudioSpectrogram [5,2] window_size=20 stride=10 -> [2,0,17]
    Cholesky [2,?,3] -> [2,3,3]
    Qr [2,5,3] -> [2,5,3] [2,3,3]
    Qr [5,3] full_matrices=True -> [5,5] [5,3]
    Svd [2,3,4] -> [2,3] [2,3,3] [2,4,3]
    Svd [2,3,4] compute_uv=False -> [2,3] * *
    MatrixTriangularSolve [4,1,3,3] [5,3,2] -> [4,5,3,2]
    MatrixSolveLs [5,3] [5,2] [] -> [3,2]
    RandomUniform =[2,?] -> [2,?]
    RandomGamma =[2] [3,4] -> [2,3,4]
    StatelessRandomNormalV2 [3] [1] [2] [] -> [?,?,?]
    Multinomial [2,9] =5 -> [2,5]
    RandomIndexShuffle * [4,3] [] -> [4]
    UniformCandidateSampler [3,2] num_true=2 num_sampled=5 unique=False range_max=9 -> [5] [3,2] [5]
    BlockLSTM [] [5,2,3] [2,4] [2,4] [7,16] [4] [4] [4] [16] -> {"[5,2,4] " * 7}
    LSTMBlockCellGrad [5,4] [5,3] * [7,12] [1] [1] [3] [12] {"* " * 8} use_peephole=False -> [5,3] [5,12] [1] [1] [3]
    CudnnRNN [5,2,3] [2,2,4] [2,2,4] [?] direction="bidirectional" -> [5,2,8] [2,2,4] [2,2,4] *
    CTCBeamSearchDecoder [5,?,4] [3] beam_width=2 top_paths=2 -> [?,2] [?,2] [?] [?] [2] [2] [3,2]
    QuantizeV2 [2,3] [3] [3] axis=1 -> [2,3] [3] [3]
    QuantizeV2 [1,1] [1] [1] axis=1 -> [1,1] [] []
    QuantizeV2 [?,?] [?] [?] axis=1 -> [?,?] * *
    QuantizedConv2D [1,5,5,2] [2,2,2,3] [] [] [] [] {ONES} padding="VALID" -> [1,4,4,3] [] []
    QuantizedMatMul [2,3] [4,3] [] [] [] [] transpose_b=True -> [2,4] [] []
    UniformQuantizedConvolutionHybrid [2,3,5,5] [4,3,2,2] [] [] padding="VALID" lhs_dilation=[2,1] -> [2,4,8,4]
    _MklNativeMaxPool [2,4,4,3] ksize=[1,2,2,1] strides=[1,2,2,1] padding="VALID" -> [2,2,2,3] *
    _MklNativePadWithConv2D [1,4,4,2] [3,3,2,5] =[[0,0],[1,1],[2,0],[0,0]] {ONES} padding="VALID" -> [1,4,4,5]
"""

INVALID = f"""
    Conv2D [1,9,9,4] [3,3,3,5] {ONES} padding="SAME" -> Depth of input (4) is not a multiple
    Conv2D [1,9,9,4] [3,3,2,5] {ONES} padding="SAME" -> Depth of output (5) is not a multiple
    Conv2D [1,2,9,3] [5,3,3,5] {ONES} padding="VALID" -> Negative dimension size caused by subtracting 5 from 2
    Conv2D [9,9,3] [3,3,3,5] {ONES} padding="SAME" -> Shape must be rank 4 but is rank 3
    Conv2D * * strides=[1,0,1,1] padding="SAME" -> Stride and dilation must be > 0
    Conv2D * * strides=[1,1] padding="SAME" -> must contain 4 values
    Conv2D * * {ONES} padding="FULL" -> Invalid padding
    Conv2D * * {ONES} padding="EXPLICIT" -> must contain 8 values
    Conv2D * * {ONES} padding="SAME" data_format="HWCN" -> Invalid data format
    Conv * * {ONES} padding="SAME" batch_dims=4611686018427387904 -> Rank must be between
    DepthwiseConv2dNative [1,7,7,3] [3,3,4,2] {ONES} padding="SAME" -> Dimensions must be equal, but are 3 and 4
    Conv2DBackpropInput =[2,9,8,3] [3,3,3,5] [2,4,4,5] strides=[1,2,2,1] padding="SAME" -> must have shape [2,5,4,5]
    FractionalAvgPool [1,4,4,1] pooling_ratio=[1.0,0.0,1.0,1.0] -> cannot be smaller than 1
    BiasAdd [2,4] [3] -> Dimensions must be equal, but are 4 and 3
    FusedBatchNormV3 [2,4,4,3] [3] [3] [0] [0] is_training=False -> but are 3 and 0
    Softmax [] -> at least rank 1
    TopKV2 [2,3] =4 -> last dimension >= k = 4 but is 3
    ResizeBilinear [2,4,4,3] =[8,-1] -> must be non-negative
    NonMaxSuppressionV3 [9,4] [8] [] [] [] -> but are 9 and 8
    MatrixInverse [2,3] -> but are 2 and 3
    StatelessRandomNormal [2] [3] -> but are 2 and 3
    QuantizeV2 [2,3] [2] [2] axis=1 -> but are 3 and 2
"""


@pytest.mark.parametrize("line", lines(VALID))
def test_shapes(line):
    case = row(line)
    assert infer(case) == [static_shape(result.shape) for result in case.results]


@pytest.mark.parametrize("line", lines(INVALID))
def test_contradictions(line):
    case = row(line)
    with pytest.raises(irtool.Error, match=re.escape(case.outcome)):
        infer(case)


def test_quantized_convolution_follows_its_dimension_numbers():
    channels_last = b"\x10\x03\x1a\x02\x01\x02\x20\x02\x28\x03\x32\x02\x00\x01\x40\x03\x4a\x02\x01\x02"
    inputs = [(2, 5, 7, 3), (2, 3, 3, 4), (), ()]
    shapes = irtool.infer_shapes(
        "UniformQuantizedConvolutionHybrid", inputs, padding="VALID", dimension_numbers=channels_last
    )
    assert shapes == [(2, 4, 5, 4)]


@settings(derandomize=True, max_examples=300)
@given(st.integers(0, 12), st.integers(1, 5), st.integers(1, 4), st.integers(1, 3))
def test_window_count_is_the_number_of_places_for_numbers_and_for_symbols(size, window, stride, dilation):
    places = len(range(0, size - (window - 1) * dilation, stride))
    try:
        counted = window_count(size, window, stride, "VALID", dilation)
    except ShapeError:
        assert places == 0
        return
    symbolic = window_count(of_atom(Symbol("size")), window, stride, "VALID", dilation)
    assert counted == places == substitute(symbolic, lambda symbol: size)
