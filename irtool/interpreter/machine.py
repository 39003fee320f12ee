"""Runs functions, regions and graphs. A call or a region is a task, so Python's stack stays flat."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from irtool import ir
from irtool.checkpoints import CheckpointError
from irtool.interpreter import control_flow, errors, routing
from irtool.interpreter.activations import Activation, Arrays, Lanes, NotElementwise, RegionCode
from irtool.interpreter.limits import MAX_CALL_DEPTH, Limits, Meter, PastLimit
from irtool.interpreter.observer import Observer
from irtool.interpreter.plain_ops import PlainOp, case_of, made_wide
from irtool.interpreter.programs import Site
from irtool.interpreter.schedules import Step
from irtool.interpreter.services import OpRuntime
from irtool.interpreter.world import World
from irtool.opdefs.arrays import array_of, dtype_of_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, EmbeddedCall, Loop, RegionLoop, Route
from irtool.opdefs.registry import definition_of
from irtool.structure.tasks import Task, run_tasks
from irtool.values import Array, NoValues, OpFails, np, numpy_dtype
from irtool.values.quantized_types import quantized
from irtool.values.state import Variable, loaded

Handler = Callable[[Activation, Step, Arrays], Arrays | Task[Arrays]]


class Machine:
    """`feeds` has the arrays of Placeholders. Raises `RunError` and `NoValuesError`."""

    def __init__(
        self,
        world: World,
        limits: Limits | None = None,
        observer: Observer | None = None,
        feeds: Mapping[ir.Value, Array] | None = None,
        *,
        is_wide: bool = False,
    ) -> None:
        self.world = world
        self.meter = Meter(limits or Limits())
        self.observer = observer
        self.feeds = feeds or {}
        self.is_wide = is_wide
        self._handlers: dict[Step, Handler] = {}
        self._plain_ops: dict[tuple[object, ...], PlainOp] = {}

    def run(self, site: Site, arguments: Sequence[Array]) -> Arrays:
        """Call the site's function."""
        arguments = [*map(made_wide, arguments)] if self.is_wide else [*arguments]
        with np.errstate(all="ignore"):
            try:
                return [*map(loaded, run_tasks(self.call(site, arguments)))]
            except (OpFails, CheckpointError) as error:
                raise errors.failure(site, site.function, str(error)) from None

    def call(self, site: Site, arguments: Arrays, lanes: Lanes = None) -> Task[Arrays]:
        if site.depth > MAX_CALL_DEPTH:
            raise errors.past_limit(site, site.function, f"calls are nested more than {MAX_CALL_DEPTH:,} deep")
        return self.run_region(Activation(self, site, {}, lanes), site.function.regions[0], arguments)

    def run_region(self, activation: Activation, region: ir.Region, arguments: Arrays) -> Task[Arrays]:
        site, values = activation.site, activation.values
        block = region.blocks[0] if region.blocks else None
        trips = 0
        while block and block.last:
            try:
                schedule = site.program.schedule(block)
                self.meter.check_trips(trips := trips + 1)
            except (NoValues, PastLimit) as error:
                raise _located(site, block.last, error) from None
            values.update(zip(block.arguments, arguments, strict=False))
            yield from self._run_steps(activation, schedule.steps)
            arguments = [values[value] for value in schedule.yielded]
            if any(each is routing.DEAD for each in arguments):
                raise errors.failure(site, block.last, "a result lies on the side of a Switch that was not taken")
            for value in schedule.leftovers:
                values.pop(value, None)
            if not block.last.successors:
                break
            block, arguments = control_flow.jump(site, block.last, arguments)
        return arguments

    def _run_steps(self, activation: Activation, steps: Sequence[Step]) -> Task[None]:
        site, values, observer = activation.site, activation.values, self.observer
        for step in steps:
            operands: Arrays = []
            try:
                self.meter.count_steps()
                if step.frame:
                    observe = partial((observer or Observer()).after, site)
                    yield from routing.run_frame(
                        step, values, partial(self._run_steps, activation), self.meter, observe
                    )
                elif step.inner is not None:
                    yield from routing.run_island(step, values, partial(self._run_steps, activation))
                else:
                    operands = [values[value] for value in step.operands]
                    handler = self._handlers.get(step) or self._handlers.setdefault(step, self._handler(site, step.op))
                    results = handler(activation, step, operands)
                    if not isinstance(results, list):
                        results = yield from results
                    if observer:
                        results = observer.after(site, step.op, operands, results)
                    values.update(zip(step.results, results, strict=False))
            except (OpFails, CheckpointError, NoValues, PastLimit, MemoryError, RecursionError) as error:
                raise _located(site, step.op, error, operands) from None
            for value in step.frees:
                values.pop(value, None)

    def _handler(self, site: Site, op: ir.Operation) -> Handler:
        if op in site.program.callbacks:
            return control_flow.callback
        definition = definition_of(op.name)
        if Trait.CONSTANT in definition.traits:
            return self._constant
        if Trait.IDENTITY in definition.traits:
            return self._identity
        if Trait.INPUT in definition.traits:
            return self._placeholder
        return _STEERING.get(type(definition.interface), self._plain)

    def _constant(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        if step.constant is None:
            array = array_of(step.op.attributes["value"], activation.site.program.module)
            if quantized(dtype := dtype_of_value(step.results[0])):  # The text may give stored integers another sign.
                array = array.astype(numpy_dtype(dtype))
            if array.dtype != numpy_dtype(dtype):
                raise NoValues("with stored elements of another type than its result's")
            step.constant = array
        if step.constant.ndim:
            activation.require_scalars()
        return [made_wide(step.constant) if self.is_wide else step.constant]

    def _identity(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        return [each.read() if isinstance(each, Variable) else each for each in operands]

    def _placeholder(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        if step.results[0] in self.feeds:
            return [made_wide(self.feeds[step.results[0]]) if self.is_wide else self.feeds[step.results[0]]]
        if not operands:
            raise OpFails("it needs a value")
        return operands

    def _plain(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        op, site, lanes = step.op, activation.site, activation.lanes
        try:
            mode = self.is_wide, site.is_compiled
            plain: PlainOp = step.prepared.get(mode) or step.prepared.setdefault(mode, self._plain_op(op, mode[1]))
            if lanes is not None:
                if plain.needs or not all(map(_may_be_scalar, op.operands + op.results)):
                    raise NotElementwise
                return plain.run_mapped(operands, lanes)
            services = {name: self._service(name, activation, op) for name in plain.needs} if plain.needs else None
            return plain.run(operands, self.meter, services)
        except NoValues:
            if lanes is not None:
                raise NotElementwise from None
            if self.observer and (stand_ins := self.observer.stand_in(site, op, operands)) is not None:
                return stand_ins
            raise

    def _plain_op(self, op: ir.Operation, is_compiled: bool) -> PlainOp:
        case = (is_compiled, *case_of(op))
        if case not in self._plain_ops:
            self._plain_ops[case] = PlainOp(op, self.is_wide, is_compiled)
        return self._plain_ops[case]

    def _service(self, name: str, activation: Activation, op: ir.Operation) -> object:
        if name == "regions":
            return [RegionCode(activation, region) for region in op.regions]
        return OpRuntime(op, activation.site, self.world, self.meter, self.observer, self._code_of)

    def _code_of(self, site: Site) -> RegionCode:
        return RegionCode(Activation(self, site, {}), site.function.regions[0])


def _may_be_scalar(value: ir.Value) -> bool:
    return not isinstance(value.type, ir.TensorType) or not value.type.shape


_STEERING: dict[type, Handler] = {
    Call: control_flow.call,
    Branch: control_flow.branch,
    Loop: control_flow.loop,
    RegionLoop: control_flow.region_loop,
    EmbeddedCall: control_flow.embedded,
    Route: lambda activation, step, operands: routing.route(step.op, operands),
}


def _located(site: Site, op: ir.Operation, error: Exception, operands: Sequence[Array] = ()) -> ir.Error:
    if isinstance(error, NoValues):
        return errors.lack_of_values(site, op, str(error))
    if isinstance(error, OpFails | CheckpointError):
        return errors.failure(site, op, str(error), [each for each in operands if each is not routing.DEAD])
    if isinstance(error, PastLimit):
        return errors.past_limit(site, op, str(error))
    return errors.past_limit(
        site, op, "out of memory" if isinstance(error, MemoryError) else "code is nested too deeply"
    )
