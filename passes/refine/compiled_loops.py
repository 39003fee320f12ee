"""XLA compiles a loop only if its body gives back the shapes that it was given, even if it never runs."""

from contextlib import suppress

from irtool import ir
from irtool.analysis import Requirement
from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Condition, Dim, Dims, Expr, ShapeError, equals
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol, of_atom

from .frame import Frame


def require_fixed_shapes(frame: Frame, loop: ir.Operation, entry: Tensors, state: Tensors, returned: Tensors) -> None:
    """`state` is what the body is given in any iteration, and `returned` what it then gives back."""
    on_entry = {
        size.atom: first
        for head, initial in zip(state, entry, strict=False)
        for size, first in zip(head.shape or (), initial.shape or (), strict=False)
        if isinstance(size, Expr) and isinstance(size.atom, Symbol)
    }
    for position, (initial, before, after) in enumerate(zip(entry, state, returned, strict=False)):
        fault = f"With jit_compile a loop must keep its shapes, but this one changes that of its value {position}"
        if initial.shape is not None and after.shape is not None and len(initial.shape) != len(after.shape):
            frame.report(loop, f"{fault}.")
        for growth in _growths(before.shape or (), after.shape or (), on_entry):
            claim = equals(growth, 0)
            # XLA pads a size that data decides, so that one may vary.
            is_of_inputs = all(map(frame.context.premises.analysis.names.input_of, symbols_in([growth])))
            if claim is False and is_of_inputs:
                frame.report(loop, f"{fault}.")
            elif isinstance(claim, Condition) and is_of_inputs:
                frame.require(Requirement(claim, loop, reason=fault))
            elif claim is not True:
                frame.data_decides = True


def _growths(before: Dims, after: Dims, on_entry: dict[Symbol, Dim]) -> list[Dim]:
    """By how much the first iteration changes each size."""
    with suppress(ShapeError):
        changes = [new - old for old, new in zip(before, after, strict=False)]
        return [substitute(change, lambda symbol: on_entry.get(symbol, of_atom(symbol))) for change in changes]
    return [UNKNOWN]
