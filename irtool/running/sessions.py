"""A model that has been loaded: its variables are restored, and its tables are filled."""

import os
from collections.abc import Mapping

from irtool import api, ir
from irtool.interpreter import Limits, Machine, NoValuesError, Observer, Program, Site, World
from irtool.opdefs.arrays import array_of
from irtool.opdefs.conversion import tensor_of
from irtool.running.drawing import Drawer
from irtool.running.entries import EntryPoint
from irtool.running.feeds import held_by
from irtool.running.sizes import Shapes
from irtool.shapes import all_known
from irtool.values import Array, NoValues, boxed, numpy_dtype
from irtool.values.dtypes import dtype_named
from irtool.values.state import Deferred, Variable


class Session:
    """A file with no checkpoint, such as MLIR text, has its variables drawn as they are first read."""

    def __init__(
        self,
        entry: EntryPoint,
        shapes: Shapes,
        drawer: Drawer,
        limits: Limits | None = None,
        observer: Observer | None = None,
        *,
        is_wide: bool = False,
    ) -> None:
        state = entry.module.state if isinstance(entry.module, api.Module) else entry.module
        stored = state.stored
        self.entry = entry
        self.drawn_variables: list[str] = []
        self._shapes = shapes
        self._drawer = drawer
        supplier = None if stored and stored.checkpoint else self._draw
        self.world = World(stored.folder if stored else None, drawer.seed, supplier)
        Machine(self.world, limits).set_up(entry.program if state is entry.module else Program(state))
        self._machine = Machine(self.world, limits, observer, is_wide=is_wide)
        for function in entry.module.functions:
            if "tf_saved_model.initializer_type" in function.attributes and function is not entry.function:
                self._initialize(EntryPoint(entry.program, function))

    def call(self, arrays: Mapping[ir.Value, Array]) -> list[Array]:
        """`arrays` has what each input holds."""
        names = {each.value: each.names[0] for each in self.entry.inputs}
        fed = {value: self._as_input(value, names[value], array) for value, array in arrays.items()}
        self._machine.feeds = fed
        arguments = [
            fed[each] if each in fed else self._bound(self.entry, each) for each in self.entry.function.body.arguments
        ]
        return self._machine.run(self.entry.site, arguments)

    def _initialize(self, initializer: EntryPoint) -> None:
        function = initializer.function
        is_bound = all(map(initializer.bound_symbol, function.body.arguments))
        if is_bound and function.attributes["tf_saved_model.initializer_type"] is ir.StringAttr("init_op"):
            arguments = [self._bound(initializer, each) for each in function.body.arguments]
            Machine(self.world).run(Site(initializer.program, function), arguments)

    def _as_input(self, value: ir.Value, name: str, array: Array) -> Array:
        if tensor_of(value.type).dtype != "resource":
            return array
        dtype = held_by(value).dtype
        variable = Variable(name, dtype_named(array.dtype) or "" if dtype == "resource" else dtype, array)
        self.world.resources["", name] = variable
        return boxed(variable)

    def _bound(self, entry: EntryPoint, argument: ir.Value) -> Array:
        """A global tensor is a variable with its first value, and an asset is the path of a file."""
        symbol = entry.bound_symbol(argument)
        name, attributes = (ir.symbol_name(symbol) or "", symbol.attributes) if symbol else ("", ir.NO_ATTRIBUTES)
        if isinstance(filename := attributes.get("filename"), ir.StringAttr):
            return boxed(os.fsencode(filename.value))
        if ("", name) not in self.world.resources:
            try:
                held = (
                    array_of(attributes["value"], entry.module) if "value" in attributes else self._draw(name, argument)
                )
            except NoValues as error:
                raise NoValuesError(f"irtool has no values for @{name} {error}") from None
            self.world.resources["", name] = Variable(name, held_by(argument).dtype, held)
        return boxed(self.world.resources["", name])

    def _draw(self, name: str, handle: ir.Value) -> Deferred | None:
        declared = held_by(handle)
        if declared.dtype in ("resource", "variant"):
            return None

        def draw() -> Array:
            self.drawn_variables.append(name)
            return self._drawer.weight(name, self._shapes.tensor_for(handle))

        return Deferred(all_known(declared.shape), numpy_dtype(declared.dtype), draw)
