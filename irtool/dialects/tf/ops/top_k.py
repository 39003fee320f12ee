"""Choosing the largest elements."""

from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, at_most, below, concat, replace_dim, require, subshape

rule("InTopK InTopKV2")(fixed("[n,?] [n] -> [n]"))
rule("KthOrderStatistic")(fixed("[n,?] -> [n]"))
rule("MakeUnique")(fixed("[n,m] -> [n,m]"))


@rule("TopK")
def top_k(input: Tensor, *, k: Dim) -> Shape:
    rows, k = subshape(input.at_least(1), 0, -1), checked_size(k, "k")
    columns = input.dim(-1)
    require(at_most(k, columns), "input must have last dimension >= k = {} but is {}", k, columns)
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
    require(below(index, input.dim(-1)), "Input must have last dimension > n = {}", index)
    return rows


@rule("ApproxTopK")
def approximate_top_k(input: Tensor, *, k: int, reduction_dimension: int, aggregate_to_topk: bool) -> Shape:
    """Unless they are aggregated, the number of candidates depends on the device."""
    shape, size = input.at_least(1), input.dim(reduction_dimension)
    require(at_most(k, size), "input must have last dimension >= k = {} but was {}", k, size)
    return shape and replace_dim(shape, reduction_dimension, k if aggregate_to_topk or size == k else UNKNOWN)
