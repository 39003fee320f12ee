"""Reading a size, the rank or an element."""

from irtool import ir
from irtool.opdefs.common_rules import scalar
from irtool.opdefs.parts import rule, values
from irtool.rewrite import splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.values import Array, Form
from irtool.values.moving import size_along, sizes_in
from irtool.verifier.types import rank, shape

rule("tensor.dim tensor.extract tensor.rank")(scalar)
values("tensor.dim")(size_along)


@folder("tensor.dim")
def fold_dim(op: ir.Operation) -> Folded:
    sizes, axis = shape(op.operands[0]) or (), splat_of(op.operands[1])
    size = sizes[axis] if isinstance(axis, int) and 0 <= axis < len(sizes) else None
    return None if size is None else ir.IntegerAttr(size, ir.INDEX)


@values("tensor.rank")
def rank_values(x: Array, *, xp: Form) -> Array:
    return xp.constant([len(sizes_in(x))], (), "index")


@folder("tensor.rank")
def fold_rank(op: ir.Operation) -> Folded:
    count = rank(op.operands[0])
    return None if count is None else ir.IntegerAttr(count, ir.INDEX)


@values("tensor.extract")
def extract(x: Array, *indices: Array, xp: Form) -> Array:
    return xp.gather(x, indices) if indices else x
