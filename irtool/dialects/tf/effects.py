"""What TensorFlow's ops do besides giving results.

The runtime prunes the ops that are not stateful. TensorFlow's compiler removes and merges others.
"""

import os

from irtool.opdefs.definition import Effects
from irtool.opdefs.interfaces import Branch, Call, Interface, Loop, VariableAccess
from irtool.opdefs.op_table import OpTable
from irtool.opdefs.signature import Signature

DECLARED_TRAITS = OpTable(os.path.join(os.path.dirname(__file__), "effects.tsv"))
"""The traits that TensorFlow's headers declare for each op. `tools/generate_op_traits.py` writes the table."""

# The headers do not say which effects an op has. These are the ops that TensorFlow's `-cse` removes when they are
# unused: it merges two that read if nothing writes between them, and never two that allocate.
_READING = """
    GlobalIterId IteratorToStringHandle LookupTableExportV2 LookupTableFind LookupTableFindV2 LookupTableSize
    LookupTableSizeV2 MultiDeviceIteratorToStringHandle ReadVariableOp ResourceGather ResourceGatherNd SerializeIterator
    TensorArrayConcatV3 TensorArrayGatherV3 TensorArraySizeV3 VarIsInitializedOp VariableShape TensorArrayReadV3
"""
_ALLOCATING = """
    AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache AnonymousMultiDeviceIterator
    AnonymousMultiDeviceIteratorV3 AnonymousRandomSeedGenerator AnonymousSeedGenerator DummyMemoryCache
    DummySeedGenerator HashTable HashTableV2 Iterator IteratorFromStringHandle IteratorFromStringHandleV2 IteratorV2
    MlirLocalVarOp MultiDeviceIterator MultiDeviceIteratorFromStringHandle MutableDenseHashTableV2
    MutableHashTableOfTensorsV2 MutableHashTableV2 OneShotIterator StackV2 SummaryWriter TensorArrayV3 VarHandleOp
"""
# These are pure too, though no header says so.
_PURE = "CustomAggregator XlaCallModule"
# These are not stateful, and still do more than give results.
_WRITING = "DebugIdentity TPUCompilationResult TPUReplicateMetadata"

# The beginnings of the names of stateful ops that give no variable another shape.
_KEEPING_SHAPES = (
    *("tf.AssignAddVariableOp", "tf.AssignSubVariableOp", "tf.Resource", "tf.VarIsInitializedOp"),
    *("tf.Assert", "tf.PrintV2", "tf.Random", "tf.TruncatedNormal"),
)
# The beginnings of the names of stateful ops that draw nothing at random, and of stateless ones that do.
_REPEATABLE = ("tf.Assign", "tf.Resource", "tf.Assert", "tf.PrintV2", "tf.TensorArray", "tf.LookupTable")
_RANDOM = ("tf.FractionalAvgPool", "tf.FractionalMaxPool", "tf.SdcaOptimizer")
# The beginnings of the names of the ops that stay in a graph even if nothing fetched depends on them.
_MUST_EXECUTE = (
    *("tf.CheckNumerics", "tf.LoadTPUEmbedding", "tf.RecvTPUEmbeddingActivations", "tf.RetrieveTPUEmbedding"),
    *("tf.SendTPUEmbeddingGradients", "tf.TPUCompilationResult", "tf.TPUCompileSucceededAssert"),
    *("tf.XlaRecvTPUEmbeddingActivations", "tf.XlaSendTPUEmbeddingGradients", "tf._InternalTestMustExecuteTrait_"),
    *("tf._TPUCompileMlir", "tf._XlaCompileMlirPlaceholderProgramKey"),
)


def must_execute(op: str) -> bool:
    return op.startswith(_MUST_EXECUTE)


def declares(op: str, word: str) -> bool:
    """`word` is one of pure, unfolded, unique (not to be copied), commutative, idempotent, involution, broadcasts."""
    return word in (DECLARED_TRAITS.row(op) or "").split()


def ops_declaring(word: str) -> list[str]:
    return [op for op in DECLARED_TRAITS.ops() if declares(op, word)]


def _is_among(op: str, names: str) -> bool:
    return op.removeprefix("tf.") in names.split()


def effects_of(op: str, signature: Signature | None, interface: Interface | None) -> Effects:
    effects = _effects_at_run_time(op, signature, interface)
    is_pure, allocates = declares(op, "pure") or _is_among(op, _PURE), _is_among(op, _ALLOCATING)
    is_seeded = allocates and "Seed" in op
    return effects._replace(
        allocates=allocates and not is_pure,
        is_deterministic=(effects.is_deterministic or op.startswith(_REPEATABLE))
        and not op.startswith(_RANDOM)
        and not is_seeded,
        is_stateful=signature.is_stateful if signature else effects.writes,
        is_pure_to_compiler=is_pure,
        is_kept=not (is_pure or allocates or _is_among(op, _READING)),
    )


def _effects_at_run_time(op: str, signature: Signature | None, interface: Interface | None) -> Effects:
    if isinstance(interface, Branch | Call | Loop) or op == "tf.Yield":
        return Effects.NONE
    if isinstance(interface, VariableAccess):
        return Effects.ANY if interface.role == "assign" else Effects.READS
    if _is_among(op, _READING) or _is_among(op, _ALLOCATING):
        return Effects.READS
    if signature is None or op.startswith("tf.PyFunc") or any("func" in kind for kind in signature.attributes.values()):
        return Effects.ANY
    if signature.is_stateful:
        return Effects.WRITES if op.startswith(_KEEPING_SHAPES) else Effects.ANY
    is_writing = _is_among(op, _WRITING) or any(port.is_ref for port in signature.operands)
    return Effects.WRITES if is_writing else Effects.NONE
