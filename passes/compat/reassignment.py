"""Variables that an assignment without `validate_shape` can give another shape than the one that they state.

TensorFlow trusts the stated shape. We do too, and check it after the round. If it does not hold, the next round hides
from every handle of that variable the sizes that can change.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import reduce

from irtool import ir
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.structure.aliases import Aliases, is_unvalidated, shared_name, variable_role
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import forwarded_to

from .agenda import Agenda
from .combining import agreed_sizes, is_static, shape, subtypes, with_shape, with_subtypes
from .op_sets import OPAQUE

Limits = dict[ir.Value, ir.StaticShape]
"""For a resource handle or a ref, the most that may be said of its variable's shape."""


def limited(type: ir.Type, limit: ir.StaticShape) -> ir.Type:
    """The type of a handle or a ref, saying no more of the variable than `limit` does."""
    if is_ref(type):
        return with_shape(type, agreed_sizes(shape(type), limit))
    return with_subtypes(type, tuple([held.with_shape(agreed_sizes(held.shape, limit)) for held in subtypes(type)]))


def needed_limits(call_graph: CallGraph, agenda: Agenda, type_of: Callable[[ir.Value], ir.Type]) -> Limits:
    """The limits for the variables whose handles now state a shape that an assignment may not keep.

    `type_of` gives the type of an assigned value.
    """
    assignments = agenda.select(lambda name: definition_of(name).interface == VariableAccess("assign"))
    suspects = list(filter(is_unvalidated, assignments))
    if all(_is_shown_to_keep_shape(op, type_of) for op in suspects):
        return {}
    aliases, trusted = Aliases(call_graph, agenda.ops), _trusted_values(agenda)
    # One name with two types cannot be one variable at run time.
    groups = aliases.groups({op.results[0]: (variable_key(op), op.results[0].type) for op in aliases.creations})
    assigned: dict[ir.Value, list[ir.StaticShape]] = defaultdict(list)
    for op in suspects:
        handle, value = op.operands
        if value not in trusted:
            assigned[groups.setdefault(handle, [handle])[0]].append(shape(type_of(value)))
    limits: Limits = {}
    for first, shapes in assigned.items():
        handles = groups[first]
        stated = [_content_shape(handle.type) for handle in handles if variable_role(handle.owner) != "assign"]
        shared = reduce(agreed_sizes, shapes)
        if any(agreed_sizes(sizes, shared) != sizes for sizes in stated):
            limits.update(dict.fromkeys(handles, shared))
    return limits


def variable_key(creation: ir.Operation) -> Hashable:
    """A key that all handles of one variable share. A variable with no name has only the one handle."""
    return shared_name(creation) if shared_name(creation)[1] else creation


def _is_shown_to_keep_shape(assignment: ir.Operation, type_of: Callable[[ir.Value], ir.Type]) -> bool:
    handle, value = assignment.operands
    return is_static(type_of(value)) and shape(type_of(value)) == _content_shape(handle.type)


def _trusted_values(agenda: Agenda) -> set[ir.Value]:
    """The values that are unranked only because they come from a checkpoint, or from code that the pass skips.

    Assigning one is taken to keep the variable's shape, as TensorFlow does: nothing in the file says otherwise.
    """
    opaque = agenda.select(lambda name: name in OPAQUE or not definition_of(name).is_defined)
    pending = [value for op in opaque for value in (*op.results, *_arguments(op))]
    trusted: set[ir.Value] = set()
    reached: set[ir.Operation] = set()
    while pending:
        value = pending.pop()
        if shape(value.type) is None and value not in trusted:
            trusted.add(value)
            pending += forwarded_to(value)
            pending += [result for user in value.users if user not in reached for result in user.results]
            reached.update(value.users)
    return trusted


def _arguments(op: ir.Operation) -> list[ir.Value]:
    return [argument for region in op.regions for block in region.blocks for argument in block.arguments]


def _content_shape(type: ir.Type) -> ir.StaticShape:
    if is_ref(type):
        return shape(type)
    return next((held.shape for held in subtypes(type)), None)
