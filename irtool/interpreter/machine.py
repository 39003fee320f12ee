"""Runs functions, regions and graphs. A call or a region is a task, so Python's stack stays flat."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irtool import ir
from irtool.checkpoints import CheckpointError
from irtool.interpreter import errors, routing
from irtool.interpreter.limits import MAX_CALL_DEPTH, Limits, Meter, PastLimit
from irtool.interpreter.observer import Observer
from irtool.interpreter.plain_ops import PlainOp, case_of, made_wide
from irtool.interpreter.programs import Site
from irtool.interpreter.schedules import Step
from irtool.interpreter.services import OpRuntime
from irtool.interpreter.world import World
from irtool.opdefs.arrays import array_of, dtype_of_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, EmbeddedCall, Jump, Loop, RegionLoop, Route, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import Body, blocks_of, interface_of, passed_span
from irtool.structure.tasks import Task, run_tasks
from irtool.values import Array, NoValues, OpFails, boxed, np, numpy_dtype
from irtool.values.state import Variable, loaded

Arrays = list[Array]


class Activation(NamedTuple):
    """One call of a function. With `lanes`, its scalars stand for arrays of that shape."""

    site: Site
    values: routing.Values
    lanes: tuple[int, ...] | None = None


Handler = Callable[["Machine", Activation, Step, Arrays], Arrays | Task[Arrays]]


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
        self._plain_ops: dict[tuple[object, ...], PlainOp] = {}

    def run(self, site: Site, arguments: Sequence[Array]) -> Arrays:
        """Call the site's function."""
        arguments = [*map(made_wide, arguments)] if self.is_wide else [*arguments]
        with np.errstate(all="ignore"):
            try:
                return [*map(loaded, run_tasks(self._call(site, arguments)))]
            except (OpFails, CheckpointError) as error:
                raise errors.failure(site, site.function, str(error)) from None

    def _call(self, site: Site, arguments: Arrays, lanes: tuple[int, ...] | None = None) -> Task[Arrays]:
        if site.depth > MAX_CALL_DEPTH:
            raise errors.past_limit(site, site.function, f"calls are nested more than {MAX_CALL_DEPTH:,} deep")
        return self._run_region(Activation(site, {}, lanes), site.function.regions[0], arguments)

    def _run_body(self, activation: Activation, op: ir.Operation, body: Body, arguments: Arrays) -> Task[Arrays]:
        if isinstance(body, ir.Region):
            return self._run_region(activation, body, arguments)
        if body is None or not ir.has_body(body):
            raise errors.lack_of_values(activation.site, op, "without the body of its function")
        return self._call(activation.site.enter(op, body), arguments, activation.lanes)

    def _run_region(self, activation: Activation, region: ir.Region, arguments: Arrays) -> Task[Arrays]:
        site, values, _ = activation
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
            block, arguments = _jump(site, block.last, arguments) if block.last.successors else (None, arguments)
        return arguments

    def _run_steps(self, activation: Activation, steps: Sequence[Step]) -> Task[None]:
        site, values, _ = activation
        for step in steps:
            operands: Arrays = []
            try:
                self.meter.count_steps()
                if step.frame:
                    yield from routing.run_frame(step, values, partial(self._run_steps, activation), self.meter)
                elif step.inner or isinstance(interface_of(step.op), Wrapper):
                    yield from routing.run_island(step, values, partial(self._run_steps, activation))
                else:
                    operands = [values[value] for value in step.operands]
                    handler = step.prepared.get(Handler) or step.prepared.setdefault(Handler, _handler(site, step.op))
                    results = handler(self, activation, step, operands)
                    if not isinstance(results, list):
                        results = yield from results
                    if self.observer:
                        results = self.observer.after(site, step.op, operands, results)
                    values.update(zip(step.results, results, strict=False))
            except (OpFails, CheckpointError, NoValues, PastLimit, MemoryError, RecursionError) as error:
                raise _located(site, step.op, error, operands) from None
            for value in step.frees:
                values.pop(value, None)

    def _constant(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        if Array not in step.prepared:
            array = array_of(step.op.attributes["value"], activation.site.program.module)
            if array.dtype != numpy_dtype(dtype_of_value(step.results[0])):
                raise NoValues("with stored elements of another type than its result's")
            step.prepared[Array] = array
        return [made_wide(step.prepared[Array]) if self.is_wide else step.prepared[Array]]

    def _identity(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        return [each.read() if isinstance(each, Variable) else each for each in operands]

    def _placeholder(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        if step.results[0] in self.feeds:
            return [made_wide(self.feeds[step.results[0]]) if self.is_wide else self.feeds[step.results[0]]]
        if not operands:
            raise OpFails("it needs a value")
        return operands

    def _route(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        return routing.route(step.op, operands)

    def _plain(self, activation: Activation, step: Step, operands: Arrays) -> Arrays:
        op, (site, _, lanes) = step.op, activation
        try:
            mode = self.is_wide, site.is_compiled
            plain: PlainOp = step.prepared.get(mode) or step.prepared.setdefault(mode, self._plain_op(op, mode[1]))
            if lanes is not None:
                if plain.needs or any(ir_shape(value) != () for value in op.operands + op.results):
                    raise _NotElementwise
                return plain.run_mapped(operands, lanes)
            services = {name: self._service(name, activation, op) for name in plain.needs} if plain.needs else None
            return plain.run(operands, self.meter, services)
        except NoValues:
            if lanes is not None:
                raise _NotElementwise from None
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
            return [_Code(self, activation, region) for region in op.regions]
        return OpRuntime(op, activation.site, self.world, self.meter, self.observer, self._code_of)

    def _code_of(self, site: Site) -> _Code:
        return _Code(self, Activation(site, {}), site.function.regions[0])

    def _call_op(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        (callee,) = activation.site.program.calls.bodies(step.op)
        results: Arrays = yield self._run_body(activation, step.op, callee, operands[passed_span(step.op)])
        return results

    def _branch(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        op, interface, selector = step.op, interface_of(step.op), loaded(operands[0])
        bodies = activation.site.program.calls.bodies(op)
        if activation.lanes is not None:
            raise _NotElementwise
        if isinstance(interface, Branch) and interface.is_boolean:
            index = 0 if _is_true(selector) else 1
        elif selector.size != 1:
            raise OpFails("the branch index must be a scalar")
        else:
            index = selector.item() if 0 <= selector.item() < len(bodies) else -1
        results: Arrays = yield self._run_body(activation, op, bodies[index], operands[1:])
        return results

    def _loop(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        """A condition may give further values, which then take the place of the loop's state."""
        op, state, trips = step.op, operands, 0
        condition, body = activation.site.program.calls.bodies(op)
        if activation.lanes is not None:
            raise _NotElementwise
        while True:
            goes_on, *forwarded = yield self._run_body(activation, op, condition, state)
            state = forwarded or state
            if not _is_true(loaded(goes_on)):
                return state
            self.meter.check_trips(trips := trips + 1)
            state = yield self._run_body(activation, op, body, state)

    def _region_loop(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        op, state, trips = step.op, operands, 0
        if activation.lanes is not None:
            raise _NotElementwise
        if interface_of(op) == RegionLoop(is_counted=True):
            bounds, state = [*map(loaded, operands[:3])], operands[3:]
            dtype = bounds[0].dtype
            compared_as = f"u{dtype.itemsize}" if "unsignedCmp" in op.attributes else dtype
            start, limit, stride = [each.view(compared_as).item() for each in bounds]
            if stride <= 0:
                raise OpFails("the step must be positive")
            for trips, counter in enumerate(range(start, limit, stride), 1):
                self.meter.check_trips(trips)
                state = yield self._run_body(activation, op, op.regions[0], [np.asarray(counter).astype(dtype), *state])
            return state
        while True:
            goes_on, *forwarded = yield self._run_body(activation, op, op.regions[0], state)
            if not _is_true(loaded(goes_on)):
                return list(forwarded)
            self.meter.check_trips(trips := trips + 1)
            state = yield self._run_body(activation, op, op.regions[1], forwarded)

    def _embedded(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        try:
            program, embedded = activation.site.program.embedded(step.op)
        except ir.Error as error:
            raise NoValues(f"with this module: {error.diagnostics[0].message}") from None
        given = dict(zip(step.op.operands, map(loaded, operands), strict=True))
        arguments = []
        for formal, operand in zip(embedded.function.body.arguments, embedded.arguments, strict=True):
            if operand:
                arguments.append(given[operand])
            elif formal.index in embedded.dimensions:
                measured, axis = embedded.dimensions[formal.index]
                arguments.append(np.asarray(given[measured].shape[axis], numpy_dtype(dtype_of_value(formal))))
            else:  # A token, or the index of the platform.
                arguments.append(np.asarray(embedded.platform_index, numpy_dtype(dtype_of_value(formal))))
        results = yield self._call(activation.site.enter(step.op, embedded.function, program), arguments)
        return [results[position] for position in embedded.results]

    def _callback(self, activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
        site = activation.site
        function, callback = site.program.callbacks[step.op]
        if function is None or not ir.has_body(function):
            raise NoValues("without the body of its function")
        given = dict(zip(step.op.operands, operands, strict=True))
        arguments = [given[operand] for operand in callback.operands]
        results = yield self._call(site.enter(step.op, function, site.program.outer), arguments)
        returned = dict(zip(callback.results, results, strict=False))
        return [returned.get(result, boxed(None)) for result in step.results]


def ir_shape(value: ir.Value) -> ir.StaticShape:
    return value.type.shape if isinstance(value.type, ir.TensorType) else ()


class _NotElementwise(Exception):
    """Code that was asked to run on many places at once cannot."""


class _Code:
    """A region or a function that an op's value function runs."""

    def __init__(self, machine: Machine, activation: Activation, region: ir.Region) -> None:
        self._machine = machine
        self._activation = activation
        self._region = region

    @property
    def block(self) -> ir.Block:
        return blocks_of(self._region)[0]

    def __call__(self, *operands: Array) -> Arrays:
        return self._run(operands, None)

    def mapped(self, *operands: Array) -> Arrays:
        lanes = np.broadcast_shapes(*[operand.shape for operand in operands])
        try:
            return [np.broadcast_to(result, lanes) for result in self._run(operands, lanes)]
        except _NotElementwise:
            raise NoValues("with a region that is not elementwise") from None

    def _run(self, operands: Sequence[Array], lanes: tuple[int, ...] | None) -> Arrays:
        site, values, _ = self._activation
        activation = Activation(site, {} if self._region.parent is site.function else values, lanes)
        arguments = [*map(made_wide, operands)] if self._machine.is_wide else [*operands]
        return [*map(loaded, run_tasks(self._machine._run_region(activation, self._region, arguments)))]


_HANDLERS_BY_INTERFACE: dict[type, Handler] = {
    Call: Machine._call_op,
    Branch: Machine._branch,
    Loop: Machine._loop,
    RegionLoop: Machine._region_loop,
    EmbeddedCall: Machine._embedded,
    Route: Machine._route,
}
_HANDLERS_BY_TRAIT: dict[Trait, Handler] = {
    Trait.CONSTANT: Machine._constant,
    Trait.IDENTITY: Machine._identity,
    Trait.INPUT: Machine._placeholder,
}


def _handler(site: Site, op: ir.Operation) -> Handler:
    if op in site.program.callbacks:
        return Machine._callback
    definition = definition_of(op.name)
    by_trait = (handler for trait, handler in _HANDLERS_BY_TRAIT.items() if trait in definition.traits)
    return _HANDLERS_BY_INTERFACE.get(type(definition.interface)) or next(by_trait, Machine._plain)


def _is_true(condition: Array) -> bool:
    """TensorFlow takes any tensor for a condition: a scalar is true unless it is 0 or "", any other unless empty."""
    return bool(condition.item()) if condition.ndim == 0 else condition.size > 0


def _jump(site: Site, terminator: ir.Operation, operands: Arrays) -> tuple[ir.Block, Arrays]:
    jump = interface_of(terminator)
    if not isinstance(jump, Jump):
        raise errors.lack_of_values(site, terminator, "")
    first = terminator.successors[0]
    passed = operands[jump.own_operands :]
    if jump.own_operands and not _is_true(operands[0]):
        return terminator.successors[1], passed[len(first.arguments) :]
    return first, passed[: len(first.arguments)]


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
