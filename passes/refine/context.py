"""What all frames share."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from irtool import ir
from irtool.analysis import Analysis, Origin
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Callback
from irtool.shapes import Dim, Enforcer, Tensor
from irtool.shapes.magnitude import MAX_ITERATIONS, new_number
from irtool.structure.tasks import Task

from .derivation_cache import DerivationCache
from .liveness import Demand
from .program import Program

AnyFrame = TypeVar("AnyFrame")


class Demands(NamedTuple):
    """What is needed of a function when all results of the entry function are fetched, and whichever of them are.

    They differ only where any node can be fetched alone. Ops that are `needed` can give errors, and only those that
    are `certain` make facts of their requirements.
    """

    needed: Demand
    certain: Demand


Call = tuple[Tensors, Demands]
"""All that tells one analysis of a function from another."""


class Premises:
    """What is fixed before the module is solved."""

    def __init__(
        self, analysis: Analysis, program: Program, given: dict[ir.Value, Tensor], learns_from_uses: bool
    ) -> None:
        self.learns_from_uses = learns_from_uses
        self.analysis = analysis
        self.program = program
        self.given = given
        """The inputs, as the file and the user give them."""
        self.types: dict[ir.Value, ir.Type] = {}
        """What stands in for a declared type, such as what is left of one that is doubted."""
        self.reshaped: dict[ir.Value, Tensor] = {}
        """For a variable that an assignment can reshape, what it is known to hold."""
        self.programs = dict.fromkeys(program.call_graph.functions, program)
        """It grows as embedded modules are opened, and so do the next two."""
        self.unreadable: dict[ir.Operation, str] = {}
        """The ops whose embedded module cannot be read, with the reason."""
        self.callbacks: dict[ir.Operation, tuple[ir.Operation, Callback]] = {}
        """The ops of embedded modules that call a function of the file's own."""

    def type_of(self, value: ir.Value) -> ir.Type:
        """Its declared type, as far as that is believed."""
        return self.types.get(value, value.type) if self.types else value.type

    def declared(self, values: Iterable[ir.Value]) -> Tensors:
        return tuple([tensor_of(self.type_of(value)) for value in values])


class Context(Generic[AnyFrame]):
    """One solution of the module. `visit` analyses any op, and gives a task if other code must be analysed first."""

    def __init__(self, premises: Premises, visit: Callable[[AnyFrame, ir.Operation], Task[None] | None]) -> None:
        self.premises = premises
        self.visit = visit
        self.inputs = dict(premises.given)
        """Each input with the symbols that requirements speak of, and with any rank that its uses require."""
        self.frames: dict[ir.Operation, dict[Call, AnyFrame]] = {}
        self.open_cycles: dict[ir.Operation, Callable[[ir.Operation, Call], Task[AnyFrame]]] = {}
        """For each recursive function that is being analysed, how to call it."""
        self.sources: dict[ir.Value, dict[ir.Value, None]] = {}
        self.failed: set[ir.Operation] = set()
        """Loops that contradict the types of their bodies' arguments, and the terminators of those bodies."""
        self.contradicted: dict[ir.Value, str] = {}
        """Values whose declared shape a run may contradict, each with the warning that it deserves."""
        self._caches: dict[Enforcer, DerivationCache] = {}
        self._iterations: dict[ir.Value, Dim] = {}

    def derivations(self, runners: Enforcer) -> DerivationCache:
        if runners not in self._caches:
            self._caches[runners] = DerivationCache(self.premises.analysis, runners)
        return self._caches[runners]

    def iteration_symbol(self, carried: ir.Value) -> Dim:
        """How often a loop's body has run so far. Each loop keeps one symbol, so that callees see equal arguments."""
        if carried not in self._iterations:
            self._iterations[carried] = new_number(Origin(carried, None), MAX_ITERATIONS)
        return self._iterations[carried]

    def link(self, targets: Iterable[ir.Value], sources: Iterable[ir.Value]) -> None:
        """Note that control flow or a call brings each source to its target."""
        for target, source in zip(targets, sources, strict=False):
            self.sources.setdefault(target, {})[source] = None

    def release(self) -> None:
        """Frames point back here, so all this would wait for the garbage collector."""
        self.frames.clear()
        self._caches.clear()
