"""Ops that look for elements, most of which give as many results as they find."""

from collections.abc import Callable
from math import prod

from irtool.dialects.tf.ops.checks import require_positive
from irtool.dialects.tf.ops.operands import known_axis, rank_only
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Enforcer,
    Shape,
    Tensor,
    at_most,
    below,
    concat,
    less_equal,
    maximum,
    product,
    replace_dim,
    require_to_run,
    same,
    unknown_dims,
)
from irtool.values import Array, Form, Runtime, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD, EQUAL, LESS, SELECT
from irtool.values.form import Sizes
from irtool.values.indexing import chunks, constant_elements
from irtool.values.moving import flat, places_where, with_number

rule("LowerBound UpperBound")(fixed("[b,?] [b,n] -> [b,n]"))


@values("LowerBound")
def lower_bound(sorted_rows: Array, sought: Array) -> Array:
    return _bisected(sorted_rows, sought.shape, lambda found: found < sought)


@values("UpperBound")
def upper_bound(sorted_rows: Array, sought: Array) -> Array:
    return _bisected(sorted_rows, sought.shape, lambda found: ~(sought < found))


def _bisected(rows: Array, sizes: Sizes, is_before: Callable[[Array], Array]) -> Array:
    """Many binary searches in each row at once. NumPy's own search takes one row."""
    low, high = np.zeros(sizes, int), np.full(sizes, rows.shape[1])
    while (is_open := low < high).any():
        middle = (low + high) // 2
        goes_up = is_open & is_before(np.take_along_axis(rows, middle * is_open, 1))
        low, high = np.where(goes_up, middle + 1, low), np.where(goes_up, high, middle)
    return low


@rule("Where")
def where(condition: Tensor) -> Shape:
    require_to_run(condition.rank != 0, "The condition must not be a scalar", by=Enforcer.CPU_KERNEL)
    elements = constant_elements(condition)
    count = UNKNOWN if elements is None else len([element for element in elements if element])
    return count, UNKNOWN if condition.shape is None else len(condition.shape)


@values("Where")
def where_values(condition: Array, *, xp: Form) -> Array:
    return xp.nonzero(condition)


@rule("Unique UniqueWithCounts")
def unique(x: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    (size,) = x.dims(1)
    elements = constant_elements(x)
    count = _distinct(size) if elements is None else len({*elements})
    shapes: list[Shape] = [(count,), (size,), (count,)]
    return shapes[: len(result_dtypes)]


@values("Unique UniqueWithCounts")
def unique_values(x: Array, *, results: list[Tensor], xp: Form) -> list[Array]:
    return _grouped(x, _first_places(x, xp), 0, xp)[: len(results)]


def _first_places(x: Array, xp: Form) -> Array:
    """For each element of a vector, the place of the first that equals it. A NaN has its own."""
    found = xp.find(x, x)
    return xp.map(SELECT, with_number(LESS, found, 0, xp), xp.iota(xp.sizes(x)[0], "i64"), found)


def _grouped(x: Array, firsts: Array, axis: int, xp: Form) -> list[Array]:
    """The distinct slices along an axis, the number of each slice among those, and how often each occurs."""
    kept = places_where(xp.map(EQUAL, firsts, xp.iota(xp.sizes(x)[axis], "i64")), xp)
    groups = xp.find(firsts, kept)
    counts = xp.scatter(ADD, xp.zeros(xp.sizes(kept), "i64"), [groups], xp.constant([1], (), "i64"))
    return [xp.take(x, kept, axis), groups, counts]


@rule("UniqueV2 UniqueWithCountsV2")
def unique_along(x: Tensor, axis: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    (listed,) = axis.dims(1)
    if listed == 0 or x.rank == 1:
        return unique(x, result_dtypes=result_dtypes)
    along = None if x.shape is None else known_axis(axis, len(x.shape))
    shapes: list[Shape] = [rank_only(x.shape), (UNKNOWN,), (UNKNOWN,)]
    if x.shape is not None and along is not None:
        shapes[:2] = replace_dim(x.shape, along, UNKNOWN), (x.shape[along],)
    return shapes[: len(result_dtypes)]


def _distinct(size: Dim) -> Dim:
    return size if less_equal(size, 1) else UNKNOWN


@values("UniqueV2 UniqueWithCountsV2")
def unique_along_values(x: Array, axis: Array, *, results: list[Tensor], xp: Form) -> list[Array]:
    sizes = xp.sizes(x)
    if len(sizes) == 1:
        fail_unless(xp.dims(axis) in ((), (0,), (-1,), (UNKNOWN,)), "axis must be [] or name the one axis")
        return unique_values(x, results=results, xp=xp)
    along = xp.ints(axis)[0] % len(sizes)
    slices = xp.transpose(x, sorted(range(len(sizes)), key=lambda each: each != along))
    keys = chunks(xp.ints(_first_places(flat(slices, xp), xp)), sizes[along])
    seen: dict[tuple[int, ...], int] = {}
    firsts = xp.constant([*map(seen.setdefault, keys, range(len(keys)))], (len(keys),), "i64")
    return _grouped(x, firsts, along, xp)[: len(results)]


@rule("ListDiff")
def list_diff(x: Tensor, y: Tensor) -> Shape:
    x.dims(1)
    y.dims(1)
    kept, removed = constant_elements(x), constant_elements(y)
    return (UNKNOWN if kept is None or removed is None else len([each for each in kept if each not in removed]),)


@values("ListDiff")
def list_diff_values(x: Array, y: Array, *, xp: Form) -> list[Array]:
    kept = places_where(with_number(LESS, xp.find(x, y), 0, xp), xp)
    return [xp.take(x, kept, 0), kept]


@rule("UnravelIndex")
def unravel_index(indices: Tensor, dims: Tensor) -> Shape:
    sizes = dims.ints()
    require_positive(sizes, "The dimensions")
    count = product(sizes) if sizes else UNKNOWN
    _, greatest = indices.extremes()
    require_to_run(below(greatest, count), "Index {} is not in [0, {})", greatest, count)
    return concat(dims.dims(1), indices.at_most(1))


@values("UnravelIndex")
def unravel_values(indices: Array, dims: Array) -> Array:
    """The kernel divides toward zero, so a negative index gives negative coordinates."""
    count = prod(dims.tolist())
    fail_unless(indices.size and dims.size, "indices and dims must not be empty")
    fail_unless(count <= np.iinfo(dims.dtype).max, "The product of dims is too large")
    fail_unless((indices < count).all(), f"An index is not in [0, {count})")
    return np.sign(indices) * np.stack(np.unravel_index(abs(indices) % count, dims.tolist()))


@rule("EditDistance")
def edit_distance(
    hypothesis_indices: Tensor,
    hypothesis_values: Tensor,
    hypothesis_shape: Tensor,
    truth_indices: Tensor,
    truth_values: Tensor,
    truth_shape: Tensor,
) -> Shape:
    for indices, items, shape in (
        (hypothesis_indices, hypothesis_values, hypothesis_shape),
        (truth_indices, truth_values, truth_shape),
    ):
        _sparse_tensor(indices, items, shape)
    rank = same(hypothesis_shape.dim(0), truth_shape.dim(0))
    require_to_run(at_most(2, rank), "The sequences must have rank 2 or more")
    if not isinstance(rank, int):
        return None
    hypothesis, truth = [shape.ints() or unknown_dims(rank) for shape in (hypothesis_shape, truth_shape)]
    return tuple(map(maximum, hypothesis[:-1], truth[:-1]))


_sparse_tensor = fixed("[n,rank] [n] [rank] ->")


@values("EditDistance")
def edit_distance_values(*operands: Array, normalize: bool, results: list[Tensor], runtime: Runtime) -> Array:
    distances = np.zeros(DENSE.sizes(results[0]))
    hypotheses, truths = (_sequences(operands[first], operands[first + 1], distances.shape) for first in (0, 3))
    for place in hypotheses.keys() | truths.keys():
        hypothesis, truth = hypotheses.get(place, operands[1][:0]), truths.get(place, operands[4][:0])
        runtime.count_steps(len(hypothesis) * (1 + len(truth) // 1024))
        distances[place] = np.divide(_edits(hypothesis, truth), len(truth) if normalize else 1)
    return distances


def _sequences(indices: Array, items: Array, sizes: Sizes) -> dict[tuple[int, ...], Array]:
    """The items of a sparse tensor, by all of their coordinates but the last."""
    places = indices[:, :-1]
    fail_unless(((places >= 0) & (places < sizes)).all(), "An index is outside the shape")
    starts = np.flatnonzero(np.diff(places, axis=0, prepend=-1).any(1))
    return dict(zip(map(tuple, places[starts].tolist()), np.split(items, starts[1:]), strict=False))


def _edits(source: Array, target: Array) -> int:
    """Levenshtein's distance. A row holds the distances to each prefix of the target."""
    row = places = np.arange(len(target) + 1)
    for item in source:
        without_insertions = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (target != item)))
        row = np.minimum.accumulate(without_insertions - places) + places
    return int(row[-1])
