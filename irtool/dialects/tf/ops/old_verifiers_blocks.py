"""The ops that move blocks of an image into its batch, and back."""

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute, constant_text
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import at_least, differ, expect_rank, integers, listed, rank, shape, shapes_agree, static

_CROPS = {1: ("height", "crop_top", "crop_bottom"), 2: ("width", "crop_left", "crop_right")}


@verifier("BatchToSpace")
@once_per_case
def _batch_to_space(op: ir.Operation) -> None:
    (input, crops), output, block = op.operands, op.results[0], attribute(op, "block_size")
    expect_rank(op, input, 4, f"requires input to be a 4D tensor, but got '{input.type}'")
    before = shape(input) or (None,) * 4
    if before[0] is not None and before[0] % block**2:
        wanted = "to be evenly divisible by (block_size * block_size)"
        found = f"but got input batch {before[0]} and block_size {block}"
        raise invalid(op, f"requires input batch (dimension 0) {wanted}, {found}")
    expect_rank(op, crops, 2, f"requires crops to be a 2D tensor, but got '{crops.type}'")
    expect(op, shapes_agree(shape(crops), (2, 2)), f"requires crops to be a tensor<2x2>, but got '{crops.type}'")
    cropped = integers(crops) or ()
    if min(cropped, default=0) < 0:
        raise invalid(op, f"requires all crop values to be nonnegative, but got {constant_text(crops)}")
    expect_rank(op, output, 4, f"requires output to be a 4D tensor, but got '{output.type}'")
    after = shape(output) or (None,) * 4
    if after[0] is not None and differ(after[0] * block**2, before[0]):
        wanted = "to be equal to input batch (dimension 0) / (block_size * block_size)"
        found = f"but got output batch {after[0]}, input batch {before[0]}, and block_size {block}"
        raise invalid(op, f"requires output batch (dimension 0) {wanted}, {found}")
    for axis in _CROPS:
        old, new = before[axis], after[axis]
        if old is not None and new is not None:
            _check_cropped_axis(op, axis, old, new, cropped[2 * axis - 2 : 2 * axis])
    if differ(before[3], after[3]):
        found = f"but got output depth {after[3]} and input depth {before[3]}"
        raise invalid(op, f"requires output depth (dimension 3) to be equal to input depth (dimension 3), {found}")


def _check_cropped_axis(op: ir.Operation, axis: int, old: int, new: int, crops: tuple[int, ...]) -> None:
    (name, front, back), block = _CROPS[axis], attribute(op, "block_size")
    ours, uncropped = f"output {name} (dimension {axis})", f"input {name} (dimension {axis}) * block_size"
    found = f"but got output {name} {new}, input {name} {old}"
    if len(crops) < 2 and new > old * block:
        raise invalid(op, f"requires {ours} to be less than or equal to {uncropped}, {found}, and block_size {block}")
    if len(crops) == 2 and new != old * block - sum(crops):
        found += f", {front} {crops[0]}, {back} {crops[1]}, and block_size {block}"
        raise invalid(op, f"requires {ours} to be equal to {uncropped} - {front} - {back}, {found}")


@verifier("BatchToSpaceND")
@once_per_case
def _batch_to_space_nd(op: ir.Operation) -> None:
    block, crops = static(shape(op.operands[1])), static(shape(op.operands[2]))
    if block and crops is not None:
        expect(op, crops == (block[0], 2), f"crops should have shape [{block[0]}, 2] instead of {listed(crops)}")


@verifier("SpaceToBatchND")
@once_per_case
def _space_to_batch_nd(op: ir.Operation) -> None:
    input, block, paddings = op.operands
    expect_rank(op, block, 1, f"requires rank of block_shape = 1; got {rank(block)}")
    expect_rank(op, paddings, 2, f"requires rank of paddings = 2; got {rank(paddings)}")
    length, pairs = static(shape(block)), static(shape(paddings))
    if pairs:
        expect(op, pairs[1] == 2, f"requires paddings.shape[1] to be 2; got {pairs[1]}")
        expect(op, not length or length[0] == pairs[0], "requires block_shape.shape[0] must equal paddings.shape[0]")
    if not (known := length or pairs):
        return
    expect_rank(op, input, at_least(1 + known[0]), "requires rank of input >= 1 + rank of block")
    extents, added = integers(block) or (), integers(paddings) or ()
    for axis, extent in enumerate(extents):
        expect(op, extent >= 1, f"requires all values of block_shape to be >= 1; failed for dimension {axis}")
    for position, amount in enumerate(added):
        expect(op, amount >= 0, f"requires all values of paddings to be >= 0; failed for dimension {position // 2}")
    sizes = static(shape(input)) or ()
    for axis, (size, extent, front, back) in enumerate(zip(sizes[1:], extents, added[::2], added[1::2], strict=False)):
        if (size + front + back) % extent:
            padded = "input_shape[i + 1] + paddings[i, 0] + paddings[i, 1]"
            raise invalid(op, f"requires block_shape[i] divides {padded}; failed for i={axis}")
