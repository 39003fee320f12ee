"""Which ops must keep their order, where a block gives that order and a graph needs control edges."""

from enum import IntEnum

from irtool import ir
from irtool.opdefs.conversion import is_ref, tensor_of
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph


class Access(IntEnum):
    """An op that `ACTS` may fail, print or draw numbers. One that `WRITES` may also change a variable or a table."""

    NONE = 0
    READS = 1
    ACTS = 2
    WRITES = 3


class Accesses:
    def __init__(self, module: ir.Operation) -> None:
        self.call_graph = CallGraph(module)
        self._of_functions: dict[ir.Operation, Access] = {}

    def of(self, op: ir.Operation) -> Access:
        """The greatest access of the op itself, and of the functions that it names."""
        if op not in self.call_graph.holder:
            return _own(op)
        named = [self.call_graph.symbol(op, each) for each in ir.symbol_references(op.attributes)]
        return max([_own(op), *(self.of_function(each) for each in named if each)])

    def of_function(self, function: ir.Operation) -> Access:
        if not self._of_functions:
            for group in self.call_graph.components:  # Callees come first.
                inner = [_own(op) for each in group for op in each.walk() if op is not each]
                callees = [
                    self._of_functions.get(callee, Access.NONE)
                    for each in group
                    for callee in self.call_graph.callees[each]
                ]
                self._of_functions.update(dict.fromkeys(group, max([Access.NONE, *inner, *callees])))
        return self._of_functions.get(function, Access.NONE)


def _own(op: ir.Operation) -> Access:
    if not op.name.startswith("tf."):
        return Access.NONE
    effects, takes_ref = definition_of(op.name).effects, any(is_ref(each.type) for each in op.operands)
    if effects.writes and not effects.is_pure_to_compiler:
        takes_state = takes_ref or any(tensor_of(each.type).dtype == "resource" for each in op.operands)
        return Access.WRITES if takes_state else Access.ACTS
    # An op without operands only makes a handle, which is the same at any time.
    return Access.READS if takes_ref or (op.operands and effects.uses_state and not effects.writes) else Access.NONE
