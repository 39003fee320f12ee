"""Finding valid and varied samples of an op, with TensorFlow as the judge.

The search keeps a sample for each distinct complaint and mutates the least tried, so it works its way through an op's
checks one by one. Once samples are valid it mutates those.
"""

import re
from collections import Counter
from itertools import chain, repeat
from random import Random
from typing import Any, Literal

import numpy as np

from tools.differential import drawing
from tools.differential.hints import EXAMPLES, Example
from tools.differential.mutation import Mutator
from tools.differential.safety import may_execute
from tools.differential.samples import Sample, Verdict, signature_of
from tools.worker import CrashError, Worker

Standing = Literal["runs", "builds", "lenient", "invalid"]
"""`builds` passes the shape function only, and `lenient` the kernel only."""

Found = tuple[Sample, Verdict]

_MAX_TRIES = 600
_TRIES_PER_SAMPLE = 8
_MAX_CRASHES = 8
_RANKS = 6
_NO_KERNEL = re.compile(r"Could not find device|has been removed")


def standing(verdict: Verdict) -> Standing:
    if verdict.results is None:
        return "builds" if verdict.builds else "invalid"
    return "runs" if verdict.builds else "lenient"


class Search:
    def __init__(self, op: str, random: Random, worker: Worker) -> None:
        self.op, self.random, self.worker = op, random, worker
        self.constraints = worker.call("constraints", op)
        self.mutator = Mutator(random, self.constraints)
        self.found: dict[Standing, dict[object, Found]] = {"runs": {}, "builds": {}, "lenient": {}, "invalid": {}}
        self.frontier: dict[str, Sample] = {}
        self.tries: Counter[str] = Counter()
        self.crashes = 0
        self.goal: Standing = "runs" if may_execute(op) else "builds"

    def run(self, count: int) -> dict[Standing, list[Found]]:
        """Try for several times `count` distinct samples, to choose from."""
        ranks = self.accepted_ranks()
        for example in EXAMPLES.get(self.op, ()):
            self._try(self._from_example(example), insist=False)
        tries_left = count * _TRIES_PER_SAMPLE
        for attempt in range(_MAX_TRIES + tries_left):
            valid = list(self.found[self.goal].values())
            tries_left -= bool(valid)
            if tries_left < 0 or self.crashes >= _MAX_CRASHES:
                break
            if valid and self.random.random() < 0.8:
                parent, _ = valid[int(len(valid) * self.random.random() ** 0.5)]
                self._try(self.mutator.mutated(parent, ""), insist=self.crashes < 2)
            elif attempt < 12 or not self.frontier or self.random.random() < 0.15:
                self._try(self._fresh(ranks), insist=False)
            else:
                complaint = min(self.frontier, key=lambda each: self.tries[each] * self.random.random())
                self.tries[complaint] += 1
                self._try(self.mutator.mutated(self.frontier[complaint], complaint), insist=False)
            if attempt % 100 == 99 and self._lacks_kernel():
                self.goal = "builds"
        return {name: list(found.values()) for name, found in self.found.items()}

    def _try(self, sample: Sample, insist: bool) -> None:
        try:
            verdict = self.worker.call("judge", sample, insist)
        except CrashError:
            self.crashes += 1
            return
        self.found[standing(verdict)].setdefault(_identity(sample), (sample, verdict))
        is_empty = any(array.size == 0 for arrays in sample.arrays for array in arrays)
        if verdict.complaint and not is_empty:
            self.frontier[_gist(verdict.complaint)] = sample

    def _lacks_kernel(self) -> bool:
        complaints = [verdict.complaint for _, verdict in self.found["builds"].values()]
        return not self.found["runs"] and bool(complaints) and all(map(_NO_KERNEL.search, complaints))

    def accepted_ranks(self) -> list[list[int]]:
        """The ranks that each operand port may have."""
        for _ in range(5):
            sample = self._with_attributes({})
            try:
                ranks = iter(self.worker.call("accepted_ranks", sample, _RANKS))
            except CrashError:
                continue
            by_port = [[next(ranks) for _ in arrays][:1] or [list(range(_RANKS))] for arrays in sample.arrays]
            if all(first for (first,) in by_port):
                return [first for (first,) in by_port]
        return [list(range(_RANKS))] * len(signature_of(self.op).operands)

    def _with_attributes(self, given: dict[str, Any], keep_defaults: float = 0.7) -> Sample:
        signature = signature_of(self.op)
        sample = Sample(self.op, dict(given), [[] for _ in signature.operands])
        # Lists come last, because they follow the layout, the padding and each other.
        for name, kind in sorted(signature.attributes.items(), key=lambda item: item[1].startswith("list")):
            default = signature.defaults.get(name)
            if name in given:
                continue
            if default is not None and "shape" not in kind and self.random.random() < keep_defaults:
                sample.attributes[name] = default
            else:
                sample.attributes[name] = drawing.attribute(self.random, sample, name, self.constraints)
        self.mutator.fit_lists(sample)
        return sample

    def _fresh(self, ranks: list[list[int]]) -> Sample:
        """A sample whose operands share as much of one shape as their ranks allow."""
        random, sample = self.random, self._with_attributes({})
        sizes = drawing.shape(random, _RANKS) if random.random() < 0.5 else (random.choice((1, 2, 2, 3, 4)),) * _RANKS
        shared_rank = random.choice((0, 1, 1, 2, 2, 3, 4))
        for accepted, arrays in zip(ranks, sample.arrays, strict=True):
            rank = shared_rank if shared_rank in accepted and len(accepted) > 2 else random.choice(accepted[:2])
            arrays[:] = [drawing.values(random, sizes[:rank]) for _ in arrays]
        return sample

    def _from_example(self, example: Example) -> Sample:
        kinds = signature_of(self.op).attributes
        given = {"T": "f32"} if kinds.get("T") == "type" and "f32" in (self.constraints["T"][0] or ["f32"]) else {}
        given |= {name: value for name, value in example.attributes.items() if name in kinds}
        sample = self._with_attributes(given, keep_defaults=1)
        specs = chain(example.operands, repeat(1))
        for arrays in sample.arrays:
            arrays[:] = [self._example_array(next(specs)) for _ in arrays]
        return sample

    def _example_array(self, spec: Any) -> np.ndarray:
        if isinstance(spec, tuple):
            return np.ones(spec)
        if isinstance(spec, str):
            spec = self.worker.call("encoded", spec)
        return np.array(spec, dtype=object if np.asarray(spec).dtype.kind == "S" else float)


def _identity(sample: Sample) -> object:
    """What sets samples apart: attributes, shapes, and values small enough to steer an op."""
    arrays = [(a.shape, a.ravel().tolist() if a.size <= 4 else None) for arrays in sample.arrays for a in arrays]
    return repr((sample.attributes, arrays))


def _gist(complaint: str) -> str:
    """A complaint without the particulars of the sample."""
    text = re.sub(r"\{\{.*?\}\}", "", complaint.partition(" for '{{")[0].partition("\n")[0])
    return re.sub(r"\[[^\]]*\]|-?[\d.]+", "", text).lower()[:120]
