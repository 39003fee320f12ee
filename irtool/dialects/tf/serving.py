"""The ops that matter to `irtool check` once a model is served: callbacks, checkpoints, vocabularies and indices."""

import os
from typing import TypeVar

from irtool.opdefs.op_table import OpTable

Entry = TypeVar("Entry")


def _ops(names: str) -> frozenset[str]:
    return frozenset(f"tf.{name}" for name in names.split())


def _by_op(table: dict[str, Entry]) -> dict[str, Entry]:
    return {op: entry for names, entry in table.items() for op in _ops(names)}


WITHOUT_XLA_KERNEL = OpTable(os.path.join(os.path.dirname(__file__), "without_xla_kernel.tsv"))
PYTHON_CALLBACKS = _ops("EagerPyFunc PyFunc PyFuncStateless")

RESTORE_BY_KEYS = _ops("RestoreV2")
"""Its operands are a prefix, the keys, and a slice for each key."""
READ_VARIABLE = _ops("ReadVariableOp")

FILL_TABLE = _ops("InitializeTable InitializeTableV2 LookupTableImport LookupTableImportV2")
FILL_TABLE_FROM_FILE = _ops("InitializeTableFromTextFile InitializeTableFromTextFileV2")
LOOK_UP = _ops("LookupTableFind LookupTableFindV2")
TABLE_SIZE = _ops("LookupTableSize LookupTableSizeV2")

INDEX_SOURCES = LOOK_UP | _ops(
    "ArgMax ArgMin StringToHashBucket StringToHashBucketFast StringToHashBucketStrong TopK TopKV2"
)
"""The ops that give indices whose greatest is known."""

INDEX_ROLES = _by_op(
    {
        "LookupTableFind LookupTableFindV2": "look up",
        "StringToHashBucket StringToHashBucketFast StringToHashBucketStrong": "hash",
        "ArgMax ArgMin": "best",
        "TopK TopKV2": "top",
        "Add AddV2": "add",
        "Sub": "subtract",
        "Cast": "cast",
        "Concat ConcatV2 Pack": "join",
        "Slice StridedSlice Unpack": "slice",
        "Gather GatherNd GatherV2": "gather",
        "Select SelectV2": "select",
        "Less LessEqual": "less",
        "Greater GreaterEqual": "greater",
        "Equal NotEqual": "equal",
    }
)
"""What an op does that makes, changes or tests an index."""

KEEPING_ELEMENTS = _by_op(
    {
        "BroadcastTo EnsureShape ExpandDims Pad PadV2 Reshape ReverseV2 Squeeze StopGradient Tile Transpose": (0, 0),
        "Unique": (0, 0),
        "RaggedTensorToTensor": (1, 0),
        "SparseFillEmptyRows": (1, 1),
        "SparseToDense": (2, 0),
    }
)
"""The positions of an operand, and of the result that has its elements."""

INDEXING = _ops("Gather GatherV2 ResourceGather SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum")
"""The second operand indexes the first, along the axis `batch_dims` unless an operand says which."""
INDEXING_ANY_AXIS = _ops("GatherV2")
