"""What the structure of one module says, whatever the shapes are."""

from irtool import ir
from irtool.shapes import Enforcer
from irtool.structure.call_graph import CallGraph
from irtool.structure.compiled import compiled_functions

from .liveness import Liveness
from .variables import Variables


class Program:
    """The file's own module, or one that an op carries."""

    def __init__(self, module: ir.Module) -> None:
        self.call_graph = call_graph = CallGraph(module.operation)
        self.liveness = Liveness(call_graph)
        self.variables = Variables(call_graph)
        self.runners = {
            function: Enforcer.XLA if is_always else Enforcer.KERNELS
            for function, is_always in compiled_functions(call_graph).items()
        }
        """Who runs each function that is not only the CPU's."""
        recursive = [group for group in call_graph.components if group[0] in call_graph.recursive]
        self.cycles = {function: group for group in recursive for function in group}
        """For each recursive function, those that it can call and be called by."""
