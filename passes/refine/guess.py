"""The state at the head of a loop, in any of its forms: a guess that is widened until an iteration bears it out."""

from collections.abc import Callable

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Dim, Expr, Shape, Tensor
from irtool.shapes.lattice import Agreement, forget_newer, join
from irtool.shapes.polynomial import next_serial

from .paths import Path, sizes_in

# A change can travel through a loop's state one value in each pass, which would take time quadratic in its width.
# So all sizes are given up after this many passes, and all ranks after twice as many.
MAX_PASSES = 20


class Guess:
    """One guess serves a loop and all those inside it. With passes of their own, nested loops take exponential time."""

    def __init__(self) -> None:
        self.passes = 1
        self.holds = True
        """False once this pass has refuted it. No run need have the facts that follow."""
        self.steps: dict[ir.Value, dict[Path, Dim]] = {}
        """What each size of the state changes by in one iteration. It is unknown once that has been refuted."""
        self._serial = next_serial()
        self._heads: dict[ir.Value, Tensor] = {}
        self._proposals: dict[ir.Value, tuple[int, Tensor]] = {}

    def heads(
        self, carried: list[ir.Value], entry: Tensors, is_passed_on: Callable[[ir.Value], bool] | None = None
    ) -> Tensors:
        """The `entry` state, without whatever has been seen to vary. A value that `is_passed_on` never does."""
        for value, fact in zip(carried, entry, strict=True) if self.passes > MAX_PASSES else ():
            if not (is_passed_on and is_passed_on(value)):
                blank = outline(fact) if self.passes <= 2 * MAX_PASSES else Tensor(None, fact.dtype)
                self._heads[value] = self._head(value, blank)
                self.steps[value] = dict.fromkeys([path for path, _ in sizes_in(fact)], UNKNOWN)
        return tuple([self._head(value, fact) for value, fact in zip(carried, entry, strict=True)])

    def _head(self, value: ir.Value, entry: Tensor) -> Tensor:
        earlier = self._heads.get(value)
        return entry if earlier is None else join(entry, earlier, lambda _, kept: kept is not UNKNOWN)

    def admits(self, value: ir.Value, head: Tensor, returned: Tensor, agree: Agreement) -> bool:
        """Whether `head` holds of what an iteration gives back. If it does not, a later pass will assume less."""
        widened = join(head, returned, agree)
        self._proposals.pop(value, None)
        if widened != head:
            self._proposals[value] = self._loss(head, returned), widened
        return widened == head

    def _loss(self, head: Tensor, returned: Tensor) -> int:
        """2 if an iteration gave no rank, 1 if it may have given a size for want of a better, and else 0."""
        before, after = _shapes_in(head), _shapes_in(returned)
        if after.count(None) > before.count(None):
            return 2
        sizes = [size for shape in after if shape not in before for size in shape or ()]
        return any(size is UNKNOWN or (isinstance(size, Expr) and size.newest.serial > self._serial) for size in sizes)

    def start_next_pass(self) -> None:
        """Only the mildest losses are accepted: values before sizes, and sizes before ranks.

        An early pass can know less than the last, as when it reads a list that is still empty. So the graver losses
        may not recur.
        """
        mildest = min([loss for loss, _ in self._proposals.values()], default=0)
        for value, (loss, widened) in self._proposals.items():
            if loss == mildest or self.passes >= MAX_PASSES:
                self._heads[value] = self._head(value, widened)
        self._proposals = {}
        self.passes += 1
        self.holds = True


def outline(fact: Tensor) -> Tensor:
    """Its rank and its subtypes, and no more."""
    shape = fact.shape and (UNKNOWN,) * len(fact.shape)
    return forget_newer(Tensor(shape, fact.dtype, None, fact.handle and fact.handle._replace(kind="", slots=())), -1)


def _shapes_in(fact: Tensor) -> list[Shape]:
    """Its own, and those of what it holds."""
    parts = [fact]
    for part in parts:
        if part.handle:
            parts += [inner for inner in (*part.handle.subtypes, *part.handle.slots) if inner]
    return [part.shape for part in parts]
