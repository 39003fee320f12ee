"""What the search cannot find by itself: the vocabulary of attributes, and a valid start for hard ops."""

from typing import Any, NamedTuple

_EQUATIONS = (
    "ab,bc->ac ...ab,...bc->...ac ab->ba aa->a a,b->ab ab...->b... ab,ab-> abc,cd->abd a...,...a->... ab,cb->bca"
)

ATTRIBUTE_CHOICES: dict[str, list[Any]] = {
    "Const.dtype": ["f32"],
    "HostConst.dtype": ["f32"],
    "QuantizedConv2D.Tfilter": ["quint8"],  # The kernel for qint8 is a stub.
    "data_format": ["NHWC", "NCHW"],
    "equation": _EQUATIONS.split(),
    "set_operation": ["a-b", "b-a", "intersection", "union"],
    "src_format": ["NHWC", "NCHW"],
    "dst_format": ["NHWC", "NCHW"],
    "input_encoding": ["UTF-8"],
    "pooling_ratio": [[1.0, 1.5, 1.5, 1.0], [1.0, 2.0, 1.0, 1.0], [1.0, 1.25, 3.0, 1.0]],
    "template": ["%s", "%s %s", "text"],
}
"""By `attribute` or `Op.attribute`."""


class Example(NamedTuple):
    operands: tuple[Any, ...]
    attributes: dict[str, Any]


EXAMPLES: dict[str, list[Example]] = {}


def example(ops: str, *operands: Any, **attributes: Any) -> None:
    """Note a valid sample. A tuple is a shape, a string is a file format, and anything else is a value.

    Operands are flat, and those left out are the scalar 1. What an op does not take is ignored.
    """
    for op in ops.split():
        EXAMPLES.setdefault(op, []).append(Example(operands, attributes))


example("BatchToSpace", (8, 2, 3, 1), [[0, 1], [2, 0]], block_size=2)
example("SpaceToBatch", (2, 3, 4, 1), [[0, 1], [2, 0]], block_size=2)
example("BatchToSpaceND", (12, 2, 3, 1), [2, 3], [[0, 1], [2, 0]])
example("BatchToSpaceND", (4, 2, 3), [2], [[0, 1]])
example("SpaceToBatchND", (2, 3, 4, 1), [2, 3], [[0, 1], [2, 0]])
example("SpaceToBatchND", (2, 3, 4), [2], [[0, 1]])
example("SplitV", (6, 2), [1, -1, 2], 0, num_split=3, Tlen="i32")
example("SplitV", (2, 5), [2, 3], -1, num_split=2, Tlen="i64")
example("Pad PadV2 MirrorPad MirrorPadGrad", (4, 5), [[1, 0], [1, 2]], 0)
example("Reshape QuantizedReshape", (2, 3, 4), [-1, 4], 0)
example("Reshape", (6, 4), [2, 3, 4])
example("Slice", (4, 5, 3), [1, 0, 1], [2, -1, 1])
example("StridedSlice TensorStridedSliceUpdate", (4, 5, 3), [1, -4], [3, 5], [1, 2], (2, 2, 3))
example("StridedSliceGrad", [4, 5], [1, 0], [3, 5], [1, 2], (2, 3))
example("Transpose ConjugateTranspose", (2, 3, 4), [2, 0, 1])
example("Unpack", (2, 3), num=3, axis=1)
example("Tile", (2, 3), [2, 1])
example("BroadcastTo", (3, 1), [2, 3, 4])
example("GatherV2", (2, 3, 4), (2, 5), 1, batch_dims=1)
example("GatherNd ResourceGatherNd", (2, 3, 4), (5, 2), dtype="f32")
example("ScatterNd", (5, 2), (5, 4), [2, 3, 4])
example("TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin", (2, 3, 4), (5, 2), (5, 4))
example("TensorScatterUpdate ScatterNdNonAliasingAdd", (2, 3, 4), (5, 2), (5, 4))
example("QuantizedConcat", 0, (2, 3), (4, 3), 0, 0, N=2, T="quint8")
example("Fingerprint", (2, 3), b"farmhash64")
example("TridiagonalSolve", (2, 3, 4), (2, 4, 5))
example("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2", (3, 2), [0, 0, 2], 4)
example("TensorListScatterV2", (2, 3), [0, 2], [3], 4, element_dtype="f32")
example("TensorListGetItem", (2, 3), 1, [3], element_dtype="f32")
example("TensorListGather", (2, 3), [1, 0, 1], [-1], element_dtype="f32")
example("TensorListStack TensorListPopBack TensorListConcatV2", (2, 3, 4), [-1, 4], (0,), element_dtype="f32")

for _name in ("Sgd", "Adagrad", "AdagradMomentum", "Adam", "Ftrl", ""):
    _op = f"XlaSparseDenseMatmulCustomCombinerOnTcGradWith{_name}{'And' * bool(_name)}CsrInput"
    _tables = [(), (), *[(9, 4)] * 3] if _name else [(9, 4)]
    example(_op, *[(6,)] * 5, (2,), (3,), (3, 2, 4), (2,), (3, 4), *_tables, num_weights=2, max_valency=2, N=1, M=1)

_IMAGE, _VOLUME, _POOLED_IMAGE, _POOLED_VOLUME = (2, 5, 6, 3), (2, 5, 6, 4, 3), (2, 3, 3, 3), (2, 3, 3, 2, 3)
_PLANAR: dict[str, Any] = {"strides": [1, 2, 2, 1], "ksize": [1, 2, 3, 1], "rates": [1, 1, 1, 1], "padding": "SAME"}
_CUBIC: dict[str, Any] = {"strides": [1, 2, 2, 2, 1], "ksize": [1, 2, 3, 1, 1], "padding": "SAME"}
example("Conv2D DepthwiseConv2dNative Conv", _IMAGE, (2, 3, 3, 4), **_PLANAR)
example("Conv2D", (2, 5, 6, 4), (2, 3, 2, 6), **_PLANAR)
example("Conv3D Conv", _VOLUME, (2, 3, 1, 3, 4), **_CUBIC)
example("Conv2DBackpropInput", [*_IMAGE], (2, 3, 3, 4), (2, 3, 3, 4), **_PLANAR)
example("Conv2DBackpropInput", [5, 6], (2, 3, 3, 4), (2, 3, 3, 4), **_PLANAR)
example("Conv2DBackpropFilter", _IMAGE, [2, 3, 3, 4], (2, 3, 3, 4), **_PLANAR)
example("DepthwiseConv2dNativeBackpropInput", [*_IMAGE], (2, 3, 3, 2), (2, 3, 3, 6), **_PLANAR)
example("DepthwiseConv2dNativeBackpropFilter", _IMAGE, [2, 3, 3, 2], (2, 3, 3, 6), **_PLANAR)
example("Conv3DBackpropInputV2", [*_VOLUME], (2, 3, 1, 3, 3), _POOLED_VOLUME, **_CUBIC)
example("Conv3DBackpropFilterV2", _VOLUME, [2, 3, 1, 3, 3], _POOLED_VOLUME, **_CUBIC)
example("Dilation2D Dilation2DBackpropFilter Dilation2DBackpropInput", _IMAGE, (2, 3, 3), _POOLED_IMAGE, **_PLANAR)
example("FusedPadConv2D", _IMAGE, [[0, 0], [1, 1], [0, 2], [0, 0]], (2, 3, 3, 4), **_PLANAR)
example("FusedResizeAndPadConv2D", _IMAGE, [4, 7], [[0, 0], [1, 1], [0, 2], [0, 0]], (2, 3, 3, 4), **_PLANAR)
example("AvgPoolGrad", [*_IMAGE], _POOLED_IMAGE, **_PLANAR)
example("AvgPool3DGrad", [*_VOLUME], _POOLED_VOLUME, **_CUBIC)
example("MaxPoolV2", _IMAGE, _PLANAR["ksize"], _PLANAR["strides"], **_PLANAR)
example("MaxPoolGrad MaxPoolGradV2", _IMAGE, _POOLED_IMAGE, _POOLED_IMAGE, [1, 2, 3, 1], [1, 2, 2, 1], **_PLANAR)
example("MaxPoolGradGrad MaxPoolGradGradV2", _IMAGE, _POOLED_IMAGE, _IMAGE, [1, 2, 3, 1], [1, 2, 2, 1], **_PLANAR)
example("MaxPool3DGrad", _VOLUME, _POOLED_VOLUME, _POOLED_VOLUME, **_CUBIC)
example("MaxPool3DGradGrad", _VOLUME, _POOLED_VOLUME, _VOLUME, **_CUBIC)
example("FractionalAvgPoolGrad", [*_IMAGE], _POOLED_IMAGE, [0, 1, 3, 5], [0, 2, 4, 6])
example("FractionalMaxPoolGrad", _IMAGE, _POOLED_IMAGE, _POOLED_IMAGE, [0, 1, 3, 5], [0, 2, 4, 6])
example("CropAndResize", _IMAGE, (4, 4), [0, 1, 1, 0], [3, 2])
example("CropAndResizeGradBoxes", (4, 3, 2, 3), _IMAGE, (4, 4), [0, 1, 1, 0])
example("CropAndResizeGradImage", (4, 3, 2, 3), (4, 4), [0, 1, 1, 0], [*_IMAGE])
example("ImageProjectiveTransformV2 ImageProjectiveTransformV3", _IMAGE, (2, 8), [4, 7], interpolation="NEAREST")
example("ScaleAndTranslateGrad", _POOLED_IMAGE, _IMAGE, (2,), (2,))
example("StatelessSampleDistortedBoundingBox", [5, 6, 3], [[[0, 0, 1, 1]]], 0.1, [1, 2], T="i32")

_STATE, _STEPS, _LSTM_WEIGHTS = (2, 3), (5, 2, 3), [(7, 12), (3,), (3,), (3,), (12,)]
example("LSTMBlockCell LSTMBlockCellGrad", (2, 4), _STATE, _STATE, *_LSTM_WEIGHTS, *[_STATE] * 8)
example(
    "BlockLSTM BlockLSTMV2 BlockLSTMGrad BlockLSTMGradV2", 4, (5, 2, 4), _STATE, _STATE, *_LSTM_WEIGHTS, *[_STEPS] * 9
)
example("GRUBlockCell GRUBlockCellGrad", (2, 4), _STATE, (7, 6), (7, 3), (6,), (3,), *[_STATE] * 4)

example("DecodePng DecodeImage DecodeJpeg DecodeGif DecodeBmp DecodeWebP", "png")
example("DecodeJpeg DecodeImage DecodePng ExtractJpegShape DecodeAndCropJpeg", "jpeg", [1, 1, 2, 3])
example("DecodeWav", "wav")
example("ParseTensor", "tensor", out_type="f32")
example("DecodeRaw DecodePaddedRaw", [b"abcdefgh", b"12345678"], 8, out_type="i32")
example("DecodeCSV", [b"1,2", b"3,4"], (1,), (0,), OUT_TYPE=["f32", "i32"])

_SPARSE = ([[0, 0], [0, 2], [2, 1]], (3,), [3, 4])
_OTHER_SPARSE = ([[0, 1], [2, 1]], (2,), [3, 4])
example("SparseAdd SparseSparseMaximum SparseSparseMinimum", *_SPARSE, *_OTHER_SPARSE, Treal="f32")
example("SparseToSparseSetOperation", *_SPARSE, *_OTHER_SPARSE, T="i32")
example("DenseToSparseSetOperation", (3, 2), *_SPARSE, T="i32")
example("SparseAddGrad", (3,), _SPARSE[0], _OTHER_SPARSE[0], _SPARSE[0])
example("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseTensorDenseAdd", *_SPARSE, (3, 4))
example("SparseReduceMax SparseReduceMaxSparse SparseReduceSum SparseReduceSumSparse", *_SPARSE, [1])
example("SparseReorder SparseSoftmax SparseFillEmptyRows SerializeSparse SerializeManySparse", *_SPARSE)
example("SetSize SparseBincount SparseCountSparseOutput", *_SPARSE, 4, (0,), T="i32", Tidx="i32")
example("SparseTensorDenseMatMul", *_SPARSE, (4, 2))
example("SparseCross SparseCrossV2", *_SPARSE, (3, 2), N=1, sparse_types=["i64"], dense_types=["i64"])
example("SparseSlice", *_SPARSE, [0, 1], [2, 2])
example("SparseSliceGrad", (1,), _SPARSE[0], [0, 1], [[0, 1]])
example("SparseSplit", 1, *_SPARSE, num_split=2)
example("SparseReshape", _SPARSE[0], [3, 4], [2, -1, 2])
example("SparseToDense", _SPARSE[0], [3, 4], (3,))
example("SparseConcat", _SPARSE[0], _OTHER_SPARSE[0], (3,), (2,), [3, 4], [3, 4], N=2, concat_dim=1)
example("EditDistance", *_SPARSE, *_OTHER_SPARSE)
example("RaggedGather", [0, 2, 3], (3, 2), [1, 0, 1], PARAMS_RAGGED_RANK=1, OUTPUT_RAGGED_RANK=1, Tvalues="f32")
example("RaggedTensorToSparse RaggedTensorToVariant", [0, 2, 3], (3, 2), RAGGED_RANK=1)
example(
    "RaggedTensorToTensor",
    [2, -1, 2],
    (3, 2),
    0,
    [0, 2, 3],
    num_row_partition_tensors=1,
    row_partition_types=["ROW_SPLITS"],
)
example("RaggedBincount", [0, 2, 3], (3,), 4, (0,))
example("RaggedCountSparseOutput", [0, 2, 3], (3,), (0,), T="i32")
example(
    "RaggedCross",
    (3,),
    [0, 2, 3],
    (2, 2),
    ragged_values_types=["i64"],
    ragged_splits_types=["i64"],
    sparse_values_types=[],
    dense_types=["i64"],
    Nsparse=0,
    input_order="RD",
    hashed_output=True,
    num_buckets=0,
    out_values_type="i64",
    out_row_splits_type="i64",
)
example("SparseCrossHashed", *_SPARSE, (3, 2), 5, 0, [1, 2], N=1, sparse_types=["i64"], dense_types=["i64"])
