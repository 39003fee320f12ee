"""Ops that run a body while a condition holds. Their types are checked, never relied on, to say what varies."""

from itertools import count
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Origin
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Dim, Enforcer, Tensor, less_equal
from irtool.shapes.lattice import compatible, fits, forget_newer, join
from irtool.shapes.polynomial import new_symbol, next_serial
from irtool.structure.queries import Body, blocks_of, exits_of, underlying, yielded
from irtool.structure.tasks import Task

from .calls import define_results, link_body, run_body
from .compiled_loops import require_fixed_shapes
from .declared import contradiction, declared, with_symbols
from .frame import Frame, Summary
from .induction import Induction
from .regions import truth_of
from .widening import enter_loop, hasten, widen


class _Pass(NamedTuple):
    """`returned` is what any iteration gives, and `iterations` their number."""

    induction: Induction
    returned: Tensors
    iterations: Dim
    is_entered: bool


def run_loop(frame: Frame, op: ir.Operation) -> Task[None]:
    condition, body = frame.program.call_graph.bodies(op)
    entry = frame.operands(op)
    # Only the outermost loop goes round again, for all inside it too, or time would be quadratic in the depth.
    is_outermost, frame.is_in_loop = not frame.is_in_loop, True
    for passes in count(1):
        last: _Pass = yield _run_pass(frame, op, entry, is_outermost)
        if not is_outermost or not frame.guessing_since:
            break
        frame.retract(frame.guessing_since)
        frame.guessing_since = None
        hasten(frame, passes, ((result, entry[result.index]) for result in op.results if _is_recomputed(body, result)))
    frame.is_in_loop = not is_outermost
    link_body(frame, condition, op.results, ())
    link_body(frame, body, op.results, op.results)
    frame.context.link(op.results, op.operands)
    define_results(frame, op, () if _forwards(condition) else _results(frame, op, entry, last))


def _forwards(condition: Body) -> bool:
    """A condition region may yield the values for the body, and for the results, after its verdict."""
    return isinstance(condition, ir.Region) and len(yielded(condition)) > 1


def _run_pass(frame: Frame, op: ir.Operation, entry: Tensors, is_outermost: bool) -> Task[_Pass]:
    """Analyse the condition and the body on a guess about the state, and set `guessing_since` unless it holds."""
    context, carried = frame.context, op.results
    condition, body = frame.program.call_graph.bodies(op)
    index = context.premises.iteration_symbol(op, carried[0]) if carried else new_symbol()
    induction = Induction(frame, index, next_serial())
    entry = _believed(frame, op, entry)
    head = enter_loop(frame, carried, entry)
    state = tuple(map(with_symbols, induction.advanced(carried, head, entry, index), carried))

    start = frame.checkpoint()
    verdict: Summary = yield run_body(frame, op, 0, condition, state, True)
    induction.restate_requirements(start)
    goes_on = truth_of(verdict.results[0]) if verdict.results else None
    is_entered = induction.at(goes_on, 0)

    start = frame.checkpoint()
    arguments = verdict.results[1:] if _forwards(condition) else state
    summary: Summary = yield run_body(frame, op, 1, body, arguments, is_entered)
    body_results = summary.results
    has_failed = op not in context.failed and _check_types(frame, op, entry, summary.results)
    summary = summary._replace(results=summary.results or declared(carried))
    # In a recursive function, the loop may run inside itself, where its symbol would stand for two numbers.
    is_stable = frame.function in frame.program.cycles or induction.check_steps(carried, state, entry, summary)
    summary = summary._replace(results=induction.without_index(summary.results))
    is_stable &= widen(frame, carried, head, summary, induction.serial, is_alone=is_outermost) and not has_failed
    iterations = induction.count(goes_on) if is_stable and not frame.guessing_since else UNKNOWN
    induction.restate_requirements(start, iterations)
    if frame.runners is Enforcer.XLA and is_stable and not frame.guessing_since:
        require_fixed_shapes(frame, op, entry, state, body_results)
    frame.data_decides |= frame.runners is Enforcer.KERNELS
    if not is_stable:
        frame.guessing_since = frame.guessing_since or frame.checkpoint()
    returned = tuple([forget_newer(fact, induction.serial) for fact in summary.results])
    is_sure = is_stable and not summary.diverges and (is_entered is True or bool(less_equal(1, iterations)))
    return _Pass(induction, returned, iterations, is_sure)


def _results(frame: Frame, op: ir.Operation, entry: Tensors, last: _Pass) -> Tensors:
    """What holds on entry and after any number of iterations, unless there is sure to be one, or sure to be none."""
    carried = op.results
    entry = _believed(frame, op, entry)
    if last.iterations == 0:
        return entry
    results = enter_loop(frame, carried, entry)
    if last.is_entered and len(last.returned) == len(results) and op not in frame.context.failed:
        results = tuple(map(_sharper, results, last.returned))
    if not any(map(frame.loop_steps.get, carried)):
        return results
    iterations = new_symbol(origin=Origin(carried[0], None)) if last.iterations is UNKNOWN else last.iterations
    return last.induction.advanced(carried, results, entry, iterations)


def _sharper(head: Tensor, returned: Tensor) -> Tensor:
    """The state after an iteration. Where the head already says all there is, it keeps its own terms."""
    return returned if head.shape is None or UNKNOWN in head.shape or head.handle else head


def _believed(frame: Frame, op: ir.Operation, entry: Tensors) -> Tensors:
    """A loop that contradicts the types of its bodies is known only as far as they and its operands agree."""
    if op not in frame.context.failed:
        return entry
    return tuple(map(join, declared(op.results), entry))


def _check_types(frame: Frame, loop: ir.Operation, entry: Tensors, returned: Tensors) -> bool:
    """Doubt the result types that the state does not bear out. Says whether it contradicts a body's arguments."""
    context = frame.context
    stated = context.premises.types.stated
    condition, body = frame.program.call_graph.bodies(loop)
    formals = [block.arguments for each in (body, condition) for block in blocks_of(each)[:1]]
    has_failed = False
    for result, *facts in zip(loop.results, entry, returned or entry, strict=False):
        arguments = [stated(each[result.index]) for each in formals if result.index < len(each)]
        if misfit := next(((fact, type) for fact in facts for type in arguments if not fits(fact, type)), None):
            has_failed = True
            if not compatible(misfit[0].shape, misfit[1].shape):
                frame.note_contradiction(loop, f"{contradiction(*misfit)} in '{loop.name}'.", is_sure=False)
        if fact := next((fact for fact in facts if not compatible(fact.shape, stated(result).shape)), None):
            context.doubted[result] = f"{contradiction(fact, stated(result))} in '{loop.name}'."
        elif arguments and _says_more(loop, stated(result), arguments[0], facts[0]):
            context.doubted.setdefault(result, "")
        elif not all(fits(fact, stated(result)) for fact in facts):
            has_failed = True
    if has_failed:
        context.failed.update([loop, *exits_of(body)])
    return has_failed


def _says_more(loop: ir.Operation, result: Tensor, argument: Tensor, entry: Tensor) -> bool:
    """Whether a result's type has a rank or a number that neither the body's argument nor the operand has.

    TensorFlow gives a loop that it rewrote for a gradient the types of what the body returns. Those are wrong when
    the body never runs.
    """
    if result.shape is None or (argument.shape is None and "shape_invariant" not in loop.attributes):
        return False
    if argument.shape is None and entry.shape is None:
        return True
    blank = (UNKNOWN,) * len(result.shape)
    sizes = zip(result.shape, argument.shape or blank, entry.shape or blank, strict=False)
    return any(isinstance(size, int) and stated is UNKNOWN and start != size for size, stated, start in sizes)


def _is_recomputed(body: Body, result: ir.Value) -> bool:
    """Whether the body returns anything but its own argument at this position."""
    position = result.index
    returned = [underlying(value) for exit in exits_of(body) for value in exit.operands[position : position + 1]]
    return any(value.owner is not blocks_of(body)[0] or value.index != position for value in returned)
