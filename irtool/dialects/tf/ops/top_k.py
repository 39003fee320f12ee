"""Choosing the largest elements."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, at_most, below, concat, replace_dim, require, subshape
from irtool.values import Array, Elementwise, Form, NoValues, fail_unless, np
from irtool.values.dense import DENSE, ordered
from irtool.values.indexing import chunks
from irtool.values.moving import places_along
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import at_least, expect_rank

rule("InTopK InTopKV2")(fixed("[n,?] [n] -> [n]"))
rule("KthOrderStatistic")(fixed("[n,?] -> [n]"))
rule("MakeUnique")(fixed("[n,m] -> [n,m]"))


@values("InTopK")
def in_top_k(predictions: Array, targets: Array, *, k: int) -> Array:
    """A tie counts as in the top k. The answer is false for a row that is not finite, or whose target is no class."""
    is_class = (targets >= 0) & (targets < predictions.shape[1])
    rows, found = predictions[is_class], np.zeros(len(targets), bool)
    chosen = np.take_along_axis(rows, targets[is_class, None], 1)
    found[is_class] = np.isfinite(rows).all(1) & ((rows > chosen).sum(1) < k)
    return found


@values("InTopKV2")
def in_top_k_by_operand(predictions: Array, targets: Array, k: Array) -> Array:
    fail_unless(k.ndim == 0, "k must be a scalar")
    return in_top_k(predictions, targets, k=k.item())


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


@values("TopK TopKV2")
def top_k_values(x: Array, *k: Array, sorted: bool, results: list[Tensor], xp: Form) -> list[Array]:
    """`tf.sort` and `tf.argsort` are made of this."""
    sizes, length = xp.sizes(results[0]), xp.sizes(x)[-1]
    if length > 1 and sizes[-1] and not xp.is_compiled:
        x = xp.map(Elementwise(lambda element: element, ordered), x)
    if sorted or sizes[-1] in (0, 1, length):
        return _with_elements(x, xp.top(x, sizes[-1]), xp)
    if xp.is_compiled:
        raise NoValues("with sorted = false under XLA")
    rankings = chunks(xp.ints(xp.unspecified(xp.top(x, length))), prod(sizes[:-1]))
    places = [place for ranking in rankings for place in _in_heap_order(ranking, sizes[-1])]
    return _with_elements(x, xp.constant(places, sizes, "i64"), xp)


def _in_heap_order(ranking: Sequence[int], count: int) -> list[int]:
    """The first places of a ranking, as the CPU's kernel leaves them in a heap that has the worst at its top."""
    scores = [0] * len(ranking)
    for position, place in enumerate(ranking):
        scores[place] = -position
    heap = scores[: count + 1]
    heapify(heap)
    heappop(heap)
    for score in scores[count + 1 :]:
        if score > heap[0]:
            heappop(heap)
            heappush(heap, score)
    return [ranking[-score] for score in heap]


def _with_elements(x: Array, places: Array, xp: Form) -> list[Array]:
    sizes = xp.sizes(places)
    return [xp.gather(x, [*[places_along(sizes, axis, xp) for axis in range(len(sizes) - 1)], places]), places]


@verifier("TopKV2")
@once_per_case
def verify_top_k(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(1), "requires input operand to have at least 1 dimension")
    expect_rank(op, op.operands[1], 0, "requires k operand to be 0D tensor")


@rule("TopKUnique TopKWithUnique")
def unique_top_k(input: Tensor, *, k: int) -> Shape:
    return input.dims(2)[0], k


@rule("NthElement")
def nth_element(input: Tensor, n: Tensor) -> Shape:
    scalars(n)
    rows, index = subshape(input.at_least(1), 0, -1), checked_size(n.scalar(), "n")
    require(below(index, input.dim(-1)), "Input must have last dimension > n = {}", index)
    return rows


@values("NthElement")
def nth_element_values(x: Array, n: Array, *, reverse: bool) -> Array:
    place = x.shape[-1] - 1 - n.item() if reverse else n.item()
    return np.partition(ordered(x), place)[..., place]


@rule("ApproxTopK")
def approximate_top_k(input: Tensor, *, k: int, reduction_dimension: int, aggregate_to_topk: bool) -> Shape:
    """Unless they are aggregated, the number of candidates depends on the device."""
    shape, size = input.at_least(1), input.dim(reduction_dimension)
    require(at_most(k, size), "input must have last dimension >= k = {} but was {}", k, size)
    return shape and replace_dim(shape, reduction_dimension, k if aggregate_to_topk or size == k else UNKNOWN)


@values("ApproxTopK")
def approximate_top_k_values(
    x: Array, *, reduction_dimension: int, is_max_k: bool, results: list[Tensor]
) -> list[Array]:
    """It is exact on a CPU."""
    count = DENSE.sizes(results[0])[reduction_dimension]
    lanes = np.moveaxis(ordered(x), reduction_dimension, -1)
    found = _with_elements(lanes, DENSE.top(lanes, count, is_least=not is_max_k), DENSE)
    return [np.moveaxis(each, -1, reduction_dimension) for each in found]
