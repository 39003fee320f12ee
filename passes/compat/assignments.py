"""Which values can be assigned to a variable that a `tf.VarHandleOp` names."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from irtool import ir
from irtool.opdefs.conversion import tensor_of

from .combining import is_static, subtypes
from .guesses import Witnesses

ASSIGN, READ = "tf.AssignVariableOp", "tf.ReadVariableOp"
_ANYWHERE = None


def variable_of(handle: ir.Operation) -> Hashable:
    """What the handles of one variable have in common. One with no name is alone."""
    name = handle.attributes.get("shared_name")
    return (handle.attributes.get("container"), name) if isinstance(name, ir.StringAttr) and name.value else handle


class Assignments:
    """A handle from elsewhere, such as an argument, may be any variable, unless its `declared` type fixes a shape."""

    def __init__(self, functions: Iterable[ir.Operation], declared: Mapping[ir.Value, ir.Type]) -> None:
        # What is assigned, by dtype: to a variable, through other handles in a function, or through any other handle.
        self._values: dict[tuple[Hashable, str], Witnesses] = defaultdict(Witnesses)
        self._homes: dict[Hashable, dict[ir.Operation, None]] = {}
        self._escaping: set[Hashable] = set()
        for function in functions:
            for op in function.walk():
                if op.name == "tf.VarHandleOp":
                    self._homes.setdefault(variable_of(op), {})[function] = None
                    if escapes(op.results[0]):
                        self._escaping.add(variable_of(op))
                elif op.name == ASSIGN:
                    handle, value = op.operands
                    for place in _places(handle, declared.get(handle, handle.type), function):
                        self._values[place, tensor_of(value.type).dtype].values.append(value)

    def to(self, handle: ir.Operation, held: ir.Type) -> list[Witnesses]:
        """Those with the dtype of `held`."""
        variable, dtype = variable_of(handle), tensor_of(held).dtype
        places = [variable, *([_ANYWHERE] if variable in self._escaping else self._homes[variable])]
        return [self._values[place, dtype] for place in places if (place, dtype) in self._values]


def _places(handle: ir.Value, type: ir.Type, function: ir.Operation) -> list[Hashable]:
    if isinstance(handle.owner, ir.Operation) and handle.owner.name == "tf.VarHandleOp":
        return [variable_of(handle.owner)]
    return [] if any(map(is_static, subtypes(type))) else [function, _ANYWHERE]


def escapes(handle: ir.Value) -> bool:
    return any(user.name not in (ASSIGN, READ) for user in handle.users)
