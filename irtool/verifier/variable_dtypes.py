"""The ops that read or update a variable as if it had another dtype."""

from collections.abc import Iterator

from irtool import ir
from irtool.opdefs.conversion import dtype_of, tensor_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import (
    blocks_of,
    forwarded_to,
    has_trait,
    is_control_flow,
    passed_operands,
    route_of,
)
from irtool.verifier.signatures import groups_of
from irtool.verifier.types import element

# For each name that the registry gives an operand that is a variable: the attribute that states the variable's dtype.
_DTYPE_ATTRIBUTES = {"resource": "dtype", "var": "T", "ref": "T"}


def variable_faults(module: ir.Module, calls: CallGraph) -> dict[ir.Operation, str]:
    """Follows each handle whose type says what it holds, into the functions that it is passed to."""
    pending = list(_typed_handles(module))
    seen, faults = set(pending), {}
    for handle, dtype in pending:
        reached = forwarded_to(handle)
        for user in dict.fromkeys(handle.users):
            reached += _passed_on(user, handle, calls)
            if user.operands[0] is handle and (assumed := _assumed_dtype(user)) not in (None, dtype):
                faults[user] = f"takes its variable for {assumed}, but it is {dtype}"
        news = [(value, dtype) for value in dict.fromkeys(reached) if (value, dtype) not in seen]
        seen.update(news)
        pending += news
    return faults


def _typed_handles(module: ir.Module) -> Iterator[tuple[ir.Value, str]]:
    for op in module.walk():
        is_function = has_trait(op, Trait.FUNCTION) and ir.has_body(op)
        for value in op.body.arguments if is_function else op.results if not op.operands else ():
            tensor = tensor_of(value.type)
            if tensor.dtype == "resource" and len(tensor.subtypes) == 1:
                yield value, tensor.subtypes[0].dtype


def _passed_on(user: ir.Operation, handle: ir.Value, calls: CallGraph) -> list[ir.Value]:
    if has_trait(user, Trait.IDENTITY):
        return [result for operand, result in zip(user.operands, user.results, strict=False) if operand is handle]
    if route_of(user) in ("enter", "switch"):
        return [result for result in user.results if result.type is not ir.CONTROL]
    if not is_control_flow(user):
        return []
    entries = [blocks[0] for blocks in map(blocks_of, calls.bodies(user)) if blocks]
    positions = [position for position, operand in enumerate(passed_operands(user)) if operand is handle]
    return [entry.arguments[position] for entry in entries for position in positions if position < len(entry.arguments)]


def _assumed_dtype(op: ir.Operation) -> str | None:
    """The dtype that an op's types give the variable in its first operand."""
    signature = definition_of(op.name).signature
    if signature is None or not signature.operands or signature.operands[0].type != "resource":
        return None
    name = _DTYPE_ATTRIBUTES.get(signature.operands[0].name)
    for side in ("operand", "result"):
        for port, values in groups_of(op, signature, side) or ():
            if port.type == name and values:
                return dtype_of(element(values[0].type))
    return None
