"""Ops that run one of several regions or functions."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import cast

from irtool import ir
from irtool.analysis import Finding, Requirement, Runs
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Branch
from irtool.shapes import (
    UNKNOWN,
    Claim,
    Condition,
    Dim,
    Expr,
    ShapeError,
    Tensor,
    all_of,
    differs,
    equals,
    negation,
    select,
)
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import join
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import next_serial, of_atom
from irtool.structure.queries import interface_of
from irtool.structure.tasks import Task

from .calls import define_results, link_body, run_body
from .frame import Frame, Summary
from .ledger import Ledger
from .paths import Path, sizes_in, with_sizes
from .regions import truth_of
from .widening import agreement_within


def run_branches(frame: Frame, op: ir.Operation) -> Task[None]:
    selector, *arguments = frame.operands(op)
    branches = frame.program.call_graph.bodies(op)
    guards = branch_guards(selector, len(branches), cast(Branch, interface_of(op)).is_boolean)
    serial = next_serial()
    frame.taken.pop(op, None)
    summaries: list[Summary] = []
    live_guards: list[Claim] = []
    ledgers: list[Ledger] = []
    for position, (branch, guard) in enumerate(zip(branches, guards, strict=False)):
        with frame.apart() as ledger:
            summary = yield run_body(frame, op, position, branch, tuple(arguments), guard is True)
        absorb_body(frame, op, ledger, guard)
        link_body(frame, branch, op.operands[1:], op.results)
        if guard is not False:
            ledgers.append(ledger)
        if guard is not False and not summary.diverges:
            summaries.append(summary)
            live_guards.append(guard)
        if guard is True:
            frame.taken[op] = position
    frame.diverges |= not summaries
    if op in frame.taken and summaries:
        frame.learn(op, summaries[0].equalities)
    elif None in guards:
        _require_some_branch(frame, op, ledgers)
    results = _joined_results(frame, summaries) if summaries else ()
    columns = zip(*[summary.results for summary in summaries], strict=False)
    chosen = [
        chosen_by_sizes(joined, column, live_guards, serial) for joined, column in zip(results, columns, strict=True)
    ]
    define_results(frame, op, tuple(chosen))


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


def chosen_by_sizes(joined: Tensor, facts: Sequence[Tensor], guards: Sequence[Claim], serial: int) -> Tensor:
    """`joined`, the join of `facts`, with an expression for each size in which they differ.

    The first guard that holds picks its fact, and one of them does. Symbols since `serial` are the branches' own.
    """
    if joined == facts[0] or any(guard is None for guard in guards):
        return joined
    *others, last = [dict(sizes_in(fact)) for fact in facts]
    common = dict(sizes_in(joined))
    chosen: dict[Path, Dim] = {}
    for path, size in last.items():
        cases = [sizes.get(path, UNKNOWN) for sizes in others]
        if path not in common and not any(
            isinstance(each, Expr) and each.newest.serial > serial for each in (size, *cases)
        ):
            for guard, case in reversed(list(zip(guards, cases, strict=False))):
                size = select(guard, case, size)
            chosen[path] = size
    return with_sizes(joined, facts[0], chosen)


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


def absorb_body(frame: Frame, op: ir.Operation, ledger: Ledger, guard: Claim) -> None:
    """Take in the ledger of a body of `op`. If data decides whether it runs, warn where it then has to fail."""
    fatal = _fatal_requirement(frame, ledger) if guard is None else None
    if fatal and fatal.condition is not False:
        needs = spell_condition(fatal.condition, frame.premises.analysis.names)
        ledger.note(Finding(fatal.op, Runs.MAYBE, f"'{fatal.op.name}' needs {needs}, which no non-empty input meets."))
    frame.ledger.absorb(ledger, op, guard)


def _require_some_branch(frame: Frame, op: ir.Operation, ledgers: list[Ledger]) -> None:
    """Whichever branch data picks must be able to run. So what all those require that can run at all is required."""
    fatal = [_fatal_requirement(frame, ledger) for ledger in ledgers]
    viable = [ledger for ledger, each in zip(ledgers, fatal, strict=True) if each is None]
    if viable:
        shared = [each for key, each in viable[0].requirements.items() if all(key in it.requirements for it in viable)]
    else:  # A branch that only empty inputs get through speaks for them all.
        shared = [each for each in fatal if each and each.condition is not False][:1]
        if not shared and all(each and each.op is not op for each in fatal):  # No run checks an argument's type.
            frame.report(op, f"Every branch of '{op.name}' fails.")
    for requirement in filter(_is_necessary, shared):
        if isinstance(requirement.condition, Condition) and _is_about_inputs(frame, requirement.condition):
            frame.require(requirement._replace(site=op))


def _fatal_requirement(frame: Frame, ledger: Ledger) -> Requirement | None:
    """One that no input with sizes of at least 1 meets."""
    for requirement in filter(_is_necessary, ledger.requirements.values()):
        claim: Claim = requirement.condition
        if isinstance(claim, Condition) and _is_about_inputs(frame, claim):
            with suppress(ShapeError):
                claim = claim.substituted(lambda size: substitute(size, lambda symbol: of_atom(symbol) + 1))
        if claim is False:
            return requirement
    return None


def _is_necessary(requirement: Requirement) -> bool:
    return requirement.is_sure and not requirement.for_nonempty_result


def _is_about_inputs(frame: Frame, condition: Condition) -> bool:
    return all(map(frame.premises.analysis.names.input_of, condition.symbols))
