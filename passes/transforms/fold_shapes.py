"""`-fold-shapes`: replace what is computed from shapes by constants, and remove the ops that shapes prove idle."""

from functools import partial

from irtool import ir
from irtool.analysis import Analysis
from irtool.dialects.tf.shape_folding import Edit, plan_edit
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Trait
from irtool.rewrite import Rewriter
from irtool.rewrite.evaluation import attributes_of
from irtool.rewrite.purity import Purity
from irtool.shapes import INTEGER_DTYPES
from irtool.structure.queries import has_trait

from ..refine.rounds import Rounds
from .simplifiers import canonicalizer


def run(module: ir.Module) -> bool:
    """Fold shape arithmetic, and remove idle reshapes, broadcasts, asserts and branches."""
    # What an op requires must not count as a fact, or a check would prove itself idle.
    analysis = Rounds(module, (), learns_from_uses=False).run()
    if analysis.has_errors:
        module.diagnostics += analysis.diagnostics
        return False
    rewriter = Rewriter()
    # An op that cannot run is valid only while its operands are vague.
    failing = {finding.op for finding in analysis.findings}
    ops = [op for op in module.walk() if op.results or op.operands]
    edits = [
        _plan_constants(op, analysis, rewriter, failing) or plan_edit(op, analysis)
        for op in ops
        if op not in failing and rewriter.may_drop_operands(op)
    ]
    for edit in filter(None, reversed(edits)):  # The ops in a branch come before the branch, which may erase them.
        edit(rewriter)
    return canonicalizer().run([module.operation]) or rewriter.edits > 0


def _plan_constants(
    op: ir.Operation, analysis: Analysis, rewriter: Rewriter, failing: set[ir.Operation]
) -> Edit | None:
    if not op.operands or op.regions or has_trait(op, Trait.INPUT) or rewriter.purities.of(op) is not Purity.PURE:
        return None
    constants = {}
    for result in op.results:
        fact = analysis[result]
        is_count = isinstance(result.type, ir.TensorType) and (fact.dtype in INTEGER_DTYPES or fact.dtype == "i1")
        is_wanted = result.users and failing.isdisjoint(result.users) and not is_ref(result.type)
        if is_count and is_wanted and fact.value is not None and (attributes := attributes_of([fact])):
            constants[result] = attributes[0]
    return partial(_replace_by_constants, op, constants) if constants else None


def _replace_by_constants(op: ir.Operation, constants: dict[ir.Value, ir.Attribute], rewriter: Rewriter) -> None:
    for result, attribute in constants.items():
        rewriter.replace_uses(result, rewriter.before(op).constant(attribute))
    if not any(result.users for result in op.results):
        rewriter.erase(op)
