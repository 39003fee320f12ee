"""What the structure of one module says, whatever the shapes are."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Wrapper
from irtool.opdefs.registry import definition_of
from irtool.shapes import Enforcer
from irtool.structure.call_graph import CallGraph
from irtool.structure.compiled import compiled_functions
from irtool.structure.queries import inputs_of, route_of
from irtool.structure.tasks import Task, run_tasks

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
        self.routed: dict[ir.Operation, list[ir.Operation]] = {}
        """For each graph that `ops_of` has met, its nodes of TF1 control flow and all that depend on them."""
        self._ops: dict[ir.Block | ir.Operation, list[ir.Operation]] = {}
        self._captured: dict[ir.Region, list[ir.Value]] = {}

    def ops_of(self, code: ir.Block | ir.Operation) -> list[ir.Operation]:
        """The ops that run whenever `code` does, in order. What a wrapper holds comes before the wrapper."""
        ops = self._ops.get(code)
        if ops is None:
            ops = self._ops[code] = []
            pending = list(code) if isinstance(code, ir.Block) else [code]
            while pending:
                op = pending.pop()
                ops.append(op)
                if op.regions and isinstance(definition_of(op.name).interface, Wrapper):
                    pending += self._wrapped_by(op)
            ops.reverse()
        return ops

    def _wrapped_by(self, wrapper: ir.Operation) -> list[ir.Operation]:
        inner: list[ir.Operation] = []
        for region in wrapper.regions:
            for block in region.blocks:
                op = block.first
                while op is not None and op.next is not None:
                    inner.append(op)
                    op = op.next
        if Trait.GRAPH not in definition_of(wrapper.name).traits:
            return inner
        routed: dict[ir.Operation | ir.Block, None] = {}
        for node in inner:
            is_route = not node.regions and route_of(node) not in ("", "trigger")
            if is_route or (routed and any(value.owner in routed for value in inputs_of(node))):
                routed[node] = None
        self.routed[wrapper] = [node for node in inner if node in routed]
        return [node for node in inner if node not in routed]

    def captured_by(self, region: ir.Region) -> list[ir.Value]:
        """The values that it uses from outside."""
        if region not in self._captured:
            run_tasks(self._find_captured(region))
        return self._captured[region]

    def _find_captured(self, region: ir.Region) -> Task[None]:
        used: list[ir.Value] = []
        defined: set[ir.Value] = set()
        for block in region.blocks:
            defined.update(block.arguments)
            for op in block:
                defined.update(op.results)
                used += op.operands
                for inner in op.regions:
                    if inner not in self._captured:
                        yield self._find_captured(inner)
                    used += self._captured[inner]
        self._captured[region] = [value for value in dict.fromkeys(used) if value not in defined]
