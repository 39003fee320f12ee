"""Solving a whole module: where it starts, and which handler takes which op."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Analysis, Entry, Facts, Finding, Runs
from irtool.analysis.inputs import inputs_of_function
from irtool.opdefs.definition import OpDef, Trait
from irtool.opdefs.inferrer import Inferrer
from irtool.opdefs.interfaces import Branch, Call, EmbeddedCall, Loop, RegionLoop, VariableAccess, Wrapper
from irtool.opdefs.parts import rule
from irtool.opdefs.registry import definition_of
from irtool.shapes import Shape
from irtool.shapes.lattice import join
from irtool.structure.call_graph import CallGraph
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import has_trait
from irtool.structure.tasks import Task, run_tasks

from .assignments import run_assignment, run_creation
from .attached import run_attached
from .branches import run_branches
from .calls import run_call
from .context import Context, Demands, Premises
from .datasets import run_iterator_start
from .doubts import Attempt, Doubts
from .embedded import run_callback, run_embedded
from .executor import run_graph
from .findings import collect_findings, diagnostic_of
from .frame import Frame
from .functions import analyse_function
from .given import given_inputs
from .global_tensors import bound_argument
from .liveness import EVERYTHING, NOTHING
from .loops import run_loop
from .plain_ops import run_naming_clipped, run_naming_elements, run_placeholder, run_plain
from .program import Program
from .region_loops import run_region_loop
from .regions import run_jump, run_wrapper

Handler = Callable[[Frame, ir.Operation], Task[None] | None]

_BY_INTERFACE: dict[type, Handler] = {
    Wrapper: run_wrapper,
    Call: run_call,
    Branch: run_branches,
    Loop: run_loop,
    RegionLoop: run_region_loop,
    EmbeddedCall: run_embedded,
}
_BY_TRAIT: dict[Trait, Handler] = {
    Trait.STARTS_ITERATOR: run_iterator_start,
    Trait.GRAPH: run_graph,
    Trait.INPUT: run_placeholder,
    Trait.NAMES_ELEMENTS: run_naming_elements,
    Trait.AT_LEAST_OPERANDS: run_naming_clipped,
}
_BY_VARIABLE_ROLE: dict[str, Handler] = {"create": run_creation, "assign": run_assignment}


class Solution(NamedTuple):
    """An analysis, with what it takes to write it into the types.

    The `failed` ops are valid only with the operand types that they were declared with. The `kept` values
    keep their types. A loop's result may say no more than its shape in `limits`.
    """

    analysis: Analysis
    failed: Collection[ir.Operation]
    kept: Collection[ir.Value]
    limits: Mapping[ir.Value, Shape]


def solve(
    module: ir.Module, specs: Sequence[str] = (), *, learns_from_uses: bool = True, assumes_bounds: bool = False
) -> Solution:
    """It leaves the module as it is.

    Unless it `learns_from_uses`, a fact rests only on the ops before it, and holds even in a run that fails later.
    If it `assumes_bounds` on the inputs' sizes, they are in `Analysis.bounds`.
    """
    program = Program(module)
    call_graph = program.call_graph
    entries = [function for function in call_graph.functions if _is_entry(function, call_graph)]
    inputs = {each.value: each for function in entries for each in inputs_of_function(module, call_graph, function)}
    analysis = Analysis(module, call_graph, Inferrer(lambda op, _: rule.find(op)), inputs)
    premises = Premises(analysis, program, given_inputs(analysis, specs), learns_from_uses)
    if not assumes_bounds:
        return _solve(premises, entries)
    with analysis.bounds:
        return _solve(premises, entries)


def _is_entry(function: ir.Operation, call_graph: CallGraph) -> bool:
    """Whether something that we cannot see may call `function`, with any arguments that its type admits."""
    holders = [call_graph.holder[op] for op in call_graph.references.get(function, ())]
    is_only_called = bool(holders) and all(has_trait(holder, Trait.FUNCTION) for holder in holders)
    is_private = function.attributes.get("sym_visibility") is ir.StringAttr("private")
    return ir.has_body(function) and not (is_private and is_only_called)


def _solve(premises: Premises, entries: list[ir.Operation]) -> Solution:
    analysis, doubts = premises.analysis, Doubts(premises, partial(_attempt, premises, entries))
    context, roots, frames, analysis.facts = doubts.settle()
    findings = collect_findings(roots)
    failed = context.failed | {finding.op for finding in findings}
    findings += [Finding(op, Runs.MAYBE, warning) for op, warning in doubts.warnings.items() if op not in failed]
    analysis.findings = sorted(findings, key=lambda finding: finding.op.position)
    analysis.sources = context.sources
    analysis.entries = _entries_of(context, roots[: len(entries)])
    analysis.diagnostics = list(dict.fromkeys(diagnostic_of(analysis, each) for each in analysis.findings))
    return Solution(analysis, failed, set(filter(doubts.keeps_type, doubts.values)), doubts.limits(frames))


def _attempt(premises: Premises, entries: list[ir.Operation]) -> Attempt:
    context = Context[Frame](premises, _Dispatcher().visit)
    roots = [
        _start_from(context, each, Demands(EVERYTHING, NOTHING if FETCH_ANY in each.attributes else EVERYTHING))
        for each in entries
    ]
    # Callers come first here. What is left is called only from unreachable blocks, or by itself.
    for group in reversed(context.premises.program.call_graph.components):
        if ir.has_body(group[0]) and not any(function in context.frames for function in group):
            roots.append(_start_from(context, group[0], Demands(NOTHING, NOTHING)))
    context.release()
    frames = _frames_from(roots)
    return Attempt(context, roots, frames, _joined_facts(frames))


def _start_from(context: Context[Frame], function: ir.Operation, demands: Demands) -> Frame:
    premises = context.premises
    program, formals = premises.program, function.body.arguments
    arguments = []
    for formal, stated in zip(formals, premises.declared(formals), strict=True):
        fact = premises.reshaped.get(formal) or premises.given.get(formal, stated)
        arguments.append(bound_argument(program.call_graph, program.variables, formal, fact))
    frame = run_tasks(analyse_function(context, function, (tuple(arguments), demands), True))
    frame.facts.update(zip(formals, frame.arguments, strict=False))
    context.frames.setdefault(function, {})
    return frame


def _frames_from(roots: list[Frame]) -> list[Frame]:
    """Those of the last visit of each call."""
    frames, seen = list(roots), set(roots)
    for frame in frames:
        for callee, _ in frame.callees.values():
            if isinstance(callee, Frame) and callee not in seen:
                seen.add(callee)
                frames.append(callee)
    return frames


def _joined_facts(frames: list[Frame]) -> Facts:
    facts = Facts()
    functions: set[ir.Operation] = set()
    for frame in frames:
        if frame.function in functions:
            facts.update({value: join(facts.get(value, fact), fact) for value, fact in frame.facts.items()})
        else:
            facts.update(frame.facts)
        functions.add(frame.function)
    return facts


def _entries_of(context: Context[Frame], frames: list[Frame]) -> list[Entry]:
    inputs: dict[ir.Operation, list[ir.Value]] = {frame.function: [] for frame in frames}
    for value, source in context.premises.analysis.inputs.items():
        inputs[source.function].append(value)
    entries = []
    for frame in frames:
        facts = {value: context.inputs.get(value) or frame.facts[value] for value in inputs[frame.function]}
        # A contradiction is a finding already.
        requirements = frame.ledger.requirements.values()
        kept = [each for each in requirements if each.condition is not False or each.for_nonempty_result]
        entries.append(Entry(frame.function, facts, kept, bool(frame.ledger.undecided), frame))
    return entries


class _Dispatcher:
    def __init__(self) -> None:
        self._handlers: dict[str, Handler | None] = {}

    def visit(self, frame: Frame, op: ir.Operation) -> Task[None] | None:
        if op.name not in self._handlers:
            self._handlers[op.name] = _handler_of(definition_of(op.name))
        if handler := self._handlers[op.name]:
            return handler(frame, op)
        if op.successors:
            return run_jump(frame, op)
        if op in frame.premises.callbacks:
            return run_callback(frame, op)
        if op.regions or op in frame.program.call_graph.holder:
            return run_attached(frame, op)
        run_plain(frame, op)
        return None


def _handler_of(definition: OpDef) -> Handler | None:
    interface = definition.interface
    for trait, handler in _BY_TRAIT.items():
        if trait in definition.traits:
            return handler
    if isinstance(interface, VariableAccess):
        return _BY_VARIABLE_ROLE.get(interface.role)
    return _BY_INTERFACE.get(type(interface))
