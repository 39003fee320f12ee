"""If, Case and While, whose arms are either regions or functions."""

from collections.abc import Sequence
from functools import reduce

from irtool import ir
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Tensor
from irtool.shapes.lattice import compatible, fits, join
from irtool.shapes.polynomial import next_serial
from irtool.structure.tasks import Task

from .calls import call_function, define_results, link_arm
from .frame import Frame, Outcome, Runs, contradiction, declared, with_symbols
from .regions import known_scalar, run_region
from .structure import Arm, arms_of, blocks_of, exits_of, yielded
from .widening import agreement_within, enter_loop, widen


def run_branches(frame: Frame, op: ir.Operation) -> Task[None]:
    selector, *arguments = frame.solver.variables.operands(frame, op)
    arms = arms_of(frame.solver.call_graph, op)
    taken = _taken(op, selector, len(arms))
    outcomes: list[Outcome] = []
    for index, arm in enumerate(arms):
        runs = Runs.MAYBE if taken is None else Runs.ALWAYS if index == taken else Runs.NEVER
        outcome = yield _run_arm(frame, op, index, arm, tuple(arguments), runs)
        link_arm(frame, arm, op.operands[1:], op.results)
        if runs is not Runs.NEVER:
            outcomes.append(outcome)
    finishing = [outcome for outcome in outcomes if not outcome.diverges]
    frame.diverges |= not finishing
    if taken is not None and finishing:
        frame.learn(op, finishing[0].equalities)
    results = _join_outcomes(frame, finishing) if finishing else ()
    define_results(frame, op, results)


def _taken(op: ir.Operation, selector: Tensor, count: int) -> int | None:
    value = known_scalar(selector)
    if value is None:
        return None
    if op.name.startswith(("tf.If", "tf.StatelessIf")):
        return 0 if value else 1
    return value if 0 <= value < count else count - 1


def _join_outcomes(frame: Frame, outcomes: list[Outcome]) -> Tensors:
    """One arm may know that `n` is 8 and give 8, while the other gives `n`. So try each arm's way of putting it."""
    if len(outcomes) != 2 or not any(outcome.equalities for outcome in outcomes):
        return tuple([reduce(join, column) for column in zip(*[each.results for each in outcomes], strict=False)])
    attempts = []
    for one, other in (outcomes, outcomes[::-1]):
        with agreement_within(frame, other) as agree:
            attempts.append([join(a, b, agree) for a, b in zip(one.results, other.results, strict=False)])
    return tuple(
        [min(pair, key=lambda fact: (fact.shape or ()).count(UNKNOWN)) for pair in zip(*attempts, strict=True)]
    )


def run_loop(frame: Frame, op: ir.Operation) -> Task[None]:
    """Whatever `shape_invariant` says, the results are what holds on entry and after any number of trips."""
    condition, body = arms_of(frame.solver.call_graph, op)
    entry, failed = frame.solver.variables.operands(frame, op), frame.solver.failed
    # A condition region may yield the values for the body, and for the results, after its verdict.
    forwards = isinstance(condition, ir.Region) and len(yielded(condition)) > 1
    # Only the outermost loop goes round again, for all inside it too, or time would be quadratic in the depth.
    is_outermost, frame.is_in_loop = not frame.is_in_loop, True
    while True:
        serial = next_serial()
        head = enter_loop(frame, op.results, entry)
        state = tuple(map(with_symbols, head, op.results))
        verdict: Outcome = yield _run_arm(frame, op, 0, condition, state, Runs.ALWAYS)
        runs = Runs.ALWAYS if verdict.results and known_scalar(verdict.results[0]) else Runs.MAYBE
        trip: Outcome = yield _run_arm(frame, op, 1, body, verdict.results[1:] if forwards else state, runs)
        fails = op not in failed and _contradicts_types(frame, op, (condition, body), entry, trip.results)
        if fails:  # The loop is left to its declared types, which at least agree with each other.
            failed.update([op, *exits_of(body)])
        entry = declared(op.results) if op in failed else entry
        returned = trip._replace(results=trip.results or declared(op.results))
        if not widen(frame, op.results, head, returned, serial, is_alone=is_outermost) or fails:
            frame.unsettled_since = frame.unsettled_since or frame.mark()
        if not is_outermost or not frame.unsettled_since:
            break
        frame.retract(frame.unsettled_since)
        frame.unsettled_since = None
    frame.is_in_loop = not is_outermost
    link_arm(frame, condition, op.results, ())
    link_arm(frame, body, op.results, op.results)
    frame.solver.link(op.results, op.operands)
    define_results(frame, op, () if forwards else enter_loop(frame, op.results, entry))


def _contradicts_types(frame: Frame, loop: ir.Operation, arms: Sequence[Arm], *states: Tensors) -> bool:
    stated = [declared(loop.results), *[declared(block.arguments) for arm in arms for block in blocks_of(arm)[:1]]]
    misfits = [
        pair for state in states for types in stated for pair in zip(state, types, strict=False) if not fits(*pair)
    ]
    for fact, type in misfits:
        if not compatible(fact.shape, type.shape):
            frame.report(loop, f"{contradiction(fact, type)} in '{loop.name}'.", runs=Runs.MAYBE)
    return bool(misfits)


def _run_arm(frame: Frame, op: ir.Operation, index: int, arm: Arm, arguments: Tensors, runs: Runs) -> Task[Outcome]:
    outcome = Outcome(())
    if isinstance(arm, ir.Operation):
        outcome, _ = yield call_function(frame, op, arm, arguments, runs, index)
    elif arm and arm.blocks:
        outcome = yield run_region(frame, op, arm, arguments, runs)
    return outcome
