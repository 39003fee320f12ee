"""One function while it is analysed for one set of arguments."""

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
from irtool.shapes import (
    Claim,
    Condition,
    Dim,
    Enforcer,
    Expr,
    Requirements,
    ShapeError,
    Tensor,
    all_of,
    equals,
    implies,
)
from irtool.shapes.polynomial import Symbol
from irtool.shapes.requirements import Equality

from .context import Context
from .declared import meet_declared, with_symbols
from .derivation import Derivation, derive
from .variables import as_read_by

Path = tuple[object, ...]
"""Where one size stands in a tensor: in its shape, among its elements, or in what it holds."""


class Summary(NamedTuple):
    """What a region or a function gives back. It `diverges` while it waits on a recursive call's first result."""

    results: Tensors
    equalities: Sequence[Equality] = ()
    diverges: bool = False


class Checkpoint(NamedTuple):
    """How much a frame had recorded at some point."""

    findings: int
    reached: int
    requirements: int


class Frame(Invocation):
    def __init__(self, context: Context[Frame], function: ir.Operation, *, is_root: bool = False) -> None:
        super().__init__(function)
        self.context = context
        self.program = context.premises.programs[function]
        self.runners = self.program.runners.get(function, Enforcer.CPU_KERNEL)
        self.is_root = is_root
        self.summary = Summary(())
        self.arguments: Tensors = ()
        """The arguments, with what the body has shown about them."""
        self.reached: dict[tuple[Frame, Runs], ir.Operation] = {}
        """Every frame that an op led to. `callees` lacks those of a loop's earlier passes."""
        self.requirements: dict[tuple[object, ...], Requirement] = {}
        self.data_decides = False
        self.improved: list[ir.Value] = []
        """The values of which more is known than when they were defined, until their users have been looked at."""
        # What loops have shown.
        self.loop_heads: dict[ir.Value, Tensor] = {}
        self.loop_steps: dict[ir.Value, dict[Path, Dim]] = {}
        """What each size of a loop's state changes by in one iteration. It is unknown once a guess has failed."""
        self.is_in_loop = False
        self.has_routes = False
        """Whether jumps or TF1 control flow have been met, so that an op need not run just when its neighbours do."""
        self.guessing_since: Checkpoint | None = None
        """Set once the walk goes on from a loop whose state may yet widen: no run need have the facts that follow."""
        # The scope of the op that is being visited.
        self.runs = Runs.ALWAYS
        self.guard: Claim = True
        """The condition on sizes under which this code runs, or None where data decides."""
        self.may_learn = True
        self.diverges = False

    @contextmanager
    def scope(self, runs: Runs = Runs.ALWAYS, guard: Claim = True) -> Iterator[None]:
        """Code that `runs` when the code around it does, under `guard`. The scope around it comes back afterwards."""
        outer = self.runs, self.guard, self.may_learn
        self.runs, self.guard = max(self.runs, runs), all_of(self.guard, guard)
        yield
        self.runs, self.guard, self.may_learn = outer

    def read(self, values: Iterable[ir.Value]) -> Tensors:
        facts = map(self.facts.__getitem__, values)
        return tuple(map(self.equalities.resolve, facts) if self.equalities.learned else facts)

    def operands(self, op: ir.Operation) -> Tensors:
        """The operands of `op`, each handle with what has been assigned through it."""
        variables = self.program.variables
        return variables.operands(op, self.read) if op in variables.writes else self.read(op.operands)

    def derivation_of(self, op: ir.Operation) -> Derivation:
        """Models repeat themselves, so each distinct case is worked out once."""
        context, operands = self.context, self.operands(op)
        key = (op.name, self.runners, op.attributes, op.properties, operands, *[result.type for result in op.results])
        derivation = context.derivations.get(key)
        if derivation is None:
            derivation = context.derivations[key] = derive(
                context.premises.analysis, op, as_read_by(op, operands), self.runners
            )
        return derivation

    def define(self, op: ir.Operation, values: Iterable[ir.Value], facts: Iterable[Tensor]) -> None:
        """Record what `op` gives these values, together with what their types say."""
        for value, fact in zip(values, facts, strict=False):
            self.facts[value] = with_symbols(self.checked(op, fact, value.type, learn=value.owner is op), value)

    def checked(self, op: ir.Operation, fact: Tensor, type: ir.Type, learn: bool = False) -> Tensor:
        """`fact` met with a declared type. A conflict is reported at `op`, and the type stands."""
        stated = tensor_of(type)
        if fact.handle is None and stated.shape is None and stated.handle is None and stated.dtype == fact.dtype:
            return fact
        try:
            with Requirements() as required:
                met = meet_declared(fact, type)
        except ShapeError as error:
            self.report(op, f"{error} in '{op.name}'.")
            return stated
        if learn and required:
            self.assume(op, required)
        return met

    def is_certain(self, op: ir.Operation) -> bool:
        """Whether the code around `op` can only finish if `op` does, so that what it requires is a fact there."""
        return self.may_learn and self.context.premises.learns_from_uses and op in self.program.liveness.certain

    def assume(self, op: ir.Operation, stated: Requirements) -> None:
        """Take in all that a rule has stated."""
        self.data_decides |= stated.data_decides
        for condition, reason in stated.reasons.items():
            self.require(Requirement(condition, op, reason=reason))
        if stated.equalities:
            self.learn(op, stated.equalities)
        for condition in stated.conditions:
            self.require(Requirement(condition, op))
        for claim in stated.for_nonempty_result:
            self.require(Requirement(claim, op, for_nonempty_result=True))

    def learn(self, op: ir.Operation, equalities: Iterable[Equality]) -> None:
        resolve = self.equalities.resolve_dim
        for left, right in equalities:
            a, b = resolve(left), resolve(right)
            if a == b:
                continue
            claim = equals(a, b)
            if claim is False:
                self._report_unequal(op, a, b)
                return
            if claim is None or self._is_free(a) or self._is_free(b):
                self.data_decides |= self.runs is not Runs.NEVER
            elif isinstance(claim, Condition):
                self.require(Requirement(claim, op))
            if self.is_certain(op):
                try:
                    self.equalities.learn([(a, b)])
                except ShapeError:
                    self._report_unequal(op, a, b)
                    return

    def _is_free(self, size: Dim) -> bool:
        """Whether it is a size that data decides, and so says nothing of the inputs by being equal to another."""
        symbol = size.atom if isinstance(size, Expr) else None
        return isinstance(symbol, Symbol) and self.context.premises.analysis.names.input_of(symbol) is None

    def _report_unequal(self, op: ir.Operation, a: Dim, b: Dim) -> None:
        for symbol in symbols_in((a, b)):
            self.context.premises.analysis.names(symbol)
        try:
            self.equalities.learn([(a, b)])  # It fails again, now with names for the message.
        except ShapeError as error:
            self.report(op, f"{error} in '{op.name}'.")

    def require(self, requirement: Requirement) -> None:
        """Record what an op in this scope needs, or one that the op `requirement.site` in this scope leads to."""
        if self.runs is Runs.NEVER:
            return
        if (requirement.site or requirement.op) not in self.program.liveness.needed:
            requirement = requirement._replace(is_sure=False)
        elif self.guard is None:
            requirement = requirement._replace(is_sure=False)
            self.data_decides = True
        elif self.guard is not True:
            claim = implies(self.guard, requirement.condition)
            if claim is True or claim is None:
                self.data_decides |= claim is None
                return
            requirement = requirement._replace(condition=claim)
        self.record(requirement)

    def record(self, requirement: Requirement) -> None:
        """Keep a requirement that has its guard built in. Of those with one condition, the first stands for all."""
        key = (requirement.condition, requirement.is_sure, requirement.for_nonempty_result)
        self.requirements.setdefault(key, requirement)

    def report(self, op: ir.Operation, message: str, case: tuple[Rule, Node] | None = None) -> None:
        """No run gets past `op`. In a branch on sizes, that rules those sizes out."""
        self.findings.setdefault((op, self.runs), Finding(op, self.runs, message, case))
        self.require(Requirement(False, op))

    def note_contradiction(self, op: ir.Operation, message: str, is_sure: bool) -> None:
        """A finding that rules no sizes out by itself. Unless it `is_sure`, a run may get past it."""
        runs = max(self.runs, Runs.ALWAYS if is_sure else Runs.MAYBE)
        self.findings.setdefault((op, runs), Finding(op, runs, message))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(len(self.findings), len(self.reached), len(self.requirements))

    def retract(self, checkpoint: Checkpoint) -> None:
        """Forget the contradictions and the requirements met since `checkpoint`, in callees too."""
        while len(self.findings) > checkpoint.findings:
            self.findings.popitem()
        while len(self.reached) > checkpoint.reached:
            self.reached.popitem()
        self.take_requirements(checkpoint)

    def take_requirements(self, checkpoint: Checkpoint) -> list[Requirement]:
        """Remove those recorded since `checkpoint`, and give them in order."""
        count = len(self.requirements) - checkpoint.requirements
        return [self.requirements.popitem()[1] for _ in range(count)][::-1]
