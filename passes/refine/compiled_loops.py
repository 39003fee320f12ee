"""XLA compiles a loop only if its body gives back the shapes that it was given, even if it never runs."""

from irtool import ir
from irtool.analysis import Requirement
from irtool.analysis.names import symbols_in
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Dim, Expr, ShapeError, Unknown, equals
from irtool.shapes.dims import substitute
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.shapes.spelling import spell

from .frame import Frame

_RULE = "With jit_compile a loop must keep its shapes"


def require_fixed_shapes(frame: Frame, loop: ir.Operation, entry: Tensors, state: Tensors, returned: Tensors) -> None:
    """`state` is what the body is given in any iteration, and `returned` what it then gives back."""
    on_entry = {
        size.atom: first
        for head, initial in zip(state, entry, strict=False)
        for size, first in zip(head.shape or (), initial.shape or (), strict=False)
        if isinstance(size, Expr) and isinstance(size.atom, Symbol)
    }
    for position, (initial, given, back) in enumerate(zip(entry, state, returned, strict=False)):
        if initial.shape is not None and back.shape is not None and initial.rank != back.rank:
            frame.report(loop, f"{_RULE}, but result #{position} goes from rank {initial.rank} to {back.rank}.")
        sizes = zip(initial.shape or (), given.shape or (), back.shape or (), strict=False)
        for axis, (first, before, after) in enumerate(sizes):
            try:
                growth = substitute(after - before, lambda symbol: on_entry.get(symbol, of_atom(symbol)))
            except ShapeError:
                growth = UNKNOWN
            if growth != 0:
                _require_no_growth(frame, loop, f"size {axis} of result #{position}", first, growth)


def _require_no_growth(frame: Frame, loop: ir.Operation, subject: str, size: Dim, growth: Dim) -> None:
    names, grown = frame.premises.analysis.names, size + growth
    # XLA pads a size that data or the loop's counter decides, so such a one may vary.
    is_of_inputs = all(map(names.input_of, symbols_in([growth])))
    if isinstance(size, Unknown) or isinstance(grown, Unknown) or not is_of_inputs:
        frame.ledger.undecided.add(loop)
    elif (claim := equals(grown, size)) is not True and claim is not None:
        fault = f"{_RULE}, but {subject} goes from {spell(size, names)} to {spell(grown, names)}"
        if claim is False:
            frame.report(loop, f"{fault}.")
        else:
            frame.require(Requirement(claim, loop, reason=fault))
