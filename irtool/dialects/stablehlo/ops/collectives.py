"""Ops between processes, and with the host."""

from irtool import ir
from irtool.dialects.stablehlo.attributes import fields_of
from irtool.dialects.stablehlo.declarations import TOKEN
from irtool.dialects.stablehlo.ops.constraints import (
    at_least,
    check,
    counted,
    hlo_rule,
    hlo_values,
    in_range,
    of_rank,
    ranked,
    same_dims,
    same_size,
    unique,
    violation,
    without,
)
from irtool.dialects.stablehlo.ops.regions import expect_reducer
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.opdefs.conversion import plain_attributes, plain_value, tensor_of
from irtool.shapes import UNKNOWN, Dim, Dims, Shape, Tensor, all_known, divisible, replace_dim
from irtool.values import Array, NoValues, Runtime, boxed, np
from irtool.verifier.checks import Check, types_of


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


@hlo_rule("partition_id replica_id")
def process_id() -> Dims:
    return ()


@hlo_values("partition_id replica_id")
def process_id_values(*, runtime: Runtime) -> int:
    _expect_one_process(runtime)
    return 0


@hlo_values("all_gather all_reduce all_to_all collective_reduce cross-replica-sum reduce_scatter")
def within_one_process(
    *operands: Array, replica_groups: object, results: list[Tensor], runtime: Runtime
) -> list[Array]:
    if not isinstance(replica_groups, Tensor) or replica_groups.value not in ((), (0,)):
        raise NoValues("among several processes")
    _expect_one_process(runtime)
    return [*operands[: len(results)]]


@hlo_values("collective_broadcast collective_permute")
def received_from_itself(
    *operands: Array,
    replica_groups: Tensor | None = None,
    source_target_pairs: Tensor | None = None,
    results: list[Tensor],
    runtime: Runtime,
) -> list[Array]:
    """A process that is sent nothing gets zeros."""
    ids = replica_groups or source_target_pairs
    if not isinstance(ids, Tensor) or ids.value is None or any(ids.value):
        raise NoValues("among several processes")
    _expect_one_process(runtime)
    return [x if ids.value or replica_groups else np.zeros_like(x) for x in operands[: len(results)]]


def _expect_one_process(runtime: Runtime) -> None:
    attributes = plain_attributes(runtime.module.operation.attributes)
    if any(attributes.get(name, 1) != 1 for name in ("mhlo.num_partitions", "mhlo.num_replicas")):
        raise NoValues("among several processes")


@hlo_values("after_all create_token")
def token(*tokens: Array) -> Array:
    return boxed(None)


_NO_PROCESS = -1
"""It pads the groups that are smaller than others."""


def _ids(table: Tensor) -> tuple[int, ...]:
    return all_known(table.ints()) or ()


def _channel(op: ir.Operation, field: str) -> int:
    handle = op.attributes.get("channel_handle")
    return int(fields_of(handle, "channel_handle")[field]) if handle else 0


def _replica_groups(op: ir.Operation) -> None:
    groups = plain_value(op.attributes["replica_groups"])
    if not isinstance(groups, Tensor):
        return
    of_rank("", "replica_groups", groups, 2)
    may_pad = op.name == "stablehlo.all_reduce"
    ids = tuple(each for each in _ids(groups) if each != _NO_PROCESS or not may_pad)
    unique("", "replica_groups", ids)
    if op.name == "stablehlo.collective_broadcast":
        at_least("C2", "Each id in replica_groups", ids, 0)
    elif set(ids) != set(range(len(ids))):
        raise violation("", f"replica_groups must hold each id from 0 to {len(ids) - 1}")
    if "split_count" in op.attributes and 0 not in ranked(groups):
        same_size("C8", "split_count and the size of a group", _count(op, "split_count"), groups.dim(1))
    lacks_channel = _channel(op, "handle") <= 0 and op.name != "stablehlo.all_gather"
    if "use_global_device_ids" in op.attributes and (lacks_channel or 0 in ranked(groups)):
        raise violation("", "use_global_device_ids needs replica_groups, and a channel whose handle is positive")


def _count(op: ir.Operation, name: str) -> int:
    return int(plain_value(op.attributes[name]))


def _resized(attribute: str) -> Check:
    """The result's size on one axis is a multiple of the operand's, or a part of it. The groups say which."""

    def check_sizes(op: ir.Operation) -> None:
        axis = _count(op, attribute)
        for pair in zip(types_of(op.operands), types_of(op.results), strict=True):
            part, whole = (ranked(tensor_of(type)) for type in (pair if attribute == "all_gather_dim" else pair[::-1]))
            for dims in (part, whole):
                in_range("", attribute, (axis,), len(dims))
            same_dims(
                "", f"Apart from axis {axis}, an operand and its result", without(part, [axis]), without(whole, [axis])
            )
            at_least("", f"The size of axis {axis}", (part[axis],), 1)
            check("", divisible(whole[axis], part[axis]), "Size {} must be a multiple of {}", whole[axis], part[axis])

    return check_sizes


def _broadcast_element_types(op: ir.Operation) -> None:
    for operand, result in zip(op.operands, op.results, strict=False):
        if tensor_of(operand.type).dtype != tensor_of(result.type).dtype:
            raise violation("C3", "Each operand must have a result of its element type")


def _check_collective_permute(op: ir.Operation) -> None:
    pairs = plain_value(op.attributes["source_target_pairs"])
    if of_rank("C1", "source_target_pairs", pairs, 2)[1] != 2:
        raise violation("C1", "source_target_pairs must have two columns")
    unique("C2", "The sources", _ids(pairs)[::2])
    unique("C3", "The targets", _ids(pairs)[1::2])
    at_least("C4", "Each id in source_target_pairs", _ids(pairs), 0)


def _ends_with_token(op: ir.Operation) -> None:
    types = types_of(op.results)
    if types[-1:] != (TOKEN,) or TOKEN in types[:-1]:
        raise violation("", "The results must be tensors, and then one token")


def _infeed_layout(op: ir.Operation) -> None:
    if "layout" in op.attributes:
        layouts = plain_value(op.attributes["layout"])
        counted("", "layout", layouts, len(op.results) - 1)
        if not all(isinstance(layout, tuple) and all(isinstance(axis, int) for axis in layout) for layout in layouts):
            raise violation("", "layout must hold a list of axes for each tensor")


def _host_channel(host_type: int, name: str) -> Check:
    def check_type(op: ir.Operation) -> None:
        is_host = op.attributes.get("is_host_transfer") is ir.BoolAttr(True)
        if _channel(op, "type") != (host_type if is_host else 1):
            raise violation("C5", f"The channel's type must be {name if is_host else 'DEVICE_TO_DEVICE (1)'}")

    return check_type


def _reducer(op: ir.Operation) -> None:
    for operand in op.operands[: len(op.results)]:  # A further operand names the roots.
        expect_reducer("", op, 0, [operand])


verify("all_gather", _replica_groups, _resized("all_gather_dim"), shapes=None)
verify("all_reduce collective_reduce", _reducer, _replica_groups)
verify("all_to_all", _replica_groups)
verify("collective_broadcast", _replica_groups, _broadcast_element_types)
verify("collective_permute", _check_collective_permute)
verify("reduce_scatter", _reducer, _replica_groups, _resized("scatter_dimension"), shapes=None)
verify("infeed", _ends_with_token, _infeed_layout)
verify("recv", _ends_with_token, _host_channel(3, "HOST_TO_DEVICE (3)"))
verify("send", _host_channel(2, "DEVICE_TO_HOST (2)"))
verify("after_all create_token cross-replica-sum outfeed partition_id replica_id")
