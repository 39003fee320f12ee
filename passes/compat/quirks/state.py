"""Variables, datasets, tables, queues and files, as TensorFlow's shape functions see them."""

from irtool.dialects.tf.ops.gathering import gather_nd
from irtool.dialects.tf.ops.scattering import scatter_into
from irtool.dialects.tf.ops.variables import count_up_to
from irtool.opdefs.common_rules import fixed, scalar, unchanged, unknown
from irtool.shapes import Shape, Tensor, content

from . import quirk
from .common import is_static, only_if

# The dialect derives the shapes of these from their result types, whatever their attributes say.
quirk("""
    IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue UncompressElement
""")(unknown)
# TensorFlow infers nothing for these.
quirk("""
    BarrierTakeMany GetDeadline KmeansPlusPlusInitialization MlirLocalVarOp NearestNeighbors RecordInput ReduceDataset
    ResourceAccumulatorTakeGradient RpcCall RpcCheckStatus RpcClient RpcServer SparseAccumulatorTakeGradient
""")(unknown)
# TensorFlow needs the variable's subtype.
quirk("ResourceCountUpTo")(only_if(count_up_to, lambda variable: bool(variable.subtypes)))
# TensorFlow does not check the operands.
quirk("SparseTensorSliceDataset")(scalar)
# TensorFlow gives the shape of the handle.
quirk("QueueSizeV2")(unchanged)
# TensorFlow wants each ref handle to be a pair of strings, and takes a table's keys for scalars.
quirk("LookupTableSize ReaderSerializeState")(fixed("[2] -> []"))
quirk("LookupTableExport")(fixed("[2] -> [?] *"))
quirk("ReaderRead")(fixed("[2] [2] -> []"))
# TensorFlow infers nothing for these deprecated ops.
quirk("RequiresOlderGraphVersion Skipgram")(unknown)


@quirk("ResourceGatherNd")
def gather_elements(variable: Tensor, indices: Tensor) -> Shape:
    """A handle that is not a scalar, which no kernel takes, stands in for its content."""
    return gather_nd(variable if variable.shape and not variable.subtypes else content(variable), indices)


@quirk("RefSelect")
def ref_select(index: Tensor, refs: list[Tensor]) -> Shape:
    """The refs must all have one static shape."""
    return refs[0].shape if all(is_static(ref) and ref.shape == refs[0].shape for ref in refs) else None


@quirk("ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate")
def scatter_elements(ref: Tensor, indices: Tensor, updates: Tensor) -> Shape:
    """Indices that are deeper than the variable go unnoticed."""
    depth = indices.dim(-1)
    is_too_deep = isinstance(depth, int) and ref.rank is not None and depth > ref.rank
    return ref.shape if is_too_deep else scatter_into(ref, indices, updates)


@quirk("Enter")
def enter(tensor: Tensor, *, is_constant: bool) -> Tensor:
    """Only a loop's constant keeps its shape."""
    return tensor if is_constant else tensor._replace(shape=None)
