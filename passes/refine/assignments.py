"""Assignments that the runtime does not check. A variable has its declared shape only if all of them keep it."""

from collections.abc import Hashable

from irtool import ir
from irtool.analysis import Facts
from irtool.opdefs.conversion import is_ref, tensor_of
from irtool.shapes import Handle, Shape, Tensor, all_known, content, relax
from irtool.structure.aliases import Aliases, is_variable, may_reshape, shared_name, variable_role

from .context import Context
from .frame import Frame
from .global_tensors import bound_symbol
from .plain_ops import run_plain


def run_creation(frame: Frame, op: ir.Operation) -> None:
    for result in op.results if run_plain(frame, op) else ():
        frame.facts[result] = frame.premises.reshaped.get(result) or frame.facts[result]


def run_assignment(frame: Frame, op: ir.Operation) -> None:
    """Only its first visit counts. What later ops require of the value may rest on the variable's keeping its shape."""
    if len(op.operands) == 2 and not (frame.worklist and frame.worklist.is_revisit):
        variable, value = [frame.facts[operand] for operand in op.operands]
        frame.program.variables.note_assignment(op, variable)
        frame.assigned.pop(op, None)
        shape = content(variable).shape
        if (all_known(shape) is None or shape != value.shape) and may_reshape(op):
            frame.assigned[op] = value
    run_plain(frame, op)


def reshaped_variables(
    context: Context[Frame], frames: list[Frame], facts: Facts, keeps_sizes: bool
) -> dict[ir.Value, Tensor]:
    """The variables that the assignments contradict, each with a fact that admits them.

    Without `keeps_sizes`, all that are assigned unchecked lose their shapes.
    """
    assignments = [each for frame in frames for each in frame.assigned.items()]
    if not assignments:
        return {}
    premises, call_graph = context.premises, context.premises.program.call_graph
    ops = [op for function in call_graph.functions for op in function.walk()]
    roots = [op.results[0] for op in ops if variable_role(op) == "create"] + [*filter(is_variable, context.inputs)]
    known = {root: premises.reshaped.get(root) or context.inputs.get(root) or facts[root] for root in roots}
    if all(content(fact).shape is None for fact in known.values()):
        return {}
    # A handle of unknown origin may be any variable of its kind and dtype.
    aliases, shapes = Aliases(call_graph, ops), dict[Hashable, Shape]()
    for op, value in assignments:
        shape = value.shape if keeps_sizes else None
        for origin in aliases.origins(op.operands[0], context.inputs):
            key = _key(context, origin) if origin in known else (is_ref(origin.type), value.dtype)
            shapes[key] = relax(shapes.get(key, shape), shape)
    reshaped = {}
    for root, fact in known.items():
        shape = content(fact).shape
        for key in {_key(context, root), (is_ref(root.type), content(fact).dtype)} & shapes.keys():
            shape = relax(shape, shapes[key])
        if shape != content(fact).shape:
            held = content(fact)._replace(shape=shape, value=None, element_range=None)
            reshaped[root] = fact._replace(handle=Handle((held,))) if fact.dtype == "resource" else held
    return reshaped


def _key(context: Context[Frame], root: ir.Value) -> Hashable:
    """Roots with one key may be one variable. A caller may pass one for all unbound arguments of one type."""
    owner, premises = root.owner, context.premises
    if isinstance(owner, ir.Operation) and variable_role(owner) == "create":
        container, name = shared_name(owner)
        return container, name or premises.analysis.node_name(owner) or root
    bound = bound_symbol(premises.program.call_graph, root)
    return bound or (root.type if content(tensor_of(root.type)).shape is not None else root)
