"""What the structure of one module says, whatever the shapes are."""

from irtool import ir
from irtool.structure.call_graph import CallGraph

from .liveness import Liveness
from .variables import Variables


class Program:
    """The file's own module, or one that an op carries."""

    def __init__(self, module: ir.Module) -> None:
        self.call_graph = call_graph = CallGraph(module.operation)
        self.liveness = Liveness(call_graph)
        self.variables = Variables(call_graph)
        recursive = [group for group in call_graph.components if group[0] in call_graph.recursive]
        self.cycles = {function: group for group in recursive for function in group}
        """For each recursive function, those that it can call and be called by."""
