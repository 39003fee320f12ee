"""Ops that run one of several regions or functions."""

from functools import reduce
from typing import cast

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Branch
from irtool.shapes import UNKNOWN, Claim, Expr, Tensor, all_of, differs, equals, negation
from irtool.shapes.lattice import join
from irtool.structure.queries import interface_of
from irtool.structure.tasks import Task

from .calls import define_results, link_body, run_body
from .frame import Frame, Summary
from .regions import truth_of
from .widening import agreement_within


def run_branches(frame: Frame, op: ir.Operation) -> Task[None]:
    selector, *arguments = frame.operands(op)
    branches = frame.program.call_graph.bodies(op)
    guards = branch_guards(selector, len(branches), cast(Branch, interface_of(op)).is_boolean)
    frame.taken.pop(op, None)
    summaries: list[Summary] = []
    for position, (branch, guard) in enumerate(zip(branches, guards, strict=False)):
        summary = yield run_body(frame, op, position, branch, tuple(arguments), guard)
        link_body(frame, branch, op.operands[1:], op.results)
        if guard is not False and not summary.diverges:
            summaries.append(summary)
        if guard is True:
            frame.taken[op] = position
    frame.diverges |= not summaries
    if op in frame.taken and summaries:
        frame.learn(op, summaries[0].equalities)
    define_results(frame, op, _joined_results(frame, summaries) if summaries else ())


def branch_guards(selector: Tensor, count: int, is_boolean: bool) -> list[Claim]:
    """When each branch is taken. An index that is out of range takes the last."""
    if is_boolean:
        truth = truth_of(selector)
        return [truth, negation(truth)]
    index = selector.value[0] if selector.shape == () and selector.value else UNKNOWN
    if not isinstance(index, int | Expr):
        return [None] * count
    others = range(count - 1)
    return [*[equals(index, position) for position in others], all_of(*[differs(index, each) for each in others])]


def _joined_results(frame: Frame, summaries: list[Summary]) -> Tensors:
    """One branch may know that `n` is 8 and give 8, while the other gives `n`. So each one's terms are tried."""
    if len(summaries) != 2 or not any(summary.equalities for summary in summaries):
        return tuple([reduce(join, column) for column in zip(*[each.results for each in summaries], strict=False)])
    attempts = []
    for one, other in (summaries, summaries[::-1]):
        with agreement_within(frame, other) as agree:
            attempts.append([join(a, b, agree) for a, b in zip(one.results, other.results, strict=False)])
    return tuple(
        [min(pair, key=lambda fact: (fact.shape or ()).count(UNKNOWN)) for pair in zip(*attempts, strict=True)]
    )
