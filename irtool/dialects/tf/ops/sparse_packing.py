"""Sparse tensors packed into three strings or variants, as datasets hold them, or kept in a map."""

from itertools import pairwise

from irtool.dialects.tf.ops.sparse import row_count
from irtool.dialects.tf.ops.sparse_checks import check_sparse
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import Dims, Tensor
from irtool.values import Array, boxed, fail_unless, np
from irtool.values.lists import Optional
from irtool.values.rows import require_canonical, splits_of
from irtool.values.state import held

rule("SerializeSparse")(fixed("[?,?] [?] [?] -> [3]"))
rule("AddSparseToTensorsMap")(fixed("[?,?] [?] [?] -> []"))
rule("DeserializeSparse")(fixed("[...,3] -> [?,?] [?] [?]"))
rule("DeserializeManySparse")(fixed("[?,3] -> [?,?] [?] [?]"))
rule("TakeManySparseFromTensorsMap")(fixed("[?] -> [?,?] [?] [?]"))


@rule("AddManySparseToTensorsMap")
def store_rows(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dims:
    indices.dims(2)
    values.dims(1)
    check_sparse(indices, values, dense_shape)
    return (row_count(dense_shape),)


@rule("SerializeManySparse")
def serialize_rows(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dims:
    return (*store_rows(indices, values, dense_shape), 3)


@values("SerializeSparse")
@exact_dtypes
def serialize(*parts: Array, operand_dtypes: list[str], result_dtypes: list[str]) -> Array:
    from irtool.formats.graphdef.tensors import serialized_tensor

    if result_dtypes[0] == "variant":
        return np.fromiter([Optional([part]) for part in parts], object)
    return np.fromiter(map(serialized_tensor, parts, operand_dtypes), object)


@values("SerializeManySparse")
@exact_dtypes
def serialize_rows_values(
    indices: Array, items: Array, dense_shape: Array, *, operand_dtypes: list[str], result_dtypes: list[str]
) -> Array:
    fail_unless(len(dense_shape) > 1, "Rank of input SparseTensor should be > 1")
    require_canonical(indices, dense_shape)
    rows = [
        serialize(
            indices[start:stop, 1:],
            items[start:stop],
            dense_shape[1:],
            operand_dtypes=operand_dtypes,
            result_dtypes=result_dtypes,
        )
        for start, stop in pairwise(splits_of(np.bincount(indices[:, 0], minlength=dense_shape[0])))
    ]
    return np.array(rows, object).reshape(len(rows), 3)


@values("DeserializeManySparse DeserializeSparse")
@exact_dtypes
def deserialize(packed: Array, *, result_dtypes: list[str]) -> list[Array]:
    """The tensors are stacked, in a shape that holds each."""
    fail_unless(packed.size, "Serialized sparse should have at least 1 serialized SparseTensor")
    tensors = [[*map(_unpacked, row, result_dtypes)] for row in packed.reshape(-1, 3)]
    for indices, items, shape in tensors:
        fits = items.ndim == shape.ndim == 1 and indices.shape == (len(items), len(shape))
        fail_unless(fits and len(shape) == len(tensors[0][2]), "The parts do not make sparse tensors of one rank")
    all_indices, all_items, shapes = zip(*tensors, strict=True)
    batch = packed.shape[:-1]
    places = np.array([*np.ndindex(batch)], np.int64).repeat([*map(len, all_items)], 0)
    dense_shape = np.array([*batch, *np.max(shapes, 0)], np.int64)
    return [np.hstack([places, np.vstack(all_indices)]), np.concatenate(all_items), dense_shape]


def _unpacked(part: object, dtype: str) -> Array:
    from irtool.formats.graphdef.tensors import parsed_tensor

    return parsed_tensor(part, dtype) if isinstance(part, bytes) else held(boxed(part), Optional).arrays()[0]
