"""One function while it is analysed for one call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Finding, Invocation, Requirement, Runs
from irtool.analysis.names import symbols_in
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Rule, Tensors
from irtool.shapes import Condition, Dim, Enforcer, Expr, Requirements, ShapeError, Tensor, equals
from irtool.shapes.polynomial import Symbol
from irtool.shapes.requirements import Equality

from .context import Context, Demands
from .declared import filled_from, meet_declared, with_symbols
from .guess import Guess
from .ledger import Ledger
from .worklist import OpWorklist


class Summary(NamedTuple):
    """What a region or a function gives back. It `diverges` while it waits on a recursive call's first result."""

    results: Tensors
    equalities: Sequence[Equality] = ()
    diverges: bool = False


class Frame(Invocation):
    def __init__(self, context: Context[Frame], function: ir.Operation, demands: Demands, is_root: bool) -> None:
        super().__init__(function)
        self.context = context
        self.premises = context.premises
        self.program = context.premises.programs[function]
        self.demands = demands
        self.is_root = is_root
        self.runners = self.program.runners.get(function, Enforcer.CPU_KERNEL)
        self.derivations = context.derivations(self.runners)
        # What has been found, besides the facts.
        self.summary = Summary(())
        self.arguments: Tensors = ()
        """The arguments, with what the body has shown about them."""
        self.assigned: dict[ir.Operation, Tensor] = {}
        """What each assignment that the runtime does not check puts in its variable, if that may be another shape."""
        self.loop_results: dict[ir.Value, tuple[Tensor, Tensor]] = {}
        """What each started as, and what its loop alone proves of it."""
        # Of the code around the op that is being visited.
        self.ledger = Ledger()
        self.findings = self.ledger.findings
        self.worklist: OpWorklist | None = None
        """None behind a jump or TF1 control flow. An op there need not run when its neighbours do."""
        self.guess: Guess | None = None
        self.diverges = False
        self.revisits: dict[ir.Operation, int] = {}

    @contextmanager
    def apart(self) -> Iterator[Ledger]:
        """What is recorded within goes to a ledger of its own."""
        outer, self.ledger = self.ledger, Ledger()
        yield self.ledger
        self.ledger = outer

    def read(self, values: Iterable[ir.Value]) -> Tensors:
        facts, equalities = self.facts, self.equalities
        if equalities.learned:
            return tuple([equalities.resolve(facts[value]) for value in values])
        return tuple([facts[value] for value in values])

    def operands(self, op: ir.Operation) -> Tensors:
        """The operands of the current op, each handle with what has been assigned through it. It subscribes to them."""
        facts = self.read(op.operands)
        if self.worklist:
            self.worklist.subscribe(facts)
        variables = self.program.variables
        return variables.with_assignments(op, facts, self.watch) if op in variables.writes else facts

    def watch(self, values: list[ir.Value]) -> Tensors:
        """Read further values for the current op, which subscribes to them."""
        facts = self.read(values)
        if self.worklist:
            self.worklist.watch(values, facts)
        return facts

    def set(self, value: ir.Value, fact: Tensor) -> None:
        """On a later visit, sizes that are still unknown keep their symbols, and a change wakes the readers."""
        worklist = self.worklist
        if worklist and worklist.is_revisit:
            old = self.equalities.resolve(self.facts[value])
            fact = filled_from(self.equalities.resolve(fact), old)
            if fact != old:
                worklist.wake_readers(value)
        self.facts[value] = with_symbols(fact, value)

    def define(self, op: ir.Operation, values: Iterable[ir.Value], facts: Iterable[Tensor]) -> None:
        """Record what `op` gives these values, together with what their types say."""
        for value, fact in zip(values, facts, strict=False):
            self.set(value, self.checked(op, fact, value, learn=value.owner is op))

    def checked(self, op: ir.Operation, fact: Tensor, value: ir.Value, learn: bool = False) -> Tensor:
        """`fact` met with the type of `value`. A conflict is reported at `op`, and the type stands."""
        type = self.premises.type_of(value)
        stated = tensor_of(type)
        if fact.handle is None and stated.shape is None and stated.handle is None and stated.dtype == fact.dtype:
            return fact
        required = Requirements()
        try:
            with required:
                met = meet_declared(fact, type)
        except ShapeError as error:
            self.report(op, f"{error} in '{op.name}'.")
            return stated
        if learn:
            self.assume(op, required)
        return met

    def is_needed(self, op: ir.Operation) -> bool:
        return self.program.liveness.is_needed(op, self.demands.needed)

    def is_certain(self, op: ir.Operation) -> bool:
        """Whether the code around `op` can only finish if `op` does, so that what it requires is a fact there."""
        may_learn = self.worklist is not None and self.premises.learns_from_uses
        return may_learn and self.program.liveness.is_needed(op, self.demands.certain)

    @property
    def is_speculating(self) -> bool:
        """Whether the facts follow from a guess about a loop that has been refuted. Nothing is recorded then."""
        return self.guess is not None and not self.guess.holds

    def assume(self, op: ir.Operation, stated: Requirements) -> None:
        """Take in all that a rule has stated."""
        if stated.data_decides:
            self.ledger.undecided.add(op)
        for condition, reason in stated.reasons.items():
            self.require(Requirement(condition, op, reason=reason))
        self.learn(op, stated.equalities)
        for condition in stated.conditions:
            self.require(Requirement(condition, op))
        for claim in stated.for_nonempty_result:
            self.require(Requirement(claim, op, for_nonempty_result=True))

    def learn(self, op: ir.Operation, equalities: Iterable[Equality]) -> None:
        for left, right in equalities:
            a, b = self.equalities.resolve_dim(left), self.equalities.resolve_dim(right)
            if a == b:
                continue
            claim = equals(a, b)
            if claim is False:
                self._report_unequal(op, a, b)
                return
            if claim is None or self._is_free(a) or self._is_free(b):
                self.ledger.undecided.add(self.function)  # Not `op`, since its next visit may find the two equal.
            elif isinstance(claim, Condition):
                self.require(Requirement(claim, op))
            if self.worklist and self.is_certain(op):
                known = len(self.equalities.learned)
                try:
                    self.equalities.learn([(a, b)])
                except ShapeError:
                    self._report_unequal(op, a, b)
                    return
                if len(self.equalities.learned) == known:  # It could not be solved for a symbol, as yet.
                    self.worklist.mark_open()

    def _is_free(self, size: Dim) -> bool:
        """Whether it is a size that data decides, and so says nothing of the inputs by being equal to another."""
        symbol = size.atom if isinstance(size, Expr) else None
        return isinstance(symbol, Symbol) and self.premises.analysis.names.input_of(symbol) is None

    def _report_unequal(self, op: ir.Operation, a: Dim, b: Dim) -> None:
        for symbol in symbols_in((a, b)):
            self.premises.analysis.names(symbol)
        try:
            self.equalities.learn([(a, b)])  # It fails again, now with names for the message.
        except ShapeError as error:
            self.report(op, f"{error} in '{op.name}'.")

    def require(self, requirement: Requirement) -> None:
        """Record what an op of this function needs, or one that its op `requirement.site` leads to."""
        if not self.is_speculating:
            is_needed = self.is_needed(requirement.site or requirement.op)
            self.ledger.record(requirement if is_needed else requirement._replace(is_sure=False))

    def report(self, op: ir.Operation, message: str, case: tuple[Rule, Node] | None = None) -> None:
        """No run gets past `op`. In a branch on sizes, that rules those sizes out."""
        if not self.is_speculating:
            self.ledger.note(Finding(op, Runs.ALWAYS, message, case))
            self.require(Requirement(False, op))

    def note_contradiction(self, op: ir.Operation, message: str, is_sure: bool) -> None:
        """A finding that rules no sizes out by itself. Unless it `is_sure`, a run may get past it."""
        if not self.is_speculating:
            self.ledger.note(Finding(op, Runs.ALWAYS if is_sure else Runs.MAYBE, message))
