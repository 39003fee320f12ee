"""`-fold-shapes`: compute each size once or not at all, and remove the ops that shapes prove idle."""

from functools import partial

from irtool import ir
from irtool.analysis import Analysis
from irtool.dialects.tf.shape_folding import Edit, plan_edit
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Trait
from irtool.rewrite import Rewriter
from irtool.rewrite.evaluation import attributes_of
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Tensor
from irtool.structure.queries import has_trait

from ..refine.solver import solve
from .simplifiers import canonicalizer


def run(module: ir.Module) -> bool:
    """Fold shape arithmetic, and remove idle reshapes, broadcasts, asserts and branches."""
    # Learn nothing from what ops require, or an assertion would prove itself true and be removed.
    analysis = solve(module, learns_from_uses=False).analysis
    if analysis.has_errors:
        module.diagnostics += analysis.diagnostics
        return False
    rewriter = Rewriter()
    for edit in planned_edits(analysis, rewriter):
        edit(rewriter)
    return canonicalizer().run([module.operation]) or rewriter.edits > 0


def planned_edits(analysis: Analysis, rewriter: Rewriter) -> list[Edit]:
    """The edits, last op first, since an edit may use the ops before its own, and may erase those inside it."""
    planner = _Planner(analysis, rewriter)
    return [edit for op in analysis.module.walk() if op.operands and (edit := planner.plan(op))][::-1]


class _Planner:
    """Decides the edit for each op. It must be given the ops in the order of the text."""

    def __init__(self, analysis: Analysis, rewriter: Rewriter) -> None:
        self.analysis = analysis
        self.rewriter = rewriter
        self.failing = {finding.op for finding in analysis.findings}
        """The ops that cannot run. They pass the verifier only while their operands' types stay vague."""
        self.earliest: dict[tuple[ir.Block | None, Tensor], ir.Value] = {}

    def plan(self, op: ir.Operation) -> Edit | None:
        if op in self.failing or not self.rewriter.may_drop_operands(op):
            return None
        is_computed = not op.regions and not has_trait(op, Trait.INPUT) and not self.rewriter.purities.of(op).uses_state
        known = {result: other for result in op.results if is_computed and (other := self._stand_in(result, op.block))}
        return partial(_replace_results, op, known) if known else plan_edit(op, self.analysis)

    def _stand_in(self, value: ir.Value, block: ir.Block | None) -> ir.Attribute | ir.Value | None:
        """A constant with the elements of `value`, or an earlier value of its block with the same expressions."""
        fact = self.analysis[value]
        if fact.value is None or UNKNOWN in fact.value or not (fact.dtype in INTEGER_DTYPES or fact.dtype == "i1"):
            return None
        if not isinstance(value.type, ir.TensorType) or is_ref(value.type) or not self.failing.isdisjoint(value.users):
            return None
        if constants := attributes_of([fact]):
            return constants[0]
        earliest = self.earliest.setdefault((block, fact), value)
        return None if earliest.owner is value.owner else earliest


def _replace_results(op: ir.Operation, known: dict[ir.Value, ir.Attribute | ir.Value], rewriter: Rewriter) -> None:
    rewriter.before(op)
    for result, other in known.items():
        rewriter.replace_uses(result, other if isinstance(other, ir.Value) else rewriter.constant(other))
