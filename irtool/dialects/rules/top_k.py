"""Choosing the largest elements."""

from math import log

from irtool.dialects.registry import rule
from irtool.dialects.rules.common import fixed, scalars
from irtool.dialects.rules.operands import checked_size
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, brief, concat, less, less_equal, replace_dim, require, subshape

rule("InTopK InTopKV2")(fixed("[n,?] [n] -> [n]"))
rule("KthOrderStatistic")(fixed("[n,?] -> [n]"))
rule("MakeUnique")(fixed("[n,m] -> [n,m]"))

_TPU_LANES = 128
_TPU_CHUNK = 1024


@rule("TopK")
def top_k(input: Tensor, *, k: Dim) -> Shape:
    rows, k = subshape(input.at_least(1), 0, -1), checked_size(k, "k")
    columns = input.dim(-1)
    require(less_equal(k, columns), f"input must have last dimension >= k = {brief(k)} but is {brief(columns)}")
    return concat(rows, (k,))


@rule("TopKV2")
def top_k_by_operand(input: Tensor, k: Tensor) -> Shape:
    scalars(k)
    return top_k(input, k=k.scalar())


@rule("TopKUnique TopKWithUnique")
def unique_top_k(input: Tensor, *, k: int) -> Shape:
    return input.dims(2)[0], k


@rule("NthElement")
def nth_element(input: Tensor, n: Tensor) -> Shape:
    scalars(n)
    rows, index = subshape(input.at_least(1), 0, -1), checked_size(n.scalar(), "n")
    require(less(index, input.dim(-1)), f"Input must have last dimension > n = {brief(index)}")
    return rows


@rule("ApproxTopK")
def approximate_top_k(
    input: Tensor,
    *,
    k: int,
    reduction_dimension: int,
    recall_target: float,
    reduction_input_size_override: int,
    aggregate_to_topk: bool,
) -> Shape:
    shape, size = input.at_least(1), input.dim(reduction_dimension)
    require(0 < recall_target <= 1, f"Invalid recall target: {recall_target}")
    require(less_equal(k, size), f"input must have last dimension >= k = {k} but was {brief(size)}")
    if shape is None:
        return None
    kept: Dim = k if aggregate_to_topk else UNKNOWN
    if not aggregate_to_topk and isinstance(size, int):
        tile = _TPU_CHUNK if len(shape) == 1 else _TPU_LANES
        kept = _candidate_count(size, tile, k, recall_target, reduction_input_size_override)
    return replace_dim(shape, reduction_dimension, kept)


def _candidate_count(size: int, tile: int, k: int, recall: float, whole_size: int) -> int:
    """XLA halves the tiles for as long as the expected recall allows."""
    if size <= tile:
        return size
    if k == 1:
        return tile
    if recall == 1:
        return size
    windows = min(max(int((1 - k) / log(recall)), tile), size)
    halvings = max((whole_size if whole_size >= 0 else size) // windows, 1).bit_length() - 1
    if not halvings:
        return size
    tiles = -(-size // tile)
    return -(-tiles >> min(halvings, (size // tile - 1).bit_length())) * tile
