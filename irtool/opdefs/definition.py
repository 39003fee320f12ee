"""What an op is. A definition is data: there is no class for each op."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

from irtool.opdefs import parts
from irtool.opdefs.effects import Effects as Effects
from irtool.opdefs.interfaces import Interface
from irtool.opdefs.signature import Signature


class Trait(StrEnum):
    TERMINATOR = "ends its block"
    RETURN = "leaves its function, with the function's results as operands"
    FUNCTION = "is a function"
    SYMBOL = "matters only if it is public, or if something names it"
    SYMBOL_TABLE = "holds symbols, in no order"
    ISOLATED = "has regions that use no value from outside"
    GRAPH = "has a region whose ops are ordered by their operands alone"
    CONSTANT = "gives the attribute `value`"
    CAST = "gives its operand in another type"
    IDENTITY = "gives each operand back, as the result of the same position"
    INPUT = "gives what the caller feeds to it"
    COMMUTATIVE = "gives the same for its operands in any order"
    SAME_SHAPES = "is valid only if its operands and results are declared with one shape"
    ACCEPTS_REFINED_OPERANDS = "stays valid when an operand's type gets sharper"
    ASSERTS = "fails on purpose, so that it is no fault in code that need not run"
    FIXED_RESULTS = "is valid only with the result types that it was declared with"
    COMPATIBLE_RESULTS = "is valid only while its results' shapes are compatible with its operands'"
    NAMES_ELEMENTS = "gives indices that data decides, and that later ops may add to and subtract again"
    AT_LEAST_OPERANDS = "gives no less than any of its operands"
    RESTORES = "gives what a checkpoint holds"
    SHIFTS_RANK = "gives the rank of its first operand, plus a number that does not depend on that operand"
    MISDECLARED = "gets from its exporter a result type that a run can contradict"
    MAPS_DATASET = "gives a dataset of what its function makes of each element of its first operand"
    MAKES_ITERATOR = "gives a new iterator each time"
    STARTS_ITERATOR = "starts its second operand, an iterator, on its first, a dataset"
    ADVANCES_ITERATOR = "takes the next element of an iterator"
    READS_SHAPE = "gives a value that depends only on the shape of its operand"


class OpDef:
    """The functions that serve an op stand in its dialect's folder, and are imported when first asked for."""

    __slots__ = ("effects", "interface", "is_defined", "name", "signature", "traits")

    def __init__(
        self,
        name: str,
        *,
        signature: Signature | None = None,
        traits: Iterable[Trait] = (),
        effects: Effects = Effects.ANY,
        interface: Interface | None = None,
        is_defined: bool = True,
    ) -> None:
        self.name = name
        self.signature = signature
        self.traits = frozenset(traits)
        self.effects = effects
        self.interface = interface
        self.is_defined = is_defined

    def __repr__(self) -> str:
        return f"<OpDef {self.name}>"

    @property
    def infer(self) -> Callable[..., Any] | None:
        return parts.rule.find(self.name)

    @property
    def verify(self) -> Callable[..., Any] | None:
        return parts.verifier.find(self.name)


def alike(names: str, prefix: str, **fields: Any) -> list[OpDef]:
    """A definition with the same fields for each of these ops of one dialect."""
    return [OpDef(f"{prefix}.{name}", **fields) for name in names.split()]
