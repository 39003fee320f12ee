"""How an op runs other code, or steers values. Solvers ask for these, never for an op's name."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from irtool import ir


class Call(NamedTuple):
    """Runs the function that the attribute `callee` names, once.

    The first `leading_operands` and the last `own_operands` are not passed on. With `exact_types`, the op is valid
    only with its callee's very types.
    """

    callee: str
    own_operands: int = 0
    exact_types: bool = False
    leading_operands: int = 0


class Branch(NamedTuple):
    """The first operand picks a region, or one of the functions that the attributes `functions` name or list.

    A boolean picks the first for true and the second for false. An index out of range picks the last.
    """

    is_boolean: bool
    functions: tuple[str, ...] = ()
    exact_types: bool = False


class Loop(NamedTuple):
    """Runs a body while a condition holds. They are its two regions, or the functions that `functions` name."""

    functions: tuple[str, ...] = ()
    exact_types: bool = False


class RegionLoop(NamedTuple):
    """A loop whose regions do not simply take and give its state, as those of a `Loop` do. All types are exact.

    If it `is_counted`, its operands are a start, a limit and a step, and then the state. Its one region takes the
    counter and the state, and yields the next state, for as long as the counter is below the limit.

    Otherwise its operands are the state. The first region takes that, and gives a verdict and further values. If the
    verdict is false those are the results. If it is true the second region takes them, and yields the next state.
    """

    is_counted: bool


class Wrapper(NamedTuple):
    """Its regions only group other ops: they run once, and its results are what their terminators yield."""

    exact_types: bool = True


class Jump(NamedTuple):
    """Goes to one of its successors. Operands after the first `own_operands` are the successors' arguments."""

    own_operands: int = 0


class Route(NamedTuple):
    """A node of TF1 control flow. A `source` gives what its `sink` took on the iteration before."""

    role: Literal["switch", "merge", "enter", "exit", "source", "sink", "condition", "trigger"]


class Callback(NamedTuple):
    """A call from an embedded module to a function of the module around it."""

    function: ir.SymbolRefAttr
    operands: Sequence[ir.Value]
    results: Sequence[ir.Value]


class Embedded(NamedTuple):
    """A module that an op carries, and the function of it that the op calls.

    `arguments` has, for each of the function's arguments, the op's operand or None; `results` has, for each of the
    op's results, the position of the function's. `dimensions` gives the arguments that are a size of an operand.
    """

    module: ir.Module
    function: ir.Operation
    arguments: Sequence[ir.Value | None]
    results: Sequence[int]
    dimensions: Mapping[int, tuple[ir.Value, int]] = {}
    callbacks: Mapping[ir.Operation, Callback] = {}
    platform_index: int = 0
    """What a function for several platforms takes to pick the CPU."""


class EmbeddedCall(NamedTuple):
    """`open` raises `ir.Error` if the module cannot be read."""

    open: Callable[[ir.Operation], Embedded]


class VariableAccess(NamedTuple):
    """Makes a variable, reads the one in its first operand, or assigns its second operand to it."""

    role: Literal["create", "read", "assign"]


Interface = Call | Branch | Loop | RegionLoop | Wrapper | Jump | Route | EmbeddedCall | VariableAccess
