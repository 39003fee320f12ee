"""One function, analysed for one set of arguments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import is_ref, tensor_of
from irtool.opdefs.inferrer import Rule, Tensors
from irtool.shapes import UNKNOWN, Dim, ShapeError, Tensor, format_shape
from irtool.shapes.dims import collecting_equalities
from irtool.shapes.equalities import Equalities, Equality
from irtool.shapes.lattice import compatible, meet
from irtool.shapes.polynomial import new_symbol, next_serial

if TYPE_CHECKING:
    from .solver import Solver


class Runs(IntEnum):
    """Whether code runs when its function does. It decides what a contradiction there is: error, warning or nothing."""

    ALWAYS = 0
    MAYBE = 1
    NEVER = 2


Mark = tuple[int, int]


class Origin(NamedTuple):
    """Where a symbol stands for the first time."""

    value: ir.Value
    axis: int


class Finding(NamedTuple):
    """A contradiction. One that a rule raised comes with what is needed to give its context."""

    op: ir.Operation
    runs: Runs
    message: str
    case: tuple[Rule, Node] | None = None


class Outcome(NamedTuple):
    """What a region or a function gives back. It `diverges` while it waits on a recursive call's first result."""

    results: Tensors
    equalities: Sequence[Equality] = ()
    diverges: bool = False


class Facts(dict[ir.Value, Tensor]):
    def __missing__(self, value: ir.Value) -> Tensor:
        return tensor_of(value.type)


def declared(values: Iterable[ir.Value]) -> Tensors:
    return tuple([tensor_of(value.type) for value in values])


def with_symbols(fact: Tensor, value: ir.Value) -> Tensor:
    """`fact` with a new symbol for each unknown size. A ref variable gets none: its sizes may change between reads."""
    if not fact.shape or UNKNOWN not in fact.shape or is_ref(value.type):
        return fact
    sizes: list[Dim] = [
        new_symbol(origin=Origin(value, axis)) if size is UNKNOWN else size for axis, size in enumerate(fact.shape)
    ]
    return fact._replace(shape=tuple(sizes))


def meet_declared(fact: Tensor, type: ir.Type) -> Tensor:
    stated = tensor_of(type)
    try:
        return meet(fact, stated)
    except ShapeError:
        raise ShapeError(contradiction(fact, stated)) from None


def contradiction(fact: Tensor, stated: Tensor) -> str:
    if compatible(fact.shape, stated.shape) and fact.subtypes and stated.subtypes:
        fact, stated = fact.subtypes[0], stated.subtypes[0]
    return f"Shape {format_shape(fact.shape)} contradicts the declared shape {format_shape(stated.shape)}"


class Frame:
    def __init__(self, solver: Solver, function: ir.Operation) -> None:
        self.solver = solver
        self.function = function
        self.serial = next_serial()
        self.facts = Facts()
        self.equalities = Equalities()
        self.outcome = Outcome(())
        self.arguments: Tensors = ()
        """The arguments, with what the body has shown about them."""
        self.findings: dict[tuple[ir.Operation, Runs], Finding] = {}
        self.callees: dict[tuple[ir.Operation, ir.Operation, int], Frame] = {}
        """The frame that each call ends up with; those from a loop's earlier trips are only in `reached`."""
        self.reached: dict[tuple[Frame, Runs], ir.Operation] = {}
        self.loop_heads: dict[ir.Value, Tensor] = {}
        self.late_ranks: list[ir.Value] = []
        """The values that got their rank from a use, until they are settled."""
        # The state of the walk.
        self.runs = Runs.ALWAYS
        self.may_learn = True
        self.diverges = False
        self.is_in_loop = False
        self.unsettled_since: Mark | None = None

    def read(self, values: Iterable[ir.Value]) -> Tensors:
        facts = map(self.facts.__getitem__, values)
        return tuple(map(self.equalities.resolve, facts) if self.equalities.learned else facts)

    def define(self, op: ir.Operation, values: Iterable[ir.Value], facts: Iterable[Tensor]) -> None:
        """Record what `op` gives these values, together with what their types say."""
        for value, fact in zip(values, facts, strict=False):
            self.facts[value] = with_symbols(self.checked(op, fact, value.type, learn=value.owner is op), value)

    def checked(self, op: ir.Operation, fact: Tensor, type: ir.Type, learn: bool = False) -> Tensor:
        """`fact` met with a declared type. A conflict is reported at `op`, and the type stands."""
        if fact.handle is None and tensor_of(type) == (None, fact.dtype, None, None):
            return fact
        try:
            with collecting_equalities() as equalities:
                met = meet_declared(fact, type)
        except ShapeError as error:
            self.report(op, f"{error} in '{op.name}'.")
            return tensor_of(type)
        if learn and equalities:
            self.learn(op, equalities)
        return met

    def is_certain(self, op: ir.Operation) -> bool:
        """Whether the code around `op` can only finish if `op` does, so that what it requires is a fact there."""
        return self.may_learn and op in self.solver.liveness.needed

    def learn(self, op: ir.Operation, equalities: Sequence[Equality]) -> None:
        if self.is_certain(op):
            try:
                self.equalities.learn(equalities)
            except ShapeError as error:
                self.report(op, f"{error} in '{op.name}'.")

    def report(
        self, op: ir.Operation, message: str, case: tuple[Rule, Node] | None = None, runs: Runs = Runs.ALWAYS
    ) -> None:
        runs = max(runs, self.runs)
        self.findings.setdefault((op, runs), Finding(op, runs, message, case))

    def mark(self) -> Mark:
        """Take one before going on from a loop whose state may yet widen: no run need have the facts that follow."""
        return len(self.findings), len(self.reached)

    def retract(self, mark: Mark) -> None:
        """Forget the contradictions met since `mark`, in callees too."""
        while len(self.findings) > mark[0]:
            self.findings.popitem()
        while len(self.reached) > mark[1]:
            self.reached.popitem()
