"""What a comparison found."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from irtool import ir
from irtool.values import Array

Verdict = Literal["proved", "tested", "differs", "unknown"]


Subject = Literal["output", "variable", "operands"]
"""A variable is compared by what it holds after the call, and an op that has no values by its operands."""


class Change(NamedTuple):
    """An op that was added, removed or changed. Its place is in the new version, unless it was removed.

    `written_at` is the line of the model's own source, as `file:line`.
    """

    kind: Literal["added", "removed", "changed"]
    op: str
    node: str | None
    layer: str
    detail: str
    file: str
    line: int | None
    written_at: str | None


class Difference(NamedTuple):
    """`largest` is None where it is no number."""

    name: str
    kind: Subject
    description: str
    largest: float | None = None


class FunctionComparison(NamedTuple):
    """`reasons` say why the verdict is `unknown`, or how the interface or the outcome of a run `differs`.

    `inputs_tried` counts those on which both versions ran. `witness` is the one that shows a difference, by name, and
    `parting` the change at which the values first part on it.
    """

    name: str
    verdict: Verdict
    reasons: Sequence[str] = ()
    inputs_tried: int = 0
    largest_difference: float | None = None
    differences: Sequence[Difference] = ()
    parting: Change | None = None
    changes: Sequence[Change] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    witness: Mapping[str, Array] | None = None
    marks: Sequence[tuple[ir.Operation, Change]] = ()
    """The op of the new version that each change affects first."""


def worst_first(functions: Iterable[FunctionComparison]) -> list[FunctionComparison]:
    return sorted(functions, key=lambda each: ("differs", "unknown", "tested", "proved").index(each.verdict))
