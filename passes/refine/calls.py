"""Calls. A function is analysed once for each distinct set of arguments, and each call gets its own result."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from irtool import ir
from irtool.analysis import Callee
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Claim, Condition, Dim, Expr, ShapeError
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import map_expressions
from irtool.shapes.polynomial import Symbol, of_atom
from irtool.structure.queries import Body, blocks_of, exits_of, passed_operands, passed_span
from irtool.structure.tasks import Task

from .backward import learn_ranks
from .declared import declared
from .frame import Frame, Summary
from .functions import analyse_function
from .regions import run_region, runs_under
from .variables import without_assignments
from .widening import outline

# Calls can multiply the distinct arguments at each level. Past this many analyses of a function (and a few for each
# place that calls it), it is analysed with a symbol for every size; past twice as many, for its declared types.
ANALYSES_PER_FUNCTION = 16
ANALYSES_PER_REFERENCE = 4


def run_call(frame: Frame, op: ir.Operation) -> Task[None]:
    (function,) = frame.program.call_graph.bodies(op)
    operands = passed_operands(op)
    summary = Summary(())
    if isinstance(function, ir.Operation):
        summary, required = yield call_function(frame, op, function, frame.operands(op)[passed_span(op)])
        link_body(frame, function, operands, op.results)
        if learn_argument_ranks(frame, op, operands, required):
            yield run_call(frame, op)
            return
        frame.learn(op, summary.equalities)
    frame.diverges |= summary.diverges
    define_results(frame, op, summary.results)


def learn_argument_ranks(
    frame: Frame, op: ir.Operation, operands: Sequence[ir.Value | None], required: Tensors
) -> bool:
    ranks = [
        (operand, len(fact.shape))
        for operand, fact in zip(operands, required, strict=False)
        if operand and fact.shape and frame.facts[operand].shape is None
    ]
    return bool(ranks) and learn_ranks(frame, op, ranks)


def define_results(frame: Frame, op: ir.Operation, results: Tensors) -> None:
    """Record the results of an op that runs other code, or its declared types if they are not all there."""
    if len(results) != len(op.results):
        results = declared(op.results)
    frame.define(op, op.results, map(without_assignments, results) if op in frame.program.variables.writes else results)


def link_body(frame: Frame, body: Body, operands: Sequence[ir.Value], results: Sequence[ir.Value]) -> None:
    for entry in blocks_of(body)[:1]:
        frame.context.link(entry.arguments, operands)
    for exit in exits_of(body):
        frame.context.link(results, exit.operands)


def run_body(
    frame: Frame, op: ir.Operation, position: int, body: Body, arguments: Tensors, guard: Claim
) -> Task[Summary]:
    """Analyse the region or the function at this position among those of `op`. It runs if `guard` holds."""
    summary = Summary(())
    with frame.scope(runs_under(guard), guard):
        if isinstance(body, ir.Operation):
            summary, _ = yield call_function(frame, op, body, arguments, position, is_sure=guard is True)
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
        frame.data_decides = True
        return Summary(tuple(map(tensor_of, ir.function_type(function).results))), ()
    formals = function.body.arguments
    if len(arguments) == len(formals):
        pairs = zip(arguments, formals, strict=True)
        arguments = tuple([frame.checked(op, fact, formal.type, learn=is_sure) for fact, formal in pairs])
    else:
        arguments = declared(formals)
    called, sizes = yield _find_frame(frame, function, arguments)
    callee = frame.callees[op, position] = Callee(called, sizes)
    frame.reached.setdefault((called, frame.runs), op)
    _inherit_requirements(frame, op, called, callee)
    results, equalities, diverges = called.summary
    shared = [pair for pair in equalities if _are_of_arguments(_symbols_of(pair), callee)]
    equalities = [(callee.translate(a), callee.translate(b)) for a, b in shared]
    results = tuple([map_expressions(fact, callee.translate) for fact in results])
    return Summary(results, equalities, diverges), called.arguments


def _find_frame(frame: Frame, function: ir.Operation, arguments: Tensors) -> Task[tuple[Frame, dict[Symbol, Dim]]]:
    """The analysis that serves these arguments, and the sizes that its own symbols for them stand for."""
    context = frame.context
    if call_in_cycle := context.open_cycles.get(function):
        return (yield call_in_cycle(function, arguments)), {}
    frames = context.frames.setdefault(function, {})
    references = context.premises.programs[function].call_graph.references.get(function, ())
    budget = ANALYSES_PER_FUNCTION + ANALYSES_PER_REFERENCE * len(references)
    key = arguments
    if key not in frames and len(frames) >= budget:
        key = tuple(map(outline, arguments))
    if key not in frames and len(frames) >= 2 * budget:
        key = declared(function.body.arguments)
    called = frames.get(key)
    if called is None:
        called = frames[key] = yield analyse_function(context, function, key)
    return called, {} if key is arguments else _actual_sizes(called, arguments)


def _actual_sizes(called: Frame, arguments: Tensors) -> dict[Symbol, Dim]:
    actual: dict[Symbol, Dim] = {}
    for formal, fact in zip(called.function.body.arguments, arguments, strict=True):
        for size, given in zip(called.facts[formal].shape or (), fact.shape or (), strict=False):
            if isinstance(size, Expr) and isinstance(size.atom, Symbol) and given is not UNKNOWN:
                actual[size.atom] = given
    return actual


def _inherit_requirements(frame: Frame, op: ir.Operation, called: Frame, callee: Callee) -> None:
    if called.function in frame.context.open_cycles:
        frame.data_decides = True  # Its arguments are a join over calls that are still to be found.
        return
    frame.data_decides |= called.data_decides
    for requirement in called.requirements.values():
        claim = _for_caller(requirement.condition, callee)
        if claim is None:
            frame.data_decides = True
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
