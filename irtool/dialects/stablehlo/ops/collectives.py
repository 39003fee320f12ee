"""Ops between processes, and with the host."""

from irtool.dialects.stablehlo.ops.constraints import at_least, check, counted, hlo_rule, in_range, ranked
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, divisible, replace_dim


@hlo_rule("all_reduce collective_permute cross-replica-sum")
def unchanged(*operands: Tensor) -> list[Shape]:
    return [operand.shape for operand in operands]


@hlo_rule("collective_broadcast collective_reduce")
def rooted(*operands: Tensor, result_dtypes: list[str], has_dynamic_root: bool = False) -> list[Shape]:
    """With a dynamic root, the last operand says which process is the root for each of the others."""
    data = operands[:-1] if has_dynamic_root else operands
    counted("", "The results", result_dtypes, len(data))
    return unchanged(*data)


@hlo_rule("after_all create_token infeed outfeed recv send")
def as_declared(*operands: Tensor, declared: list[Tensor]) -> list[Tensor]:
    return list(declared)


def _group_size(replica_groups: object, channel_handle: object, use_global_device_ids: bool) -> Dim:
    """With a channel but no global ids, a group also holds every partition, and the module does not say how many."""
    if not isinstance(replica_groups, Tensor) or replica_groups.rank != 2:
        return UNKNOWN
    if 0 in ranked(replica_groups) or (channel_handle and not use_global_device_ids):
        return UNKNOWN
    return UNKNOWN if -1 in (replica_groups.value or (-1,)) else replica_groups.dim(1)


@hlo_rule("all_gather")
def all_gather(
    *operands: Tensor,
    all_gather_dim: int,
    replica_groups: object,
    channel_handle: object = None,
    use_global_device_ids: bool = False,
) -> list[Dims]:
    count = _group_size(replica_groups, channel_handle, use_global_device_ids)
    for operand in operands:
        in_range("C1", "all_gather_dim", (all_gather_dim,), len(ranked(operand)))
    return [replace_dim(ranked(each), all_gather_dim, each.dim(all_gather_dim) * count) for each in operands]


@hlo_rule("reduce_scatter")
def reduce_scatter(
    operand: Tensor,
    *,
    scatter_dimension: int,
    replica_groups: object,
    channel_handle: object = None,
    use_global_device_ids: bool = False,
) -> Dims:
    count = _group_size(replica_groups, channel_handle, use_global_device_ids)
    in_range("C2", "scatter_dimension", (scatter_dimension,), len(ranked(operand)))
    return _split("C1", ranked(operand), scatter_dimension, count)


@hlo_rule("all_to_all")
def all_to_all(*operands: Tensor, split_dimension: int, concat_dimension: int, split_count: int) -> list[Dims]:
    at_least("C4", "split_count", (split_count,), 1)
    results = []
    for operand in operands:
        in_range("C1", "split_dimension", (split_dimension,), len(ranked(operand)))
        in_range("C3", "concat_dimension", (concat_dimension,), len(ranked(operand)))
        part = _split("C2", ranked(operand), split_dimension, split_count)
        results.append(replace_dim(part, concat_dimension, part[concat_dimension] * split_count))
    return results


def _split(label: str, dims: Dims, axis: int, count: Dim) -> Dims:
    check(label, divisible(dims[axis], count), "Size {} cannot be split among {} processes", dims[axis], count)
    return replace_dim(dims, axis, dims[axis] // count)
