"""`-tf-drop-while-shape-invariant`."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.interfaces import Loop
from irtool.structure.queries import interface_of

_MARK = "shape_invariant"


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> bool:
    """Drop `shape_invariant` from loops, so that inference may give their state the shapes that enter them."""
    loops = [
        op for each in functions for op in each.walk() if _MARK in op.attributes and isinstance(interface_of(op), Loop)
    ]
    for loop in loops:
        loop.set_attribute(_MARK, None)
    return bool(loops)
