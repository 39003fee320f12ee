"""Calling an entry function, any number of times, on one set of variables and tables."""

from collections.abc import Callable, Mapping

from irtool import ir
from irtool.interpreter import Limits, Machine, Observer, World
from irtool.opdefs.conversion import tensor_of
from irtool.running.entries import EntryPoint
from irtool.running.feeds import held_by
from irtool.running.loading import bound_argument
from irtool.values import Array, boxed
from irtool.values.dtypes import dtype_named
from irtool.values.state import Variable


class Session:
    """In a file with no checkpoint, such as MLIR text, `draw` gives a variable's value when that is first read."""

    def __init__(self, entry: EntryPoint, world: World, draw: Callable[[str, ir.Value], Array]) -> None:
        self._entry = entry
        self._world = world
        self._variables: dict[ir.Value, Array] = {}
        world.draw = draw

    def call(
        self, arrays: Mapping[ir.Value, Array], limits: Limits, observer: Observer | None = None, is_wide: bool = False
    ) -> list[Array]:
        """`arrays` has what each input holds. An input that is a variable takes its array in the first call only."""
        entry = self._entry
        for each in entry.inputs:
            if tensor_of(each.value.type).dtype == "resource" and each.value not in self._variables:
                self._variables[each.value] = self._variable(each.names[0], each.value, arrays[each.value])
        fed = {**arrays, **self._variables}
        formals = entry.function.body.arguments
        arguments = [fed[each] if each in fed else bound_argument(entry, each, self._world) for each in formals]
        return Machine(self._world, limits, observer, fed, is_wide=is_wide).run(entry.site, arguments)

    def _variable(self, name: str, handle: ir.Value, array: Array) -> Array:
        declared = held_by(handle).dtype
        dtype = (dtype_named(array.dtype) or "") if declared == "resource" else declared
        self._world.resources["", name] = Variable(name, dtype, array)
        return boxed(self._world.resources["", name])
