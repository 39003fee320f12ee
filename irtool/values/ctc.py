"""Connectionist temporal classification of one sequence. `logs` has a row of log probabilities for each step.

The last class is the blank.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable
from math import exp, inf, log1p

from irtool.values.lazy import Array, np


def loss_and_gradient(logs: Array, labels: Array, *, merges_repeats: bool) -> tuple[float, Array]:
    """The gradient is that of the logits."""
    blank = logs.shape[1] - 1
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels
    before = _arrivals(logs[:, states], states, blank, merges_repeats) + logs[:, states]
    after = _arrivals(logs[::-1, states[::-1]], states[::-1], blank, merges_repeats)[::-1, ::-1]
    total, gradient = np.logaddexp.reduce(before[0] + after[0]), np.exp(logs)
    if total > -inf:
        np.subtract.at(gradient.T, states, np.exp(before + after - total).T)
    return -total, gradient


def _arrivals(emitted: Array, states: Array, blank: int, merges_repeats: bool) -> Array:
    """For each step and state, the log probability of reaching it, without that of what it emits."""
    may_stay = (states == blank) | merges_repeats
    may_skip = (states[2:] != blank) & ~((states[2:] == states[:-2]) & merges_repeats)
    arrivals = np.full(emitted.shape, -inf)
    arrivals[0, :2] = 0
    for earlier, emission, row in zip(arrivals, emitted, arrivals[1:], strict=False):
        left = earlier + emission
        row[may_stay] = left[may_stay]
        row[1:] = np.logaddexp(row[1:], left[:-1])
        row[2:] = np.logaddexp(row[2:], np.where(may_skip, left[:-2], -inf))
    return arrivals


def _log_sum(a: float, b: float) -> float:
    return max(a, b) + (log1p(exp(-abs(a - b))) if min(a, b) > -inf else 0)


class Prefix:
    """A sequence of labels, with the log probabilities of the paths that spell it: now, and a step earlier."""

    def __init__(self, parent: Prefix | None, label: int) -> None:
        self.parent = parent
        self.label = label
        self.children: dict[int, Prefix] = {}
        self.total = self.in_blank = self.in_label = self.earlier_total = self.earlier_in_blank = -inf

    def labels(self) -> list[int]:
        prefix, labels = self, []
        while prefix.parent:
            labels.append(prefix.label)
            prefix = prefix.parent
        return labels[::-1]

    def before(self, label: int) -> float:
        """The paths that this label would lengthen. A repeat needs a blank in between."""
        return self.earlier_in_blank if label == self.label else self.earlier_total


def best_prefixes(logs: Array, width: int, count_steps: Callable[[int], None]) -> list[Prefix]:
    """A beam search. Like TensorFlow's, it drops a prefix as soon as a better one is found, which affects the rest."""
    root = Prefix(None, -1)
    root.total = root.in_blank = 0
    beam = [root]
    for row in logs:
        count_steps(len(beam))
        _stay(beam, row.tolist())
        earlier, beam = beam, sorted(beam, key=_rank)
        for prefix in earlier:
            _lengthen(prefix, row[:-1], beam, width)
    return beam


def _rank(prefix: Prefix) -> float:
    return -prefix.total


def _stay(beam: list[Prefix], row: list[float]) -> None:
    for prefix in beam:
        prefix.earlier_total, prefix.earlier_in_blank = prefix.total, prefix.in_blank
    for prefix in beam:
        if parent := prefix.parent:
            arriving = parent.before(prefix.label) if parent.total > -inf else -inf
            prefix.in_label = _log_sum(prefix.in_label, arriving) + row[prefix.label]
        prefix.in_blank = prefix.earlier_total + row[-1]
        prefix.total = _log_sum(prefix.in_blank, prefix.in_label)


def _lengthen(prefix: Prefix, row: Array, beam: list[Prefix], width: int) -> None:
    def bar() -> float:
        return beam[-1].total if len(beam) >= width else -inf

    if prefix.earlier_total <= bar():
        return
    promising = np.flatnonzero(row + prefix.earlier_total > bar()).tolist()
    for label in sorted({*promising, *prefix.children}):
        child = prefix.children.get(label) or Prefix(prefix, label)
        if child.total > -inf:
            continue
        total = row.item(label) + prefix.before(label)
        if total > bar():
            if len(beam) >= width:
                beam.pop().total = -inf
            child.total, child.in_label, child.in_blank = total, total, -inf
            prefix.children[label] = child
            insort(beam, child, key=_rank)
        else:
            child.earlier_total = child.earlier_in_blank = -inf
