"""Gathering and scattering. An index out of range is clamped or ignored, so no value can fail these ops."""

from irtool import ir
from irtool.dialects.stablehlo.attributes import Axes, fields_of
from irtool.dialects.stablehlo.ops.constraints import (
    ascending,
    at_least,
    check,
    counted,
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    one_shape,
    ranked,
    same_dims,
    same_size,
    unique,
    vector,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.regions import converted, reducer_of, reducer_of_results
from irtool.dialects.stablehlo.ops.verifying import check_rule_with_constants, like_result, verify
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, at_most
from irtool.values import Array, Code
from irtool.values.dense import DENSE
from irtool.values.moving import places_along
from irtool.values.slices import SliceAxes, gathered, scattered_slices

# The labels of the constraints that the two ops share.
_GATHER_LABELS = "C1 C2 C3 C4 C5 C6 C7 C8 C10 C11 C13 C14 C15 C16 C17 C18 C19"
_SCATTER_LABELS = "C2 C22 C19 C7 C8 C9 C10 C11 C12 C13 C14 C15 C16 C17 C18 C20 C21"
# For each label of `gather`, that of `dynamic_gather`, whose specification says nothing of batching.
_DYNAMIC_GATHER_LABELS = {
    **{label: label for label in ("C1", "C2", "C3", "C4", "C5", "C6")},
    "C7": "C6",
    "C8": "C7",
    "C9": "C8",
    "C18": "C9",
    "C19": "C10",
    "C20": "C11",
    "C21": "C12",
}
_LABELS = {
    "gather": {label: label for label in f"{_GATHER_LABELS} C9 C12 C20 C21".split()},
    "dynamic_gather": dict.fromkeys(f"{_GATHER_LABELS} C12".split(), "") | _DYNAMIC_GATHER_LABELS,
    "scatter": dict(zip(_GATHER_LABELS.split(), _SCATTER_LABELS.split(), strict=True)),
}


def _index_sizes(op: str, attribute: ir.Attribute, dims: Dims, indices: Dims) -> tuple[SliceAxes, Dims]:
    """Check the dimension numbers, and give the sizes of the indices other than that of an index vector."""
    fields, label = fields_of(attribute, op.removeprefix("dynamic_")), _LABELS[op]
    numbers = SliceAxes(*fields.values())
    window, collapsed, operand_batch, indices_batch, index_map, _ = fields
    listed = numbers.window + numbers.collapsed + numbers.operand_batch
    counted(label["C1"], f"{window}, {collapsed} and {operand_batch} together", listed, len(dims))
    in_range(label["C2"], "index_vector_dim", (numbers.index_vector,), len(indices) + 1)
    depth = (*indices, 1)[numbers.index_vector]
    same_size(label["C3"], f"The lengths of {index_map} and of an index vector", len(numbers.index_map), depth)
    unique(label["C4"], window, numbers.window)
    ascending(label["C4"], window, numbers.window)
    sizes = list(indices)
    in_range(label["C5"], window, numbers.window, len(without(indices, [numbers.index_vector])) + len(numbers.window))
    unique(label["C6"], f"{collapsed} and {operand_batch}", numbers.collapsed + numbers.operand_batch)
    ascending(label["C7"], collapsed, numbers.collapsed)
    in_range(label["C8"], collapsed, numbers.collapsed, len(dims))
    ascending(label["C10"], operand_batch, numbers.operand_batch)
    in_range(label["C11"], operand_batch, numbers.operand_batch, len(dims))
    unique(label["C13"], indices_batch, numbers.indices_batch)
    in_range(label["C14"], indices_batch, numbers.indices_batch, len(indices))
    unique(label["C15"], f"{indices_batch} and index_vector_dim", (*numbers.indices_batch, numbers.index_vector))
    counted(label["C16"], indices_batch, numbers.indices_batch, len(numbers.operand_batch))
    for ours, theirs in zip(numbers.indices_batch, numbers.operand_batch, strict=True):
        sizes[ours] = same_size(label["C17"], "Batch sizes", dims[theirs], indices[ours])
    unique(label["C18"], f"{index_map} and {operand_batch}", numbers.index_map + numbers.operand_batch)
    in_range(label["C19"], index_map, numbers.index_map, len(dims))
    return numbers, without(tuple(sizes), [numbers.index_vector])


def _combined(numbers: SliceAxes, index_sizes: Dims, window_sizes: Dims) -> Dims:
    sizes = list(index_sizes)
    for axis, size in zip(numbers.window, window_sizes, strict=True):
        sizes.insert(axis, size)
    return tuple(sizes)


@hlo_rule("gather")
def gather(operand: Tensor, start_indices: Tensor, *, dimension_numbers: ir.Attribute, slice_sizes: Dims) -> Dims:
    return _gathered("gather", ranked(operand), ranked(start_indices), dimension_numbers, slice_sizes)


def _gathered(op: str, dims: Dims, indices: Dims, dimension_numbers: ir.Attribute, slice_sizes: Dims) -> Dims:
    labels = _LABELS[op]
    counted(labels["C20"], "slice_sizes", slice_sizes, len(dims))
    numbers, index_sizes = _index_sizes(op, dimension_numbers, dims, indices)
    at_least(labels["C21"], "slice_sizes", slice_sizes, 0)
    for axis, (length, size) in enumerate(zip(slice_sizes, dims, strict=True)):
        check(labels["C21"], at_most(length, size), "The slice has size {} where the operand has only {}", length, size)
        if axis in numbers.collapsed + numbers.operand_batch:
            label = labels["C9" if axis in numbers.collapsed else "C12"]
            check(label, at_most(length, 1), "The slice has size {} on an axis that the result lacks", length)
    return _combined(numbers, index_sizes, without(slice_sizes, numbers.collapsed + numbers.operand_batch))


@hlo_rule("dynamic_gather")
def dynamic_gather(
    operand: Tensor, start_indices: Tensor, slice_sizes: Tensor, *, dimension_numbers: ir.Attribute
) -> Dims:
    lengths = vector("C11", "slice_sizes", slice_sizes, len(ranked(operand)))
    return _gathered("dynamic_gather", ranked(operand), ranked(start_indices), dimension_numbers, lengths)


@hlo_values("gather dynamic_gather")
def gather_values(
    operand: Array, start_indices: Array, *lengths: Array, dimension_numbers: ir.Attribute, slice_sizes: Axes = ()
) -> Array:
    numbers = SliceAxes(*fields_of(dimension_numbers, "gather").values())
    return gathered(operand, start_indices, numbers, lengths[0].tolist() if lengths else slice_sizes)


@hlo_rule("scatter")
def scatter(*operands: Tensor, scatter_dimension_numbers: ir.Attribute, result_dtypes: list[str]) -> Dims:
    count = len(result_dtypes)
    if not count or len(operands) != 2 * count + 1:
        problem = f"but got {len(operands)} operands and {count} results"
        raise violation("C5", f"Expected the indices, and an input and an update for each result, {problem}")
    dims = one_shape("C1", "Inputs", operands[:count])
    updates = Tensor(one_shape("C3", "Updates", operands[count + 1 :]))
    numbers, index_sizes = _index_sizes("scatter", scatter_dimension_numbers, dims, ranked(operands[count]))
    expected = _combined(numbers, index_sizes, (UNKNOWN,) * len(numbers.window))
    given = same_dims("C4", "The updates and the indices", of_rank("C4", "An update", updates, len(expected)), expected)
    for axis, size in zip(numbers.window, without(dims, numbers.collapsed + numbers.operand_batch), strict=True):
        check("C4", at_most(given[axis], size), "An update has size {} where the input has only {}", given[axis], size)
    return dims


@hlo_values("scatter")
def scatter_values(
    *operands: Array, scatter_dimension_numbers: ir.Attribute, result_dtypes: list[str], regions: list[Code]
) -> list[Array]:
    count, numbers = len(result_dtypes), SliceAxes(*fields_of(scatter_dimension_numbers, "scatter").values())
    inputs, updates = converted(operands[:count], result_dtypes), converted(operands[count + 1 :], result_dtypes)
    return scattered_slices(reducer_of(regions[0]), inputs, operands[count], updates, numbers)


@hlo_rule("torch_index_select")
def torch_index_select(operand: Tensor, index: Tensor, *, dim: int, batch_dims: int) -> Shape:
    dims, indices = ranked(operand), ranked(index)
    axis = dim + len(dims) if dim < 0 else dim
    batch_rank = batch_dims + len(indices) if batch_dims < 0 else batch_dims
    if not 0 <= batch_rank <= min(axis, len(indices)) or axis >= len(dims):
        return None
    return *dims[:axis], *indices[batch_rank:], *dims[axis + 1 :]


@hlo_values("torch_index_select")
def torch_index_select_values(operand: Array, index: Array, *, dim: int, batch_dims: int) -> Array:
    axis, batch_rank = dim % operand.ndim, batch_dims + index.ndim if batch_dims < 0 else batch_dims
    index = index.reshape(*index.shape[:batch_rank], *[1] * (axis - batch_rank), *index.shape[batch_rank:])
    leading = [places_along((*operand.shape[:axis], *index.shape[axis:]), each, DENSE) for each in range(axis)]
    return operand[(*leading, index.clip(0, operand.shape[axis] - 1), ...)]


verify("gather", like_result("", slice(1)))
verify("dynamic_gather", like_result("", slice(1)), shapes=check_rule_with_constants)
verify("scatter", reducer_of_results("C23"))
verify("torch_index_select", shapes=None)
