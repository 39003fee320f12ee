"""Making a jump, for the passes that create blocks."""

from collections.abc import Sequence

from irtool import ir
from irtool.rewrite import Builder


def make_jump(builder: Builder, target: ir.Block, values: Sequence[ir.Value]) -> ir.Operation:
    return builder.create("cf.br", values, types=[], successors=[target])
