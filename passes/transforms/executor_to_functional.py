"""`-tf-executor-to-functional-conversion`: replace each executor graph by the ops in its islands."""

from collections.abc import Sequence

from irtool import ir
from irtool.structure.queries import graphs_in, is_wrapper


def run(module: ir.Module, roots: Sequence[ir.Operation], /, *, skip_control_flow: bool = False) -> bool:
    """Lift the ops in tf_executor islands out of their graphs."""
    has_changed = False
    for top in (op for root in roots for op in (root.body if root is module.operation else [root])):
        for graph in graphs_in(top):
            if obstacle := next((node for node in graph.body if node.next and not is_wrapper(node)), None):
                if skip_control_flow:
                    continue
                problem = "is not supported for lifting out of tf_executor.graph, expected tf_executor.island"
                module.report("error", obstacle, f"'{obstacle.name}' op {problem}")
                break
            _lift(graph)
            has_changed = True
    return has_changed


def _lift(graph: ir.Operation) -> None:
    *islands, fetch = graph.body
    replacements: dict[ir.Value, ir.Value] = {}

    def forward(wrapper: ir.Operation, terminator: ir.Operation) -> None:
        for result, inner in zip(wrapper.results, terminator.operands, strict=False):
            replacements[result] = replacements.get(inner, inner)

    for island in islands:
        *ops, terminator = island.body
        for op in ops:
            op.insert_before(graph)
        forward(island, terminator)
    forward(graph, fetch)
    # Each user is rewritten once, however many of its operands change.
    for user in dict.fromkeys(user for value in replacements for user in value.users):
        user.set_operands([replacements.get(operand, operand) for operand in user.operands])
    graph.erase()
