"""A family of ops with one prefix."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from irtool import ir
from irtool.opdefs.definition import OpDef

CastMaker = Callable[[ir.Value, ir.Type], ir.Operation | None]
ConstantMaker = Callable[[ir.Attribute, ir.Type], ir.Operation | None]
Sampler = Callable[[Any, Sequence[bytes]], bytes]
"""Draws one string that an op can decode, given a generator of NumPy's and some words."""
UpperBounds = tuple[int | None, ...]


class BoundsEncoding(NamedTuple):
    """How a tensor type's encoding states upper bounds of its sizes. Each gives None where there are no bounds."""

    read: Callable[[str], UpperBounds | None]
    spell: Callable[[UpperBounds], str | None]


class Synonym(NamedTuple):
    """An op with default attributes that gives the same, on the same operands and these further `i32` scalars.

    Where an operand is a variable, the synonym takes what that holds.
    """

    name: str
    further_operands: tuple[int, ...] = ()


class Dialect:
    """`ops` has the definitions. Where they are too many, `look_up` makes each by name and `other_names` lists them.

    `cast` makes an op that changes only the shape in a value's type, and `constant` one that gives an attribute.
    Either gives None for what the dialect cannot express.

    `unchecked` describes an op that has a rule which knows nothing of this use of it, and gives None for any other.

    `outline_regions` turns a module's branches and loops with regions into those that name functions.

    A comparison asks `synonym` what else an op could be called, and `sampler` how to draw its first operand.

    In a dialect that `is_complete`, an op that has no definition is invalid. XLA runs the ops of one that
    `is_compiled`, wherever they stand.

    The builder asks `attribute_readings` for the dialect's own attributes that a plain value might mean, and
    `result_dtypes` for those of an op without a signature, given its name and its operands' dtypes.
    """

    def __init__(
        self,
        name: str,
        ops: Iterable[OpDef] = (),
        *,
        look_up: Callable[[str], OpDef | None] | None = None,
        other_names: Callable[[], Iterable[str]] = tuple,
        outline_regions: Callable[[ir.Module], object] | None = None,
        cast: CastMaker | None = None,
        constant: ConstantMaker | None = None,
        bounds: BoundsEncoding | None = None,
        unchecked: Callable[[ir.Operation], str | None] | None = None,
        attribute_readings: Callable[[Any], Iterable[ir.Attribute]] | None = None,
        result_dtypes: Callable[[str, Sequence[str]], Sequence[str]] | None = None,
        synonym: Callable[[ir.Operation], Synonym | None] | None = None,
        sampler: Callable[[ir.Operation, Sequence[Any]], Sampler | None] | None = None,
        is_complete: bool = False,
        is_compiled: bool = False,
    ) -> None:
        self.name = name
        self.is_complete = is_complete
        self.is_compiled = is_compiled
        self.synonym = synonym
        self.sampler = sampler
        self.ops = {op.name: op for op in ops}
        self.look_up = look_up
        self.other_names = other_names
        self.outline_regions = outline_regions
        self.cast = cast
        self.constant = constant
        self.bounds = bounds
        self.unchecked = unchecked
        self.attribute_readings = attribute_readings
        self.result_dtypes = result_dtypes

    def definition(self, op: str) -> OpDef | None:
        return self.ops.get(op) or (self.look_up(op) if self.look_up else None)
