"""Islands that only hand on a control token."""

from irtool import ir
from irtool.rewrite.patterns import Folded, folder


@folder("tf_executor.island")
def empty_island(island: ir.Operation) -> Folded:
    is_idle = len(island.operands) == len(island.results) == 1 and island.body.first is island.body.last
    return island.operands[0] if is_idle else None
