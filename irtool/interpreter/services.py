"""What an op gets as `runtime`."""

import os
from collections.abc import Callable, Hashable
from typing import BinaryIO

from irtool import ir
from irtool.checkpoints import Checkpoint
from irtool.interpreter.limits import Meter
from irtool.interpreter.observer import Observer
from irtool.interpreter.programs import Site
from irtool.interpreter.world import World
from irtool.values import Code, NoValues, OpFails
from irtool.values.runtime import State
from irtool.values.state import Variable


class OpRuntime:
    """`irtool.values.Runtime` says what each method is for."""

    def __init__(
        self,
        op: ir.Operation,
        site: Site,
        world: World,
        meter: Meter,
        observer: Observer | None,
        code_of: Callable[[Site], Code],
    ) -> None:
        self.op = op
        self.module = site.program.module
        self.is_compiled = site.is_compiled
        self.reserve = meter.reserve
        self.count_steps = meter.count_steps
        self._site = site
        self._world = world
        self._observer = observer
        self._code_of = code_of

    def function(self, name: str) -> Code:
        function = self._site.program.calls.symbol(self.op, ir.SymbolRefAttr(name))
        if function is None or not ir.has_body(function):
            raise NoValues(f"without the body of @{name}")
        return self._code_of(self._site.enter(self.op, function))

    def shared(self, container: str, name: str, make: Callable[[str], State]) -> State:
        name = name or self._site.node_name(self.op) or ""
        if not name:
            return self.own(lambda: make(""))
        resources = self._world.resources
        if (container, name) not in resources:
            resources[container, name] = make(name)
        resource: State = resources[container, name]
        return resource

    def variable(self, container: str, name: str, dtype: str) -> Variable:
        found = self.shared(container, name, lambda own: self._world.new_variable(own, self.op.results[0], dtype))
        if not isinstance(found, Variable):
            raise OpFails(f"'{name}' names a resource that is not a variable")
        return found

    def own(self, make: Callable[[], State]) -> State:
        return self._world.keep(self.op, make)

    def cached(self, key: Hashable, make: Callable[[], State]) -> State:
        return self._world.keep(("cached", key), make)

    def entropy(self) -> int:
        return self._world.entropy(self._observer.stream_of(self._site, self.op) if self._observer else "")

    def open(self, path: bytes) -> BinaryIO:
        return self._world.open(os.fsdecode(path))

    def checkpoint(self, prefix: bytes) -> Checkpoint:
        return self._world.checkpoint(os.fsdecode(prefix))
