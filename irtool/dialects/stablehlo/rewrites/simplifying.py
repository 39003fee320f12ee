"""Removing the ops that do nothing, and merging chains of those that only move elements."""

from math import prod

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.ops.slicing import moved_inside
from irtool.dialects.stablehlo.rewrites.matching import (
    attribute,
    hlo_pattern,
    is_static,
    made_by,
    replacement,
    sizes_of,
)
from irtool.rewrite import Rewriter, splat_of
from irtool.values.quantized_types import quantized


@hlo_pattern("case if")
def take_decided_branch(op: ir.Operation, rewriter: Rewriter) -> list[ir.Value] | None:
    selector = splat_of(op.operands[0])
    if not isinstance(selector, int):
        return None
    index = 1 - selector if op.name == "stablehlo.if" else selector if 0 <= selector < len(op.regions) else -1
    return rewriter.inline(op.regions[index].blocks[0], op)


@hlo_pattern("while")
def skip_loop(op: ir.Operation, rewriter: Rewriter) -> list[ir.Value] | None:
    """A loop whose condition is false from the start gives its operands."""
    verdict = op.body.last
    is_skipped = (
        verdict and splat_of(verdict.operands[0]) == 0 and all(map(rewriter.purities.is_removable, [*op.body][:-1]))
    )
    return [*op.operands] if is_skipped else None


@hlo_pattern("convert")
def idle_cast(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    return op.operands[0] if op.operands[0].type is op.results[0].type else None


@hlo_pattern("broadcast broadcast_in_dim concatenate pad reshape slice transpose")
def idle_move(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    """With the shape kept, only an order of axes or a pad that shifts can still move an element."""
    axes = attribute(op, "permutation") or attribute(op, "broadcast_dimensions", ())
    shifts = attribute(op, "edge_padding_low", ()) + attribute(op, "interior_padding", ())
    is_kept = is_static(op.results[0]) and op.operands[0].type is op.results[0].type
    return op.operands[0] if is_kept and [*axes] == sorted(axes) and not any(shifts) else None


@hlo_pattern("select")
def decided_select(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    verdict = splat_of(op.operands[0])
    chosen = op.operands[1 if verdict else 2]
    return chosen if verdict is not None and chosen.type is op.results[0].type else None


@hlo_pattern("get_tuple_element")
def member_of_tuple(op: ir.Operation, rewriter: Rewriter) -> ir.Value | None:
    whole = made_by(op.operands[0], "tuple")
    member = whole and whole.operands[attribute(op, "index")]
    return member if member and member.type is op.results[0].type else None


@hlo_pattern("custom_call")
def idle_call(op: ir.Operation, rewriter: Rewriter) -> list[ir.Value | None] | None:
    if attribute(op, "call_target_name") == "stablehlo.shape_refinement_operand_wrapper" and op.operands:
        return [op.operands[0]]
    is_dead = op.results and not attribute(op, "has_side_effect") and not any(result.users for result in op.results)
    return [None] * len(op.results) if is_dead else None


@hlo_pattern("dynamic_slice")
def slice_at_constant(op: ir.Operation, rewriter: Rewriter) -> ir.Operation | None:
    operand, *indices = op.operands
    asked = [start for index in indices if isinstance(start := splat_of(index), int)]
    if len(asked) < len(indices) or not is_static(operand):
        return None
    runs = moved_inside(asked, attribute(op, "slice_sizes"), sizes_of(operand))
    starts, limits = [run.start for run in runs], [run.stop for run in runs]
    return replacement(
        op, rewriter, "slice", [operand], start_indices=starts, limit_indices=limits, strides=[1] * len(runs)
    )


def _is_plain_move(op: ir.Operation) -> bool:
    """The axis of a quantized type limits how its elements may move, and a sharding says where they are."""
    is_annotated = any("." in name for name in op.attributes)
    return is_static(*op.operands, *op.results) and not quantized(dtype(op.results[0])) and not is_annotated


def _placement(op: ir.Operation) -> dict[int, int] | None:
    """For each axis of the operand that is not of size 1, the axis of the result that it becomes."""
    before, after = sizes_of(op.operands[0]), sizes_of(op.results[0])
    wide = [axis for axis, size in enumerate(before) if size != 1]
    if op.name == "stablehlo.reshape":
        targets = [axis for axis, size in enumerate(after) if size != 1]
        is_regrouped = [before[axis] for axis in wide] != [after[axis] for axis in targets]
        return None if is_regrouped else dict(zip(wide, targets, strict=True))
    if op.name == "stablehlo.transpose":
        return {axis: attribute(op, "permutation").index(axis) for axis in wide}
    return {axis: attribute(op, "broadcast_dimensions")[axis] for axis in wide}


def _is_reshape(op: ir.Operation) -> bool:
    """Whether it keeps the elements and their order."""
    targets = [*(_placement(op) or {}).values()]
    return targets == sorted(targets) and prod(sizes_of(op.operands[0])) == prod(sizes_of(op.results[0]))


@hlo_pattern("broadcast_in_dim reshape transpose")
def merge_moves(op: ir.Operation, rewriter: Rewriter) -> ir.Operation | None:
    first = made_by(op.operands[0], "broadcast_in_dim reshape transpose")
    if first is None or not _is_plain_move(first) or not _is_plain_move(op):
        return None
    source = first.operands[0]
    if _is_reshape(first) and _is_reshape(op):
        return replacement(op, rewriter, "reshape", [source])
    inner, outer = _placement(first), _placement(op)
    before, after = sizes_of(source), sizes_of(op.results[0])
    if inner is None or outer is None or len(before) > len(after):
        return None
    placed = {axis: outer[middle] for axis, middle in inner.items()}
    spare = sorted(
        [axis for axis in range(len(after)) if axis not in placed.values()], key=lambda axis: after[axis] != 1
    )
    unplaced = [axis for axis in range(len(before)) if axis not in placed]
    placed |= zip(unplaced, sorted(spare[: len(unplaced)]), strict=True)
    axes = [placed[axis] for axis in range(len(before))]
    if sorted(before) == sorted(after):
        return replacement(op, rewriter, "transpose", [source], permutation=[*map(axes.index, range(len(axes)))])
    if axes != sorted(axes):  # Not every compiler takes a broadcast that also transposes.
        return None
    return replacement(op, rewriter, "broadcast_in_dim", [source], broadcast_dimensions=axes)


AFTER_REFINEMENT = (take_decided_branch, skip_loop, idle_cast, idle_call)
PATTERNS = (*AFTER_REFINEMENT, idle_move, decided_select, member_of_tuple, slice_at_constant, merge_moves)
