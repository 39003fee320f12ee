"""`-refine-shapes`: every shape that can be proved, with symbols for the sizes that only a run decides."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.inferrer import Inferrer
from irtool.shapes.lattice import join
from irtool.structure.call_graph import CallGraph

from .findings import collect_findings, report_finding
from .frame import Facts, Frame, Runs
from .inputs import given_inputs
from .liveness import Liveness
from .retyping import Retyper
from .solver import Solver, true_rule

# A fact learned backward can sharpen earlier ops, whose results can teach more. Real models settle in two or three.
MAX_ROUNDS = 16


class Solution(NamedTuple):
    """`facts` holds for every call of a value's function. `sources` says what arrives at calls and control flow."""

    facts: Facts
    sources: Mapping[ir.Value, Mapping[ir.Value, None]]
    entries: Sequence[ir.Operation]
    call_graph: CallGraph
    inferrer: Inferrer
    inserted_casts: Collection[ir.Operation]


def run(module: ir.Module, *, input: str = "") -> None:
    refine(module, [spec for spec in input.split(";") if spec.strip()])


def refine(module: ir.Module, inputs: Sequence[str] = ()) -> Solution:
    """Refine the types of `module` and report its contradictions. After an error, the types are not all written."""
    call_graph = CallGraph(module.operation)
    entries = [function for function in call_graph.functions if _is_entry(function, call_graph)]
    given = given_inputs(module, entries, inputs)
    inferrer = Inferrer(true_rule)
    liveness = Liveness(call_graph)
    retyper = Retyper(call_graph)
    for _ in range(MAX_ROUNDS):
        solver = Solver(call_graph, inferrer, liveness, given)
        roots = solver.solve(entries)
        facts = _join_frames(roots)
        findings = collect_findings(roots)
        if any(finding.runs is Runs.ALWAYS for finding, _ in findings):
            break
        has_changed = retyper.write(facts, solver.sources, solver.failed | {each.op for each, _ in findings})
        if not has_changed or not (solver.needs_another_round or solver.failed or findings):
            break
    for finding, calls in findings:
        report_finding(module, finding, calls)
    return Solution(facts, solver.sources, entries, call_graph, inferrer, retyper.casts)


def _is_entry(function: ir.Operation, call_graph: CallGraph) -> bool:
    """Whether something that we cannot see may call `function`, with any arguments that its type admits."""
    holders = [call_graph.holder[op] for op in call_graph.references.get(function, ())]
    is_only_called = bool(holders) and all(holder.name == "func.func" for holder in holders)
    is_private = function.attributes.get("sym_visibility") is ir.StringAttr("private")
    return ir.has_body(function) and not (is_private and is_only_called)


def _join_frames(roots: list[Frame]) -> Facts:
    facts = Facts()
    frames = list(roots)
    seen = set(roots)
    functions: set[ir.Operation] = set()
    for frame in frames:
        if frame.function in functions:
            facts.update({value: join(facts.get(value, fact), fact) for value, fact in frame.facts.items()})
        else:
            facts.update(frame.facts)
        functions.add(frame.function)
        for callee in frame.callees.values():
            if callee not in seen:
                seen.add(callee)
                frames.append(callee)
    return facts
