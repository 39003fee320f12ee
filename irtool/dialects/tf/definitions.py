"""The definition of each of TensorFlow's ops, put together from its signature, traits, effects and interface."""

from irtool.dialects.tf.effects import declares, effects_of
from irtool.dialects.tf.interfaces import INTERFACES
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.definition import OpDef, Trait
from irtool.syntax.op_forms import is_registered

_OPS_BY_TRAIT = {
    Trait.TERMINATOR: "Yield",
    Trait.CONSTANT: "Const",
    Trait.CAST: "Cast",
    Trait.IDENTITY: "Identity IdentityN",
    Trait.INPUT: "Placeholder PlaceholderV2 PlaceholderWithDefault",
    Trait.MISDECLARED: """
        CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3 DebugNanCount FractionalAvgPool FractionalMaxPool
        TPUOrdinalSelector
    """,
    Trait.SHIFTS_RANK: """
        ClipByValue Cumprod Cumsum CumulativeLogsumexp DecodePaddedRaw DecodeRaw Dilation2DBackpropInput ExpandDims
        MirrorPad Pad PadV2 ScatterNdNonAliasingAdd Squeeze StridedSlice TensorStridedSliceUpdate
    """,
    Trait.AT_LEAST_OPERANDS: "Maximum",
    Trait.ASSERTS: "Assert",
    Trait.COMPATIBLE_RESULTS: "MergeSummary",  # It gives a scalar, whatever its operands are.
    Trait.RESTORES: "Restore RestoreSlice RestoreV2",
    Trait.MAPS_DATASET: "MapDataset ParallelMapDataset ParallelMapDatasetV2",
    Trait.MAKES_ITERATOR: "AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3",
    Trait.STARTS_ITERATOR: "MakeIterator",
    Trait.ADVANCES_ITERATOR: "IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync",
    Trait.READS_SHAPE: "Rank Shape ShapeN Size",
}


def define(op: str) -> OpDef:
    """A custom op has no definition, but like every op with this prefix it takes operands of any shape."""
    signature, interface = find_signature(op), INTERFACES.get(op)
    if signature is None and interface is None and not is_registered(op):
        return OpDef(op, traits=[Trait.ACCEPTS_REFINED_OPERANDS], is_defined=False)
    traits = [trait for trait, names in _OPS_BY_TRAIT.items() if op.removeprefix("tf.") in names.split()]
    if declares(op, "pure") and declares(op, "commutative"):
        traits.append(Trait.COMMUTATIVE)
    return OpDef(
        op,
        signature=signature,
        traits=[Trait.ACCEPTS_REFINED_OPERANDS, *traits],
        effects=effects_of(op, signature, interface),
        interface=interface,
    )
