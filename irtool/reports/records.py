"""The plain records in which the solver hands its results to users and to the commands."""

from typing import Literal, NamedTuple

from irtool import ir

Status = Literal["static", "symbolic", "unknown", "unranked", "handle"]
"""`symbolic` sizes follow from the inputs' sizes; `unknown` ones do not. A `handle` is a resource or a variant."""

SpelledShape = tuple[int | str | None, ...] | None
"""None when unranked. A size is a number, a Python expression over symbols, or None."""


class Row(NamedTuple):
    """One value. For an argument, `op` is None and `node` is its name. `position` is an offset into the source.

    `label` is what to call it: its node, with the port if there are several, or else its name in the source.
    `short_shape` is for people: a size that ends in `'` stands for a much longer one, and holds unless a symbol is 0.
    `key` is what a signature calls an argument or a result.
    """

    function: str
    label: str
    op: str | None
    node: str | None
    port: int
    line: int | None
    position: int
    type: str
    dtype: str
    shape: SpelledShape
    short_shape: SpelledShape
    status: Status
    value: ir.Value
    key: str | None = None


class FunctionShapes(NamedTuple):
    name: str
    is_entry: bool
    operation: ir.Operation
    arguments: list[Row]
    values: list[Row]
    results: list[Row]


class ShapeReport(NamedTuple):
    """`definitions` has the very long expressions that sizes call by a name, each after those that it mentions."""

    functions: list[FunctionShapes]
    definitions: dict[str, str]

    def function(self, name: str) -> FunctionShapes:
        for function in self.functions:
            if function.name == name.removeprefix("@"):
                return function
        raise ir.Error(f"no function is named '{name}'")


CauseKind = Literal[
    "input", "data", "no rule", "branches", "callers", "loop", "variable", "handle", "contradiction", "limit", "kernel"
]


class Cause(NamedTuple):
    """Why something is unknown, at the place where it first is. `affected` counts the values left unresolved."""

    kind: CauseKind
    where: Row
    reason: str
    remedy: str
    affected: int


class Trace(NamedTuple):
    """How a cause reaches one value: `steps` goes from that value back to the cause."""

    cause: Cause
    steps: list[Row]


class Subject(NamedTuple):
    """A value that was asked about, with a trace for each of its root causes."""

    row: Row
    traces: list[Trace]


class Explanation(NamedTuple):
    """`causes` has every root cause, the costliest first. `definitions` is as in `ShapeReport`."""

    causes: list[Cause]
    subjects: list[Subject]
    definitions: dict[str, str]
