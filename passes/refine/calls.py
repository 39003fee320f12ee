"""Calls. A function is analysed once for each distinct set of arguments, and each call gets its own result."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import UNKNOWN, Dim, Expr, ShapeError, Tensor
from irtool.shapes.dims import substitute
from irtool.shapes.lattice import forget_newer, map_expressions
from irtool.shapes.polynomial import Symbol, new_symbol, of_atom
from irtool.structure.call_graph import CALLEE_ATTRIBUTES, call_arguments
from irtool.structure.tasks import Task

from .backward import learn_rank
from .frame import Frame, Outcome, Runs, declared
from .functions import analyse_function
from .structure import Arm, blocks_of, exits_of
from .variables import without_assignments

# Calls can multiply the distinct arguments at each level. Past this many analyses of a function (and a few for each
# place that calls it), it is analysed with a symbol for every size; past twice as many, for its declared types.
ANALYSES_PER_FUNCTION = 16
ANALYSES_PER_REFERENCE = 4


def run_call(frame: Frame, op: ir.Operation) -> Task[None]:
    function = frame.solver.call_graph.function(op, CALLEE_ATTRIBUTES[op.name])
    operands = call_arguments(op)
    outcome = Outcome(())
    if function:
        arguments = frame.solver.variables.operands(frame, op)[: len(operands)]
        outcome, required = yield call_function(frame, op, function, arguments, Runs.ALWAYS)
        link_arm(frame, function, operands, op.results)
        ranks = [(operand, fact.rank) for operand, fact in zip(operands, required, strict=False)]
        if any([learn_rank(frame, op, operand, rank) for operand, rank in ranks if rank]):  # noqa: C419
            yield run_call(frame, op)
            return
        if outcome.equalities:
            frame.learn(op, outcome.equalities)
    frame.diverges |= outcome.diverges
    define_results(frame, op, outcome.results)


def define_results(frame: Frame, op: ir.Operation, results: Tensors) -> None:
    """Record the results of an op that runs other code, or its declared types if they are not all there."""
    if len(results) != len(op.results):
        results = declared(op.results)
    frame.define(op, op.results, map(without_assignments, results) if op in frame.solver.variables.writes else results)


def link_arm(frame: Frame, arm: Arm, operands: Sequence[ir.Value], results: Sequence[ir.Value]) -> None:
    for entry in blocks_of(arm)[:1]:
        frame.solver.link(entry.arguments, operands)
    for exit in exits_of(arm):
        frame.solver.link(results, exit.operands)


def call_function(
    frame: Frame, op: ir.Operation, function: ir.Operation, arguments: Tensors, runs: Runs, arm: int = 0
) -> Task[tuple[Outcome, Tensors]]:
    """The outcome in the caller's terms, and the arguments with the ranks that the callee requires."""
    signature = ir.function_type(function)
    if not ir.has_body(function):
        return Outcome(tuple(map(tensor_of, signature.results))), ()
    outer, frame.runs = frame.runs, max(frame.runs, runs)
    if len(arguments) == len(signature.inputs):
        arguments = tuple(
            frame.checked(op, fact, type, learn=runs is Runs.ALWAYS)
            for fact, type in zip(arguments, signature.inputs, strict=True)
        )
    else:
        arguments = declared(function.body.arguments)
    runs, frame.runs = frame.runs, outer
    callee, actual_sizes = yield _find_frame(frame, function, arguments)
    frame.callees[op, function, arm] = callee
    frame.reached.setdefault((callee, runs), op)
    return _translate(callee, actual_sizes), callee.arguments


def _find_frame(frame: Frame, function: ir.Operation, arguments: Tensors) -> Task[tuple[Frame, dict[Symbol, Dim]]]:
    """The analysis that serves these arguments, and the sizes that its own symbols for them stand for."""
    solver = frame.solver
    if cycle := solver.open_cycles.get(function):
        return (yield cycle.call(function, arguments)), {}
    frames = solver.frames.setdefault(function, {})
    budget = ANALYSES_PER_FUNCTION + ANALYSES_PER_REFERENCE * len(solver.call_graph.references.get(function, ()))
    key = arguments
    if key not in frames and len(frames) >= budget:
        key = tuple(map(_outline, arguments))
    if key not in frames and len(frames) >= 2 * budget:
        key = declared(function.body.arguments)
    callee = frames.get(key)
    if callee is None:
        callee = frames[key] = yield analyse_function(solver, function, key)
    return callee, {} if key is arguments else _actual_sizes(callee, arguments)


def _outline(fact: Tensor) -> Tensor:
    shape = fact.shape and (UNKNOWN,) * len(fact.shape)
    return forget_newer(Tensor(shape, fact.dtype, None, fact.handle and fact.handle._replace(kind="", slots=())), -1)


def _actual_sizes(callee: Frame, arguments: Tensors) -> dict[Symbol, Dim]:
    actual: dict[Symbol, Dim] = {}
    for formal, fact in zip(callee.function.body.arguments, arguments, strict=True):
        for size, given in zip(callee.facts[formal].shape or (), fact.shape or (), strict=False):
            if isinstance(size, Expr) and isinstance(size.atom, Symbol) and given is not UNKNOWN:
                actual[size.atom] = given
    return actual


def _translate(callee: Frame, sizes: dict[Symbol, Dim]) -> Outcome:
    """The callee's own symbols stand for other sizes on each call, so each call gets new ones."""

    def rename(symbol: Symbol) -> Dim:
        if symbol not in sizes:
            sizes[symbol] = new_symbol(origin=symbol.origin) if symbol.serial > callee.serial else of_atom(symbol)
        return sizes[symbol]

    def translated(dim: Dim) -> Dim:
        if not isinstance(dim, Expr) or dim.newest.serial < callee.serial:
            return dim
        for symbol in sorted(dim.symbols, key=lambda symbol: symbol.serial):
            rename(symbol)
        try:
            return substitute(dim, rename)
        except ShapeError:
            return UNKNOWN

    results, equalities, diverges = callee.outcome
    shared = [(translated(a), translated(b)) for a, b in equalities if _is_about_arguments((a, b), callee, sizes)]
    return Outcome(tuple([map_expressions(fact, translated) for fact in results]), shared, diverges)


def _is_about_arguments(dims: Sequence[Dim], callee: Frame, sizes: dict[Symbol, Dim]) -> bool:
    symbols = [symbol for dim in dims if isinstance(dim, Expr) for symbol in dim.symbols]
    return all(symbol.serial < callee.serial or symbol in sizes for symbol in symbols)
