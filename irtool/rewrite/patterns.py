"""Patterns and folders: small functions that each simplify one op."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.parts import Part, Registry, full_names
from irtool.rewrite.purity import reads_reference
from irtool.rewrite.rewriter import Replacement, Rewriter

PatternFunction = Callable[[ir.Operation, Rewriter], Replacement | None]

Folded = ir.Value | ir.Attribute | Sequence[ir.Value | ir.Attribute] | None
"""For each result of an op, a value that exists already or a constant. None if the op does not fold."""

Folder = Callable[[ir.Operation], Folded]


class Pattern(NamedTuple):
    """`function(op, rewriter)` returns what replaces the op, or edits through the rewriter, or does neither."""

    function: PatternFunction
    ops: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.function.__name__


def pattern(*names: str) -> Callable[[PatternFunction], Pattern]:
    """Makes a `Pattern` for the ops with these names. One string may hold many, separated by white space."""
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('a pattern needs the names of its ops: write @pattern("tf.Relu")')
    return lambda function: Pattern(function, tuple(full_names(*names)))


_canonical: dict[str, list[Pattern]] = {}
_part = Part("canonicalization")


def canonicalization(*names: str) -> Callable[[PatternFunction], Pattern]:
    """As `pattern`, and `-canonicalize` applies it. An op's patterns are tried in the order of their definition."""

    def register(function: PatternFunction) -> Pattern:
        made = pattern(*names)(function)
        for op in made.ops:
            _canonical.setdefault(op, []).append(made)
        _part.note_home([*made.ops])
        return made

    return register


def canonical_patterns(op: str) -> Sequence[Pattern]:
    """An op's patterns, sorted by the names of their modules so that the order of imports does not matter."""
    _part.import_for(op)
    return sorted(_canonical.get(op, ()), key=lambda each: each.function.__module__)


def all_canonical_patterns(dialects: Sequence[str]) -> list[Pattern]:
    for dialect in dialects:
        _part.ops(dialect)
    return list(dict.fromkeys(each for patterns in _canonical.values() for each in patterns))


folder = Registry("folder")
"""Registers `function(op) -> Folded`, which must not edit anything.

A folder for `dialect.*` is tried after the op's own.
"""


def producer(value: ir.Value, *names: str) -> ir.Operation | None:
    """The op that gives `value`, if it has one of these names.

    An op that reads a TF1 variable gives None, since the variable may have changed by the time of a later op.
    """
    owner = value.owner
    return owner if isinstance(owner, ir.Operation) and owner.name in names and not reads_reference(owner) else None
