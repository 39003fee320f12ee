"""What is known of one function, for one set of arguments."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Rule
from irtool.shapes import UNKNOWN, Condition, Dim, Expr, ShapeError, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.equalities import Equalities
from irtool.shapes.polynomial import Symbol, new_symbol, next_serial, of_atom


class Runs(IntEnum):
    """Whether code runs when its function does. It decides what a contradiction there is: error, warning or nothing."""

    ALWAYS = 0
    MAYBE = 1
    NEVER = 2


class Origin(NamedTuple):
    """Where a symbol stands for the first time. `axis` is None for one that counts the iterations of a loop."""

    value: ir.Value
    axis: int | None


class Facts(dict[ir.Value, Tensor]):
    """What is known of each value. One that the analysis did not reach has what its type says."""

    def __missing__(self, value: ir.Value) -> Tensor:
        return tensor_of(value.type)


class Finding(NamedTuple):
    """A contradiction. `case` is the rule that raised it, and what that was given. `calls` lead to it, last first."""

    op: ir.Operation
    runs: Runs
    message: str
    case: tuple[Rule, Node] | None = None
    calls: tuple[ir.Operation, ...] = ()


class Requirement(NamedTuple):
    """A condition on sizes, and the op that needs it. One from a branch on sizes has that branch's test built in.

    If it `is_sure`, no run finishes without it. Otherwise data decides whether its op runs. If it is
    `for_nonempty_result`, the op runs without it and gives an empty result. `site` is the call, branch or loop of the
    function itself through which `op` is reached. False stands for a condition that no sizes meet. A `reason`
    is the rule's own message, where the condition alone would not tell what is wrong.
    """

    condition: Condition | bool
    op: ir.Operation
    is_sure: bool = True
    for_nonempty_result: bool = False
    site: ir.Operation | None = None
    reason: str = ""


class Invocation:
    """`callees` is keyed by the op that runs a function, and the position of that function among the op's.

    A function that an op merely names, as a dataset op does, counts from 1.
    """

    def __init__(self, function: ir.Operation) -> None:
        self.function = function
        self.serial = next_serial()
        """Symbols with a higher serial are this function's own."""
        self.facts = Facts()
        self.equalities = Equalities()
        self.callees: dict[tuple[ir.Operation, int], Callee] = {}
        self.findings: dict[tuple[ir.Operation, Runs], Finding] = {}
        self.taken: dict[ir.Operation, int] = {}
        """For each branch op whose choice is known, the position of the branch that it takes."""


class Callee(NamedTuple):
    """One call of an invocation. `sizes` has, for the callee's own symbols, what they stand for in this call."""

    invocation: Invocation
    sizes: dict[Symbol, Dim]

    def translate(self, dim: Dim) -> Dim:
        """`dim` in the caller's terms. What the callee decides may differ on each call, so it gets new symbols."""
        if not isinstance(dim, Expr) or dim.newest.serial < self.invocation.serial:
            return dim
        for symbol in sorted(dim.symbols, key=lambda symbol: symbol.serial):
            if symbol not in self.sizes:
                is_own = symbol.serial > self.invocation.serial
                self.sizes[symbol] = new_symbol(origin=symbol.origin) if is_own else of_atom(symbol)
        try:
            return substitute(dim, self.sizes.__getitem__)
        except ShapeError:
            return UNKNOWN
