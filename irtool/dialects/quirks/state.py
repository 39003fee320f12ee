"""Variables, datasets, tables, queues and files, as TensorFlow's shape functions see them."""

from irtool.dialects.registry import quirk
from irtool.dialects.rules.common import unknown

# The dialect derives the shapes of these from their result types, whatever their attributes say.
quirk("""
    InfeedDequeueTuple IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue
    UncompressElement ReduceDataset
""")(unknown)
quirk("""
    BarrierTakeMany ConfigureDistributedTPU DTensorReduceScatter GetDeadline KmeansPlusPlusInitialization
    NearestNeighbors RecordInput RpcCall RpcCheckStatus RpcClient RpcServer SetStaticDimensionBounds
    SparseAccumulatorTakeGradient XlaRemoveDynamicDimensionSize XlaSelfAdjointEig XlaSetBound XlaSvd
    _TPUDeviceOrdinalPlaceholder
""")(unknown)
