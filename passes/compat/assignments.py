"""Which values can be assigned to a variable that a `tf.VarHandleOp` names."""

from collections.abc import Hashable, Iterable, Mapping

from irtool import ir

from .combining import is_static, subtypes

ASSIGN, READ = "tf.AssignVariableOp", "tf.ReadVariableOp"


def variable_of(handle: ir.Operation) -> Hashable:
    """What the handles of one variable have in common. One with no name is alone."""
    name = handle.attributes.get("shared_name")
    return (handle.attributes.get("container"), name) if isinstance(name, ir.StringAttr) and name.value else handle


class Assignments:
    """A handle from elsewhere, such as an argument, may be any variable, unless its `declared` type fixes a shape."""

    def __init__(self, functions: Iterable[ir.Operation], declared: Mapping[ir.Value, ir.Type]) -> None:
        self._direct: dict[Hashable, list[ir.Value]] = {}
        self._indirect: dict[ir.Operation, list[ir.Value]] = {}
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
                    if isinstance(handle.owner, ir.Operation) and handle.owner.name == "tf.VarHandleOp":
                        self._direct.setdefault(variable_of(handle.owner), []).append(value)
                    elif not any(map(is_static, subtypes(declared.get(handle, handle.type)))):
                        self._indirect.setdefault(function, []).append(value)

    def to(self, handle: ir.Operation) -> list[ir.Value]:
        variable = variable_of(handle)
        functions = self._indirect if variable in self._escaping else self._homes[variable]
        return [*self._direct.get(variable, ()), *(each for f in functions for each in self._indirect.get(f, ()))]


def escapes(handle: ir.Value) -> bool:
    return any(user.name not in (ASSIGN, READ) for user in handle.users)
