"""One call of a function, as the ops in it see it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from irtool import ir
from irtool.interpreter.limits import Meter
from irtool.interpreter.plain_ops import made_wide
from irtool.interpreter.programs import Site
from irtool.structure.tasks import Task, run_tasks
from irtool.values import Array, NoValues, np
from irtool.values.state import loaded

Arrays = list[Array]
Lanes = tuple[int, ...] | None


class Executor(Protocol):
    meter: Meter
    is_wide: bool

    def call(self, site: Site, arguments: Arrays, lanes: Lanes = None) -> Task[Arrays]: ...

    def run_region(self, activation: Activation, region: ir.Region, arguments: Arrays) -> Task[Arrays]: ...


class NotElementwise(Exception):
    """Code that was asked to run on many places at once cannot."""


class Activation(NamedTuple):
    """With `lanes`, its scalars stand for arrays of that shape."""

    machine: Executor
    site: Site
    values: dict[ir.Value, Array]
    lanes: Lanes = None

    def require_scalars(self) -> None:
        if self.lanes is not None:
            raise NotElementwise


class RegionCode:
    """A region, or the body of a function, that an op's value function runs. It is an `irtool.values.Code`."""

    def __init__(self, activation: Activation, region: ir.Region) -> None:
        self._activation = activation
        self._region = region

    @property
    def block(self) -> ir.Block:
        return self._region.blocks[0]

    def __call__(self, *operands: Array) -> Arrays:
        return self._run(operands, None)

    def mapped(self, *operands: Array) -> Arrays:
        lanes = np.broadcast_shapes(*[operand.shape for operand in operands])
        try:
            return [np.broadcast_to(result, lanes) for result in self._run(operands, lanes)]
        except NotElementwise:
            raise NoValues("with a region that is not elementwise") from None

    def _run(self, operands: Sequence[Array], lanes: Lanes) -> Arrays:
        machine, site, values, _ = self._activation
        activation = Activation(machine, site, {} if self._region.parent is site.function else values, lanes)
        arguments = [*map(made_wide, operands)] if machine.is_wide else [*operands]
        return [*map(loaded, run_tasks(machine.run_region(activation, self._region, arguments)))]
