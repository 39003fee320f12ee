"""Solving a module again and again, until what one round finds no longer helps the next."""

from collections.abc import Sequence

from irtool import ir
from irtool.analysis import Analysis, Entry, Facts, Finding, Invocation, Requirement, Runs
from irtool.analysis.inputs import inputs_of_function
from irtool.analysis.names import symbols_in
from irtool.opdefs.definition import Trait
from irtool.opdefs.inferrer import Inferrer
from irtool.opdefs.parts import rule
from irtool.shapes.lattice import join
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import has_trait

from .assignments import reshaped_variables
from .context import Context, Premises
from .doubts import values_after
from .findings import collect_findings, diagnostic_of
from .frame import Frame
from .given import given_inputs
from .program import Program
from .solver import solve

# A fact learned backward can sharpen earlier ops, whose results can teach more. Real models need two or three.
MAX_ROUNDS = 16
RESTARTS_WITH_SIZES = 4


class Rounds:
    """`analysis` is complete once `run` has returned. The module is then as it was.

    Unless it `learns_from_uses`, a fact rests only on the ops before it, and holds even in a run that fails later.
    """

    def __init__(self, module: ir.Module, specs: Sequence[str], *, learns_from_uses: bool = True) -> None:
        program = Program(module)
        call_graph = program.call_graph
        self._entries = [function for function in call_graph.functions if _is_entry(function, call_graph)]
        self._inputs_of = {each: list(inputs_of_function(module, call_graph, each)) for each in self._entries}
        inputs = {each.value: each for listed in self._inputs_of.values() for each in listed}
        self.analysis = Analysis(module, call_graph, Inferrer(lambda op, _: rule.find(op)), inputs)
        self._premises = Premises(self.analysis, program, given_inputs(self.analysis, specs), learns_from_uses)
        self._earlier: dict[ir.Operation, list[Requirement]] = {}
        self._warnings: dict[ir.Operation, Finding] = {}
        self.failed: set[ir.Operation] = set()
        """The ops that are valid only with the operand types that they were declared with."""
        self.opened: set[ir.Value] = set()
        """The values whose declared shape was not believed."""

    def run(self) -> Analysis:
        try:
            context, roots, findings = self._iterate()
            self.opened.update(self._premises.types.opened)
        finally:
            self._premises.types.remove()
        analysis = self.analysis
        self.failed = context.failed | {finding.op for finding in findings}
        analysis.sources = context.sources
        analysis.entries = [self._entry(frame) for frame in roots[: len(self._entries)]]
        warnings = [finding for op, finding in self._warnings.items() if op not in self.failed]
        analysis.findings = sorted([*findings, *warnings], key=lambda finding: finding.op.position)
        analysis.diagnostics = list(dict.fromkeys(diagnostic_of(analysis, each) for each in analysis.findings))
        return analysis

    def _iterate(self) -> tuple[Context[Frame], list[Frame], list[Finding]]:
        rounds = restarts = 0
        while True:
            context, roots = solve(self._premises, self._entries)
            facts = self.analysis.facts = _join_frames(roots)
            if self._stop_believing(context, facts, restarts):
                rounds, restarts = 0, restarts + 1
                continue
            findings, rounds = collect_findings(roots), rounds + 1
            has_error = any(finding.runs is Runs.ALWAYS for finding in findings)
            may_gain = context.needs_another_round or context.failed or findings
            if has_error or rounds == MAX_ROUNDS or not may_gain or not self._premises.types.sharpen(facts):
                return context, roots, findings
            for frame in roots:
                self._earlier.setdefault(frame.function, []).extend(frame.requirements.values())

    def _stop_believing(self, context: Context[Frame], facts: Facts, restarts: int) -> bool:
        """Open the types that this round has cast doubt on. If there are any, all must be worked out again."""
        premises = self._premises
        reshaped = reshaped_variables(context, facts, keeps_sizes=restarts < RESTARTS_WITH_SIZES)
        doubted = [value for value in context.doubted if value not in premises.types.opened]
        if not reshaped and not doubted:
            return False
        for value, warning in context.doubted.items():
            if warning and isinstance(value.owner, ir.Operation):
                self._warnings.setdefault(value.owner, Finding(value.owner, Runs.MAYBE, warning))
        premises.reshaped.update(reshaped)
        premises.types.open(values_after(context, [*doubted, *reshaped]))
        premises.given.update(premises.given_unranked)  # A rank may have come from a type that is now in doubt.
        self._earlier.clear()
        return True

    def _entry(self, frame: Frame) -> Entry:
        """A type that an earlier round sharpened no longer shows which op required that, so its requirements count."""
        values = [each.value for each in self._inputs_of[frame.function]]
        inputs = {value: self._premises.given.get(value) or frame.facts[value] for value in values}
        symbols = {symbol for fact in inputs.values() for symbol in symbols_in(fact.shape)}
        final, frame.requirements = frame.requirements.values(), {}
        for requirement in self._earlier.get(frame.function, ()):
            if isinstance(requirement.condition, bool) or requirement.condition.symbols <= symbols:
                frame.record(requirement)
        for requirement in final:
            frame.record(requirement)
        # A contradiction is a finding already.
        kept = [each for each in frame.requirements.values() if each.condition is not False or each.for_nonempty_result]
        return Entry(frame.function, inputs, kept, frame.data_decides, frame)


def _is_entry(function: ir.Operation, call_graph: CallGraph) -> bool:
    """Whether something that we cannot see may call `function`, with any arguments that its type admits."""
    holders = [call_graph.holder[op] for op in call_graph.references.get(function, ())]
    is_only_called = bool(holders) and all(has_trait(holder, Trait.FUNCTION) for holder in holders)
    is_private = function.attributes.get("sym_visibility") is ir.StringAttr("private")
    return ir.has_body(function) and not (is_private and is_only_called)


def _join_frames(roots: list[Frame]) -> Facts:
    facts = Facts()
    invocations: list[Invocation] = list(roots)
    seen = set(invocations)
    functions: set[ir.Operation] = set()
    for each in invocations:
        if each.function in functions:
            facts.update({value: join(facts.get(value, fact), fact) for value, fact in each.facts.items()})
        else:
            facts.update(each.facts)
        functions.add(each.function)
        for callee, _ in each.callees.values():
            if callee not in seen:
                seen.add(callee)
                invocations.append(callee)
    return facts
