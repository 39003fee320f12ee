"""`-tf-executor-to-functional-conversion`: replace each executor graph by the ops in its islands."""

from irtool import ir

_LIFTABLE = ("tf_executor.island", "tf_executor.fetch")


def run(module: ir.Module) -> None:
    """Lift the ops in tf_executor islands out of their graphs."""
    for top in module.operation.body:
        for graph in [op for op in top.walk() if op.name == "tf_executor.graph"]:
            if obstacle := next((node for node in graph.body if node.name not in _LIFTABLE), None):
                problem = "is not supported for lifting out of tf_executor.graph, expected tf_executor.island"
                module.report("error", obstacle, f"'{obstacle.name}' op {problem}")
                break
            _lift(graph)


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
