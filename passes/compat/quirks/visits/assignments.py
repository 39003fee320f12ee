"""Which values can be assigned to a variable that a `tf.VarHandleOp` names."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from irtool import ir
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import function_around

from ...combining import is_static, subtypes
from ...guesses import Evidence
from ...reassignment import variable_key

ASSIGN, READ = "tf.AssignVariableOp", "tf.ReadVariableOp"
_ANYWHERE = None


class Assignments:
    """A handle from elsewhere, such as an argument, may be any variable, unless its `declared` type fixes a shape."""

    def __init__(self, call_graph: CallGraph, declared: Mapping[ir.Value, ir.Type]) -> None:
        # What is assigned, by dtype: to a variable, through other handles in a function, or through any other handle.
        self._values: dict[tuple[Hashable, str], Evidence] = defaultdict(Evidence)
        self._homes: dict[Hashable, dict[ir.Operation, None]] = {}
        self._escaping: set[Hashable] = set()
        # Where an op may assign anything: each place, with the functions that hold such an op.
        self._unknown: dict[Hashable, set[ir.Operation]] = defaultdict(set)
        self._called = call_graph.references
        self._unknown_in_callee: set[Hashable] = set()
        for function in call_graph.functions:
            for op in function.walk():
                if op.name == "tf.VarHandleOp":
                    self._homes.setdefault(variable_key(op), {})[function] = None
                    if escapes(op.results[0]):
                        self._escaping.add(variable_key(op))
                elif _may_assign_anything(op):
                    for handle in op.operands:
                        if tensor_of(handle.type).dtype == "resource":
                            self._add_unknown(_places(handle, declared.get(handle, handle.type), function), function)
                elif op.name == ASSIGN:
                    handle, value = op.operands
                    for place in _places(handle, declared.get(handle, handle.type), function):
                        self._values[place, tensor_of(value.type).dtype].values.append(value)

    def _add_unknown(self, places: list[Hashable], function: ir.Operation) -> None:
        for place in places:
            self._unknown[place].add(function)
        if function in self._called:
            self._unknown_in_callee.update(places)

    def _is_unknown(self, place: Hashable, function: ir.Operation | None) -> bool:
        """Whether an unknown op may assign there. Two functions that nothing calls count as separate programs."""
        holders = self._unknown.get(place)
        return bool(holders and (function in holders or function in self._called or place in self._unknown_in_callee))

    def to(self, handle: ir.Operation, held: ir.Type) -> list[Evidence] | None:
        """The values of the dtype of `held` that may be assigned to the variable.

        None if an unknown op may assign it.
        """
        variable, dtype = variable_key(handle), tensor_of(held).dtype
        places = [variable, *([_ANYWHERE] if variable in self._escaping else self._homes[variable])]
        if any(self._is_unknown(place, function_around(handle)) for place in places):
            return None
        return [self._values[place, dtype] for place in places if (place, dtype) in self._values]


def _may_assign_anything(op: ir.Operation) -> bool:
    """An op with no definition, or a call of a function that is a value."""
    if not op.operands:
        return False
    return not definition_of(op.name).is_defined or isinstance(op.operands[0].type, ir.FunctionType)


def _places(handle: ir.Value, type: ir.Type, function: ir.Operation) -> list[Hashable]:
    if isinstance(handle.owner, ir.Operation) and handle.owner.name == "tf.VarHandleOp":
        return [variable_key(handle.owner)]
    return [] if any(map(is_static, subtypes(type))) else [function, _ANYWHERE]


def escapes(handle: ir.Value) -> bool:
    return any(user.name not in (ASSIGN, READ) for user in handle.users)
