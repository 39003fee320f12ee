"""`irtool reduce`: shrinking a module while it keeps a failure.

Each reduction lists the parts of a module that it could remove. The search tries all of them at once, then halves,
quarters and so on, and repeats the reductions until none helps.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from irtool import ir
from irtool.reduce import details, structure
from irtool.reduce.draft import CannotEdit, Draft
from irtool.reduce.judges import Judge
from irtool.verifier import verify


class Reduction(NamedTuple):
    """`parts` gives the same list for any copy of a module. `may_contradict` marks edits that can break shapes."""

    name: str
    parts: Callable[[ir.Module], Sequence[Any]]
    remove: Callable[[Draft, Sequence[Any]], None]
    may_contradict: bool = False


_REDUCTIONS = [
    Reduction("annotations", details.whole_module, details.drop_annotations),
    Reduction("weights", details.whole_module, details.make_all_uniform),  # Early, since they slow every try.
    Reduction("functions", structure.symbols, structure.drop_symbols),
    Reduction("graphs", details.whole_module, structure.flatten_graphs),
    Reduction("ops", structure.inner_ops, structure.cut_to_inferred_types),
    Reduction("ops", structure.inner_ops, structure.cut_to_declared_types),
    Reduction("branches and calls", structure.bodies, structure.splice_bodies),
    Reduction("ops", structure.bypasses, structure.bypass),
    Reduction("results", structure.droppable_results, structure.drop_results),
    Reduction("arguments", structure.unused_arguments, structure.drop_arguments),
    Reduction("weights", details.weights, details.make_uniform),
    Reduction("attributes", details.optional_attributes, details.drop_attributes, may_contradict=True),
    Reduction("sizes", details.smaller_sizes, details.shrink_sizes, may_contradict=True),
]


class _Candidate(NamedTuple):
    draft: Draft
    outline: Hashable
    start: int


class Reducer:
    """`best` always has the failure. `improved` is called with the name of each reduction that made it smaller."""

    def __init__(self, module: ir.Module, judge: Judge, improved: Callable[[str], None]) -> None:
        self.best = Draft.of(module)
        self.tries = 0
        self._judge, self._improved = judge, improved
        self._cost = details.cost(module)
        self._rejected: set[Hashable] = set()

    def run(self) -> None:
        before = None
        while before != self._cost:
            before = self._cost
            for reduction in _REDUCTIONS:
                self._search(reduction)

    def _search(self, reduction: Reduction) -> None:
        width = len(reduction.parts(self.best.module))
        while width:
            stop: int | None = len(reduction.parts(self.best.module))
            while stop:
                stop = self._remove_one_run(reduction, width, stop)
            width = 0 if width == 1 else (min(width, len(reduction.parts(self.best.module))) + 1) // 2

    def _remove_one_run(self, reduction: Reduction, width: int, stop: int) -> int | None:
        """Keep the last run of parts before `stop` that can go, and return where it started.

        The judge may try several at once, but the first in order wins, so the result does not depend on timing.
        """
        candidates = self._candidates(reduction, width, stop)
        while batch := list(islice(candidates, self._judge.capacity)):
            found = self._judge.first_failing([each.draft.module for each in batch])
            self._rejected.update(each.outline for each in batch[:found])
            self.tries += len(batch)
            if found is not None:
                self.best = batch[found].draft
                self._cost = details.cost(self.best.module)
                self._improved(reduction.name)
                return batch[found].start
        return None

    def _candidates(self, reduction: Reduction, width: int, stop: int) -> Iterator[_Candidate]:
        must_agree = reduction.may_contradict and not self.best.is_contradictory()
        for end in range(stop, 0, -width):
            start, draft = max(end - width, 0), self.best.clone()
            try:
                reduction.remove(draft, reduction.parts(draft.module)[start:end])
                if (
                    details.cost(draft.module) >= self._cost
                    or (outline := details.outline(draft.module)) in self._rejected
                ):
                    continue
                verify(draft.module)
            except (CannotEdit, ir.Error):
                continue
            if not (must_agree and draft.is_contradictory()):
                yield _Candidate(draft, outline, start)
