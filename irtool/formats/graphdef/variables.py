"""Resource variables that an unvalidated assignment may give another shape. Their type must not state one."""

from collections.abc import Container

from irtool import ir
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.shapes import Handle
from irtool.structure.aliases import Aliases, may_reshape, variable_role
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import forwarded_to, function_around, returns
from irtool.syntax.locations import node_name


def open_reassigned_variables(module: ir.Module, setup: Container[str]) -> None:
    """The `shape` attribute stays, for inference to confirm. The `setup` functions keep the declared shapes."""
    ops = list(module.walk())
    assignments = [op for op in ops if op.name == "tf.AssignVariableOp" and may_reshape(op)]
    assignments = [op for op in assignments if ir.symbol_name(function_around(op) or op) not in setup]
    if not assignments:
        return
    aliases = Aliases(CallGraph(module.operation), ops)
    # A node is copied into each signature that needs it, so it is known by its name.
    reassigned = set()
    for assignment in assignments:
        for origin in aliases.origins(assignment.operands[0]):
            name = node_name(module, origin.owner) if isinstance(origin.owner, ir.Operation) else None
            if variable_role(origin.owner) == "create" and node_name(module, assignment) != f"{name}/Assign":
                reassigned.add(name)
    for creation in aliases.creations:
        if creation.name == "tf.VarHandleOp" and node_name(module, creation) in reassigned:
            _open(creation.results[0])


def _open(handle: ir.Value) -> None:
    stated = tensor_of(handle.type)
    type = type_of(
        stated._replace(handle=Handle(tuple(each._replace(shape=None) for each in stated.subtypes))), handle.type
    )
    before, values = handle.type, [handle]
    for value in values:
        value.type = type
        values += [result for result in forwarded_to(value) if result.type is before]
    function = function_around(handle.owner)
    for exit in returns(function) if function else ():
        if function and not set(values).isdisjoint(exit.operands):
            inputs = ir.function_type(function).inputs
            ir.set_function_type(function, ir.FunctionType(inputs, tuple(ir.types_of(exit.operands))))
