"""Ops that TensorFlow's verifier refuses when a type that it checks is sharper than the operands' types account for.

That happens where more is known of a value at one use than its type may say, as for the argument of a shared callee.
"""

from collections.abc import Mapping

from irtool import ir
from irtool.opdefs.parts import accepted_shapes
from irtool.shapes import UNKNOWN, Shape, Tensor

Facts = Mapping[ir.Value, Tensor]
Shapes = list[Shape]

BROADCASTING_OPS = """
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan FloorDiv FloorMod Greater GreaterEqual Igamma
    IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NextAfter
    Polygamma Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta
"""


@accepted_shapes(BROADCASTING_OPS, "Equal NotEqual SelectV2")
def _broadcast(op: ir.Operation, shapes: Shapes, result: Shape, facts: Facts) -> Shapes:
    """An unranked operand is ignored, so a size of 1 in the others is taken for the result's."""
    if None not in shapes or not result:
        return shapes
    ranked = [shape for shape in shapes if shape]
    stretched = {
        axis
        for axis in range(-len(result), 0)
        if result[axis] not in (1, UNKNOWN) and all(len(shape) < -axis or shape[axis] == 1 for shape in ranked)
    }
    return [
        shape and tuple(UNKNOWN if axis in stretched else size for axis, size in enumerate(shape, -len(shape)))
        for shape in shapes
    ]


@accepted_shapes("Slice")
def _slice(op: ir.Operation, shapes: Shapes, result: Shape, facts: Facts) -> Shapes:
    """A size of -1 can give a static size only from a static one."""
    begin, size = (facts[operand].value or () for operand in op.operands[1:])
    if not result or not len(result) == len(begin) == len(size) == len(shapes[0] or result):
        return shapes
    known = shapes[0] or (UNKNOWN,) * len(result)
    needed = tuple(
        start + taken if given is UNKNOWN and asked == -1 and isinstance(start, int) else given
        for given, start, asked, taken in zip(known, begin, size, result, strict=True)
    )
    return shapes if needed == known else [needed, *shapes[1:]]


@accepted_shapes("FakeQuantWithMinMaxVarsPerChannel")
def _per_channel(op: ir.Operation, shapes: Shapes, result: Shape, facts: Facts) -> Shapes:
    """The limits must be as long as the last axis, and an unknown size equals only another."""
    depth = next((shape[-1] for shape in shapes if shape and shape[-1] is not UNKNOWN), UNKNOWN)
    return [(*shape[:-1], depth) if shape and shape[-1] is UNKNOWN else shape for shape in shapes]
