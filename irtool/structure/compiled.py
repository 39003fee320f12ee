"""The code that XLA compiles, which is all that a `tf.function(jit_compile=True)` runs."""

from collections.abc import Iterable

from irtool import ir
from irtool.opdefs.interfaces import Call
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import interface_of


def is_marked_for_xla(op: ir.Operation) -> bool:
    """Whether a function or a call has the attribute that `jit_compile=True` sets."""
    mark = op.attributes.get("_XlaMustCompile") or op.attributes.get("tf._XlaMustCompile")
    return isinstance(mark, ir.BoolAttr) and mark.value


def compiles_callee(op: ir.Operation, call_graph: CallGraph) -> bool:
    callee = call_graph.bodies(op)[0] if isinstance(interface_of(op), Call) else None
    return isinstance(callee, ir.Operation) and (is_marked_for_xla(op) or is_marked_for_xla(callee))


def compiled_functions(call_graph: CallGraph) -> dict[ir.Operation, bool]:
    """Each function that XLA compiles, and whether TensorFlow's own kernels never run it as well."""
    marked = list(filter(is_marked_for_xla, call_graph.functions))
    starts = [callee for callee, ops in call_graph.references.items() if any(map(is_marked_for_xla, ops))]
    callees: dict[ir.Operation, list[tuple[ir.Operation, ir.Operation]]] = {}
    for callee, ops in call_graph.references.items() if marked or starts else ():
        for op in ops:
            callees.setdefault(call_graph.holder[op], []).append((op, callee))

    def reached(functions: Iterable[ir.Operation], enters_xla: bool) -> set[ir.Operation]:
        pending = list(functions)
        found = set(pending)
        for function in pending:
            for op, callee in callees.get(function, ()):
                if callee not in found and (enters_xla or not compiles_callee(op, call_graph)):
                    found.add(callee)
                    pending.append(callee)
        return found

    compiled = reached([*marked, *starts], enters_xla=True)
    plain = reached([each for each in callees if each not in compiled], enters_xla=False)
    return {function: function not in plain for function in compiled}
