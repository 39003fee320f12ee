"""Ops that look for elements, most of which give as many results as they find."""

from irtool.dialects.tf.ops.checks import require_positive
from irtool.dialects.tf.ops.operands import known_axis, rank_only
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Element,
    Expr,
    Shape,
    Tensor,
    Unknown,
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

rule("LowerBound UpperBound")(fixed("[b,?] [b,n] -> [b,n]"))


def constant_elements(tensor: Tensor) -> tuple[Element, ...] | None:
    """The elements, if all are known and can be compared. NaN equals nothing, itself included."""
    elements = tensor.elements()
    if elements is None or any(isinstance(element, Unknown | Expr) or element != element for element in elements):
        return None
    return elements


@rule("Where")
def where(condition: Tensor) -> Shape:
    elements = constant_elements(condition)
    count = UNKNOWN if elements is None else len([element for element in elements if element])
    return count, UNKNOWN if condition.shape is None else len(condition.shape)


@rule("Unique UniqueWithCounts")
def unique(x: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    (size,) = x.dims(1)
    elements = constant_elements(x)
    count = _distinct(size) if elements is None else len({*elements})
    shapes: list[Shape] = [(count,), (size,), (count,)]
    return shapes[: len(result_dtypes)]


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


@rule("ListDiff")
def list_diff(x: Tensor, y: Tensor) -> Shape:
    x.dims(1)
    y.dims(1)
    kept, removed = constant_elements(x), constant_elements(y)
    return (UNKNOWN if kept is None or removed is None else len([each for each in kept if each not in removed]),)


@rule("UnravelIndex")
def unravel_index(indices: Tensor, dims: Tensor) -> Shape:
    sizes = dims.ints()
    require_positive(sizes, "The dimensions")
    count = product(sizes) if sizes else UNKNOWN
    _, greatest = indices.extremes()
    require_to_run(below(greatest, count), "Index {} is not in [0, {})", greatest, count)
    return concat(dims.dims(1), indices.at_most(1))


@rule("EditDistance")
def edit_distance(
    hypothesis_indices: Tensor,
    hypothesis_values: Tensor,
    hypothesis_shape: Tensor,
    truth_indices: Tensor,
    truth_values: Tensor,
    truth_shape: Tensor,
) -> Shape:
    for indices, values, shape in (
        (hypothesis_indices, hypothesis_values, hypothesis_shape),
        (truth_indices, truth_values, truth_shape),
    ):
        _sparse_tensor(indices, values, shape)
    rank = same(hypothesis_shape.dim(0), truth_shape.dim(0))
    require_to_run(at_most(2, rank), "The sequences must have rank 2 or more")
    if not isinstance(rank, int):
        return None
    hypothesis, truth = [shape.ints() or unknown_dims(rank) for shape in (hypothesis_shape, truth_shape)]
    return tuple(map(maximum, hypothesis[:-1], truth[:-1]))


_sparse_tensor = fixed("[n,rank] [n] [rank] ->")
