"""`-tf-switch-fold`: remove the sides of TF1's branches that sizes and constants rule out."""

from irtool import ir
from irtool.dialects.tf.specializing.switches import fold_switches
from irtool.structure.queries import route_of

from ..refine.solver import solve


def run(module: ir.Module) -> bool:
    """Fold each Switch whose predicate is decided, and remove the nodes that then never run."""
    graphs = dict.fromkeys(op.parent for op in module.walk() if op.parent and route_of(op) == "switch")
    if not graphs:
        return False
    analysis = solve(module, learns_from_uses=False).analysis

    def selector_of(value: ir.Value) -> int | None:
        fact = analysis[value]
        return int(fact.value[0]) if fact.shape == () and fact.value and isinstance(fact.value[0], int) else None

    return not analysis.has_errors and sum(fold_switches(graph, selector_of) for graph in graphs if graph) > 0
