"""Making the IR valid again after a solver has changed the types of values.

A solver first updates the signatures, then has operands cast to the types that their users need, and last matches
the results of exact calls.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

from irtool import ir
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Call, Jump
from irtool.opdefs.registry import definition_of
from irtool.shapes.lattice import join
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import edges, has_trait, interface_of, returns

from .casts import Casts

Needs = Mapping[ir.Operation, Sequence[ir.Type]]
"""For each op, the types that its first operands must have."""


def keeps_signature(call_graph: CallGraph, function: ir.Operation) -> bool:
    """Whether `function` is used as a value. Its signature is then a type in the IR, and must not change."""
    users = call_graph.references.get(function, ())
    return any(isinstance(result.type, ir.FunctionType) for user in users for result in user.results[:1])


def joined_results(function: ir.Operation, ignored: Collection[ir.Operation] = ()) -> Sequence[ir.Type]:
    """The types that fit all that `function` returns, the `ignored` returns aside."""
    rows = [[operand.type for operand in exit.operands] for exit in returns(function) if exit not in ignored]
    if not rows:
        return ir.function_type(function).results
    return [type_of(reduce(join, map(tensor_of, types)), types[0]) for types in zip(*rows, strict=True)]


def update_signature(function: ir.Operation, results: Sequence[ir.Type]) -> None:
    """Give a function with a body the types of its arguments, and these results."""
    signature = ir.FunctionType(tuple(argument.type for argument in function.body.arguments), tuple(results))
    if signature is not ir.function_type(function):
        ir.set_function_type(function, signature)


def exact_callee(call_graph: CallGraph, op: ir.Operation) -> ir.Operation | None:
    """The function that `op` calls, if `op` is valid only with that function's very types."""
    call = interface_of(op)
    return call_graph.function(op, call.callee) if isinstance(call, Call) and call.exact_types else None


def required_types(call_graph: CallGraph, user: ir.Operation) -> Sequence[ir.Type] | None:
    """The operand types that the IR dictates to an exact call, a return, a jump or an op of one shape. Else None."""
    definition = definition_of(user.name)
    if callee := exact_callee(call_graph, user):
        return ir.function_type(callee).inputs
    if Trait.RETURN in definition.traits and (function := user.parent) and has_trait(function, Trait.FUNCTION):
        return ir.function_type(function).results
    if isinstance(definition.interface, Jump) and user.block:
        own = user.operands[: definition.interface.own_operands]
        arguments = [argument for target, _ in edges(user.block) for argument in target.arguments]
        return [value.type for value in (*own, *arguments)]
    if Trait.SAME_SHAPES in definition.traits and user.results and isinstance(user.results[0].type, ir.TensorType):
        shape = user.results[0].type.shape
        types = [operand.type for operand in user.operands]
        return [type.with_shape(shape) if isinstance(type, ir.TensorType) else type for type in types]
    return None


def cast_operands(casts: Casts, needs: Needs) -> None:
    """Give operands the types that they need. Users in one block share a cast, which stands before the first."""
    shared: dict[tuple[ir.Value, ir.Type, ir.Block | None], ir.Value] = {}
    blocks = dict.fromkeys(user.block for user, types in needs.items() if _mismatches(user, types))
    for user in [op for block in blocks for op in block or () if op in needs]:
        for position, type in _mismatches(user, needs[user]):
            value = user.operands[position]
            if _is_cast_only_for(value, type, needs):
                value.type = type
                continue
            key = (value, type, user.block)
            if key not in shared:
                shared[key] = casts.before(user, value, type)
            user.set_operand(position, shared[key])


def match_results(casts: Casts, call: ir.Operation, callee: ir.Operation) -> None:
    """Give an exact call its callee's result types. What is known of this call alone goes into casts."""
    for result, type in zip(call.results, ir.function_type(callee).results, strict=False):
        if _needs_cast(result.type, type):
            own, result.type = result.type, type
            if not all(has_trait(user, Trait.CAST) for user in result.users):
                casts.for_users(result, own, result.users)


def _needs_cast(have: ir.Type, want: ir.Type) -> bool:
    """Only a difference of shape needs a cast. If the dtypes differ, they did so in the input too."""
    return have is not want and tensor_of(have).dtype == tensor_of(want).dtype != ""


def _mismatches(user: ir.Operation, types: Sequence[ir.Type]) -> list[tuple[int, ir.Type]]:
    pairs = enumerate(zip(user.operands, types, strict=False))
    return [(position, type) for position, (operand, type) in pairs if _needs_cast(operand.type, type)]


def _is_cast_only_for(value: ir.Value, type: ir.Type, needs: Needs) -> bool:
    """Whether `value` is a cast whose every user needs `type`. It then takes that type, and needs no second cast."""
    return (
        has_trait(value.owner, Trait.CAST)
        and all(user in needs for user in value.users)
        and all(position < len(needs[user]) and needs[user][position] is type for user, position in value.uses)
    )
