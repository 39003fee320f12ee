"""Calls. A function is analysed once for each distinct call, and each call gets its own result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from irtool import ir
from irtool.analysis import Callee, Invocation, Runs
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Loop
from irtool.shapes import UNKNOWN, Claim, Condition, Dim, Expr, ShapeError, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import map_expressions
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import (
    Body,
    blocks_of,
    exits_of,
    interface_of,
    is_control_flow,
    passed_operands,
    passed_span,
)
from irtool.structure.tasks import Task

from .context import Call, Demands
from .frame import Frame, Summary
from .functions import analyse_function
from .guess import outline
from .liveness import EFFECTS, EVERYTHING, NOTHING
from .ranks import require_ranks
from .regions import run_region
from .variables import without_assignments

# Calls can multiply the distinct arguments at each level. So a function has this many analyses, and a quarter as many
# for each place that calls it, before calls begin to share them.
ANALYSES_PER_FUNCTION = 16


def run_call(frame: Frame, op: ir.Operation) -> Task[None]:
    (function,) = frame.program.call_graph.bodies(op)
    operands = passed_operands(op)
    summary = Summary(())
    if isinstance(function, ir.Operation):
        summary, required = yield call_function(frame, op, function, frame.operands(op)[passed_span(op)])
        link_body(frame, function, operands, op.results)
        if require_argument_ranks(frame, op, operands, required):
            return
        frame.learn(op, summary.equalities)
    frame.diverges |= summary.diverges
    define_results(frame, op, summary.results)


def require_argument_ranks(
    frame: Frame, op: ir.Operation, operands: Sequence[ir.Value | None], required: Tensors
) -> bool:
    """Says whether the callee requires a rank that an operand lacked. The call is then retried."""
    ranks = [
        (operand, len(fact.shape))
        for operand, fact in zip(operands, required, strict=False)
        if operand and fact.shape and frame.facts[operand].shape is None
    ]
    return bool(ranks) and require_ranks(frame, op, ranks)


def define_results(frame: Frame, op: ir.Operation, results: Tensors) -> None:
    """Record the results of an op that runs other code, or its declared types if they are not all there."""
    if len(results) != len(op.results):
        results = frame.premises.declared(op.results)
    frame.define(op, op.results, map(without_assignments, results) if op in frame.program.variables.writes else results)


def link_body(frame: Frame, body: Body, operands: Sequence[ir.Value], results: Sequence[ir.Value]) -> None:
    for entry in blocks_of(body)[:1]:
        frame.context.link(entry.arguments, operands)
    for exit in exits_of(body):
        frame.context.link(results, exit.operands)


def run_body(
    frame: Frame, op: ir.Operation, position: int, body: Body, arguments: Tensors, is_sure: bool
) -> Task[Summary]:
    """Analyse the region or the function at this position among those of `op`. See `call_function`."""
    summary = Summary(())
    if isinstance(body, ir.Operation):
        summary, _ = yield call_function(frame, op, body, arguments, position, is_sure)
    elif body and body.blocks:
        summary = yield run_region(frame, op, body, arguments)
    return summary


def call_function(
    frame: Frame, op: ir.Operation, function: ir.Operation, arguments: Tensors, position: int = 0, is_sure: bool = True
) -> Task[tuple[Summary, Tensors]]:
    """The summary in the caller's terms, and the arguments with the ranks that the callee requires.

    If the call `is_sure` to happen when `op` runs, the types of the callee's arguments hold in the caller too.
    """
    if not ir.has_body(function):
        frame.ledger.undecided.add(op)
        return Summary(tuple(map(tensor_of, ir.function_type(function).results))), ()
    formals = function.body.arguments
    if len(arguments) == len(formals):
        pairs = zip(arguments, formals, strict=True)
        arguments = tuple([frame.checked(op, fact, formal, learn=is_sure) for fact, formal in pairs])
    else:
        arguments = frame.premises.declared(formals)
    called, sizes = yield _find_frame(frame, function, (arguments, _demands_on(frame, op, position)))
    callee = frame.callees[op, position] = Callee(called, sizes)
    if not frame.is_speculating:
        frame.ledger.calls.setdefault((called, Runs.ALWAYS), op)
    _inherit_requirements(frame, op, called, callee)
    results, equalities, diverges = called.summary
    shared = [pair for pair in equalities if _are_of_arguments(_symbols_of(pair), callee)]
    equalities = [(callee.translate(a), callee.translate(b)) for a, b in shared]
    results = tuple([map_expressions(fact, callee.translate) for fact in results])
    return Summary(results, equalities, diverges), called.arguments


def _demands_on(frame: Frame, op: ir.Operation, position: int) -> Demands:
    """What `op` needs of the function at this position among its own."""
    if not is_control_flow(op):
        return Demands(EVERYTHING, EVERYTHING)
    liveness, (needed, certain) = frame.program.liveness, frame.demands
    demands = [liveness.demand_at(op, needed)]
    if frame.is_root and FETCH_ANY in frame.function.attributes:  # Any one result may be all that is fetched.
        demands.append(EVERYTHING if len(op.results) == 1 else EFFECTS)
    else:
        demands.append(demands[0] if certain == needed else liveness.demand_at(op, certain))
    is_condition = position == 0 and isinstance(interface_of(op), Loop)
    return Demands(*[EVERYTHING if demand and is_condition else demand for demand in demands])


def _find_frame(frame: Frame, function: ir.Operation, call: Call) -> Task[tuple[Frame, dict[Symbol, Dim]]]:
    """The analysis that serves this call, and the sizes that its own symbols for the arguments stand for."""
    context = frame.context
    if call_in_cycle := context.open_cycles.get(function):
        return (yield call_in_cycle(function, call)), {}
    frames = context.frames.setdefault(function, {})
    references = frame.premises.programs[function].call_graph.references.get(function, ())
    budget = ANALYSES_PER_FUNCTION * (4 + len(references)) // 4
    for share, key in enumerate(_ever_vaguer(frame, function, call), 1):
        if key in frames or len(frames) < share * budget:
            break
    called = frames.get(key)
    if called is None:
        called = frames[key] = yield analyse_function(context, function, key)
    return called, {} if key is call else actual_sizes(called, call[0])


def _ever_vaguer(frame: Frame, function: ir.Operation, call: Call) -> Iterator[Call]:
    arguments, demands = call
    yield call
    yield tuple(map(outline, arguments)), demands
    declared = frame.premises.declared(function.body.arguments)
    yield declared, demands
    yield declared, Demands(NOTHING, NOTHING)


def actual_sizes(called: Invocation, arguments: Sequence[Tensor]) -> dict[Symbol, Dim]:
    actual: dict[Symbol, Dim] = {}
    for formal, fact in zip(called.function.body.arguments, arguments, strict=True):
        for size, given in zip(called.facts[formal].shape or (), fact.shape or (), strict=False):
            if isinstance(size, Expr) and isinstance(size.atom, Symbol) and given is not UNKNOWN:
                actual[size.atom] = given
    return actual


def _inherit_requirements(frame: Frame, op: ir.Operation, called: Frame, callee: Callee) -> None:
    if called.function in frame.context.open_cycles:
        frame.ledger.undecided.add(op)  # Its arguments are a join over calls that are still to be found.
        return
    if called.ledger.undecided:
        frame.ledger.undecided.add(op)
    for requirement in called.ledger.requirements.values():
        claim = _for_caller(requirement.condition, callee)
        if claim is None:
            frame.ledger.undecided.add(op)
        elif claim is not True:
            frame.require(requirement._replace(condition=claim, site=op))
            if claim is False and requirement.condition is not False and not requirement.for_nonempty_result:
                message = f"The sizes that this call passes do not fit '{requirement.op.name}'."
                frame.note_contradiction(op, message, requirement.is_sure)


def _for_caller(condition: Condition | bool, callee: Callee) -> Claim:
    """None for a condition on a size that only the callee knows."""
    called = callee.invocation
    if isinstance(condition, bool) or all(symbol.serial < called.serial for symbol in condition.symbols):
        return condition

    def explained(symbol: Symbol) -> Dim:
        is_own = not _are_of_arguments([symbol], callee)
        return called.equalities.resolve_dim(of_atom(symbol)) if is_own else of_atom(symbol)

    with suppress(ShapeError):
        claim = condition.substituted(lambda dim: substitute(dim, explained))
        if isinstance(claim, Condition) and _are_of_arguments(claim.symbols, callee):
            return claim.substituted(callee.translate)
        return True if claim is True else None
    return None


def _symbols_of(dims: Iterable[Dim]) -> list[Symbol]:
    return [symbol for dim in dims if isinstance(dim, Expr) for symbol in dim.symbols]


def _are_of_arguments(symbols: Iterable[Symbol], callee: Callee) -> bool:
    return all(symbol.serial < callee.invocation.serial or symbol in callee.sizes for symbol in symbols)
