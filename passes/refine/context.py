"""What all frames share: some of it for the whole analysis, the rest for one round."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from irtool import ir
from irtool.analysis import Analysis, Origin
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Callback
from irtool.shapes import Dim, Tensor
from irtool.shapes.magnitude import MAX_ITERATIONS, new_number
from irtool.structure.tasks import Task

from .derivation import Derivation
from .overlay import TypeOverlay
from .program import Program

AnyFrame = TypeVar("AnyFrame")


class Assignment(NamedTuple):
    """An assignment that the runtime does not check, with what was known there of its two operands."""

    op: ir.Operation
    variable: Tensor
    value: Tensor


class Premises:
    """What every round starts from."""

    def __init__(
        self, analysis: Analysis, program: Program, given: dict[ir.Value, Tensor], learns_from_uses: bool
    ) -> None:
        self.learns_from_uses = learns_from_uses
        self.analysis = analysis
        self.program = program
        self.given = given
        """The inputs. Their symbols last, so that what one round requires of them is understood in the next."""
        self.types = TypeOverlay()
        self.programs = dict.fromkeys(program.call_graph.functions, program)
        self.unreadable: dict[ir.Operation, str] = {}
        """The ops whose embedded module cannot be read, with the reason."""
        self.callbacks: dict[ir.Operation, tuple[ir.Operation, Callback]] = {}
        """The ops of embedded modules that call a function of the file's own."""
        self.given_unranked: dict[ir.Value, Tensor] = {}
        """What was given of each input whose rank was later learned from its uses."""
        self.reshaped: dict[ir.Value, Tensor] = {}
        """For a variable that an assignment can reshape, what it is known to hold."""
        self._iterations: dict[object, Dim] = {}

    def iteration_symbol(self, loop: object, carried: ir.Value) -> Dim:
        """How often a loop's body has run so far. Each loop keeps one symbol, so that callees see equal arguments."""
        if loop not in self._iterations:
            self._iterations[loop] = new_number(Origin(carried, None), MAX_ITERATIONS)
        return self._iterations[loop]


class Context(Generic[AnyFrame]):
    """One round. `visit` analyses any op, and gives a task if that takes other code to be analysed first."""

    def __init__(self, premises: Premises, visit: Callable[[AnyFrame, ir.Operation], Task[None] | None]) -> None:
        self.premises = premises
        self.visit = visit
        self.inferrer = premises.analysis.inferrer
        self.derivations: dict[tuple[object, ...], Derivation] = {}
        self.frames: dict[ir.Operation, dict[Tensors, AnyFrame]] = {}
        self.open_cycles: dict[ir.Operation, Callable[[ir.Operation, Tensors], Task[AnyFrame]]] = {}
        """For each recursive function that is being analysed, how to call it."""
        self.sources: dict[ir.Value, dict[ir.Value, None]] = {}
        self.failed: set[ir.Operation] = set()
        """Loops that contradict the types of their bodies' arguments, and the terminators of those bodies."""
        self.doubted: dict[ir.Value, str] = {}
        """Values whose declared shape a run may contradict, each with the warning that it deserves, or ""."""
        self.assignments: list[Assignment] = []
        self.needs_another_round = False

    def link(self, targets: Iterable[ir.Value], sources: Iterable[ir.Value]) -> None:
        """Note that control flow or a call brings each source to its target."""
        for target, source in zip(targets, sources, strict=False):
            self.sources.setdefault(target, {})[source] = None
