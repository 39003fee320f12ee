"""A function with its calls followed in place: the graph that tables, explanations and drawings all read."""

from __future__ import annotations

from collections.abc import Container, Sequence
from enum import Enum
from typing import Literal, NamedTuple

from irtool import ir
from irtool.analysis import Activation, Entry, Finding, Runs
from irtool.opdefs.definition import Trait
from irtool.shapes import Expr, Tensor, Unknown
from irtool.structure.queries import forwarded_from, has_trait

HANDLE_DTYPES = ("resource", "variant")


class Role(Enum):
    INPUT = "what the caller feeds"
    OUTPUT = "what the caller gets"
    OP = "an op that computes its outputs from all its inputs"
    FORWARD = "hands its input on: an identity, or the way into or out of a call"
    STATE = "an argument of a loop's body: the first input at the start, and the others from then on"
    LOOP = "a result of a loop: its first input if the body never runs, and otherwise one of the others"
    BRANCH = "one of its inputs, as a branch or a jump decides"
    GIVEN = "an argument of code that an op runs in a way of its own, as a dataset's does"


class Level(NamedTuple):
    """One level of nesting: a name scope, a call, an op that runs other code (`control`), or that code (`body`).

    Folding adds a `block` of layers whose names start alike, a `repeat` of several items, and `ops` shown as one.
    """

    name: str
    kind: Literal["scope", "block", "call", "control", "body", "repeat", "ops"] = "scope"
    op: ir.Operation | None = None


class Flow:
    """One value, as one chain of calls reaches it. Its sizes are in the terms of the entry function."""

    __slots__ = ("fact", "step", "value")
    step: Step

    def __init__(self, value: ir.Value, activation: Activation) -> None:
        self.value = value
        fact = activation.invocation.facts[value]
        is_symbolic = any(isinstance(each, Expr) for each in (*(fact.shape or ()), *(fact.value or ())))
        # Rewriting a fact in the entry function's symbols takes a step for each call, and most facts have none.
        self.fact: Tensor = activation.lift(fact) if is_symbolic or fact.handle or fact.element_range else fact

    @property
    def has_value(self) -> bool:
        """Whether each of its elements is known, as a number or an expression."""
        return self.fact.value is not None and not any(isinstance(each, Unknown) for each in self.fact.value)

    @property
    def is_handle(self) -> bool:
        return self.fact.dtype in HANDLE_DTYPES


class Step:
    """An op, or one position of an op that hands many values on, so that wide ops cost no more than their width.

    `controls` decide which input arrives, or how the op's own code runs. `is_skipped` marks a branch that is known
    not to be taken, and `is_followed` is false for an op whose function is not shown under it.
    """

    def __init__(
        self, role: Role, op: ir.Operation | None, function: ir.Operation, path: tuple[Level, ...], index: int
    ) -> None:
        self.role = role
        self.op = op
        self.function = function
        self.path = path
        self.index = index
        self.inputs: list[Flow] = []
        self.controls: Sequence[Flow] = ()
        self.outputs: list[Flow] = []
        self.node: str | None = None
        self.key: str | None = None
        self.finding: Finding | None = None
        self.is_skipped = False
        self.is_followed = True

    @property
    def is_error(self) -> bool:
        return self.finding is not None and self.finding.runs is Runs.ALWAYS

    def has_trait(self, trait: Trait) -> bool:
        return self.role is Role.OP and has_trait(self.op, trait)


class FlowGraph(NamedTuple):
    """Each step comes after its inputs, but for those that a loop sends back.

    `entry` is the signature through which `function` is reached, if any. `activations` has one way to reach each
    invocation that it calls.
    """

    function: ir.Operation
    entry: Entry | None
    steps: list[Step]
    activations: list[Activation]


def underneath(value: ir.Value, inserted_casts: Container[ir.Operation]) -> ir.Value:
    """Look through wrappers, such as islands, and through the casts that refining inserted."""
    while True:
        owner = value.owner
        inner = (
            owner.operands[0] if isinstance(owner, ir.Operation) and owner in inserted_casts else forwarded_from(value)
        )
        if inner is None:
            return value
        value = inner
