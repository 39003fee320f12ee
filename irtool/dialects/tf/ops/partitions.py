"""Dealing rows out to several tensors, and putting them together again."""

from irtool import ir
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, all_known, concat, merge, require, subshape
from irtool.values import Array, Elementwise, Form, fail_unless
from irtool.values.elementwise import EQUAL, MAXIMUM
from irtool.values.moving import flat, places_where, rows_of, with_number
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.declared import grouped
from irtool.verifier.types import at_least, element, expect_rank, fits, integers, listed, merged, shape, shapes_agree

_LAST_WINS = Elementwise(lambda old, new: new, lambda old, new: new)


def after_prefix(data: Tensor, prefix: Tensor) -> Shape:
    """The rest of the shape of `data`, which must start with that of `prefix`."""
    if prefix.shape is None:
        return None
    rank = len(prefix.shape)
    merge(subshape(data.at_least(rank), 0, rank), prefix.shape)
    return subshape(data.shape, rank)


@rule("DynamicPartition")
def dynamic_partition(data: Tensor, partitions: Tensor, *, num_partitions: int) -> list[Shape]:
    rest, chosen = after_prefix(data, partitions), all_known(partitions.ints())
    require(all(0 <= part < num_partitions for part in chosen or ()), f"Partitions must be in [0, {num_partitions})")
    return [concat((UNKNOWN if chosen is None else chosen.count(part),), rest) for part in range(num_partitions)]


@values("DynamicPartition")
def partition_values(data: Array, partitions: Array, *, num_partitions: int, xp: Form) -> list[Array]:
    rows = rows_of(data, len(xp.sizes(partitions)), xp)
    chosen = [places_where(with_number(EQUAL, partitions, part, xp), xp) for part in range(num_partitions)]
    are_all_chosen = sum(xp.sizes(places)[0] for places in chosen) == xp.sizes(rows)[0]
    fail_unless(are_all_chosen or xp.is_compiled, f"Partitions must be in [0, {num_partitions})")
    return [xp.take(rows, places, 0) for places in chosen]


@rule("DynamicStitch ParallelDynamicStitch")
def dynamic_stitch(indices: list[Tensor], data: list[Tensor]) -> Shape:
    rest = merge(*map(after_prefix, data, indices))
    return concat((rows_for(indices),), rest)


def rows_for(indices: list[Tensor]) -> Dim:
    """One more than the largest index."""
    largest = -1
    for tensor in indices:
        known = all_known(tensor.ints())
        if known is None:
            return UNKNOWN
        largest = max((largest, *known))
    return largest + 1


@values("DynamicStitch ParallelDynamicStitch")
def stitch_values(indices: list[Array], data: list[Array], *, results: list[Tensor], xp: Form) -> Array:
    places = xp.concatenate([flat(each, xp) for each in indices], 0)
    rows = xp.concatenate([rows_of(part, len(xp.sizes(each)), xp) for part, each in zip(data, indices, strict=True)], 0)
    (greatest,) = xp.ints(xp.reduce(MAXIMUM, places, [0], -1))
    unwritten = xp.unspecified(xp.zeros((max(greatest + 1, 0), *xp.sizes(rows)[1:]), results[0].dtype))
    return xp.scatter(_LAST_WINS, unwritten, [places], rows)


@verifier("DynamicStitch")
@once_per_case
def verify_dynamic_stitch(op: ir.Operation) -> None:
    (indices, data), result = grouped(op), op.results[0]
    expect(op, indices, "requires attribute N with value >= 1")
    expect_rank(op, result, at_least(1), "requires non scalar output")
    item = None
    for index, part in zip(indices, data, strict=True):
        for position in integers(index) or ():
            expect(op, position >= 0, f"requires non-negative index values; found {position}")
        item = _stitched_item(op, index, part, item)
    stated = list(map(integers, indices))
    if None in stated:
        return
    positions = sorted({position for each in stated for position in each or ()})
    for wanted, position in enumerate(positions):
        expect(op, position == wanted, f"missing index {wanted}")
    if item is not None:
        inferred = ir.TensorType((len(positions), *item), element(result.type))
        problem = f"has invalid output type; should be compatible with inferred type '{inferred}'"
        expect(op, fits(result.type, inferred), problem)


def _stitched_item(op: ir.Operation, index: ir.Value, part: ir.Value, item: ir.StaticShape) -> ir.StaticShape:
    """The shape of one item, from what the parts before gave and from this one."""
    outer, sizes = shape(index), shape(part)
    if outer is None or sizes is None:
        return item
    if not shapes_agree(outer, sizes[: len(outer)]):
        wanted = f"to have prefix matching with shape of the corresponding index type '{index.type}'"
        raise invalid(op, f"requires shape of data with type '{part.type}' {wanted}")
    inner = sizes[len(outer) :]
    if item is not None and not shapes_agree(item, inner):
        found = f"inferred item shapes [{listed(item)}] and [{listed(inner)}] don't match"
        raise invalid(op, f"has inconsistent shaped data and index pairs; {found}")
    return merged(item, inner)
