"""Running the ops that steer: calls, branches, loops, jumps and embedded modules."""

from irtool import ir
from irtool.interpreter import errors
from irtool.interpreter.activations import Activation, Arrays
from irtool.interpreter.programs import Site
from irtool.interpreter.schedules import Step
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.interfaces import Branch, Jump, RegionLoop
from irtool.structure.queries import Body, interface_of, passed_span
from irtool.structure.tasks import Task
from irtool.values import Array, NoValues, OpFails, boxed, np, numpy_dtype
from irtool.values.state import loaded


def call(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
    (callee,) = activation.site.program.calls.bodies(step.op)
    results: Arrays = yield run_body(activation, step.op, callee, operands[passed_span(step.op)])
    return results


def branch(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
    op, interface, selector = step.op, interface_of(step.op), loaded(operands[0])
    bodies = activation.site.program.calls.bodies(op)
    activation.require_scalars()
    if isinstance(interface, Branch) and interface.is_boolean:
        index = 0 if is_true(selector) else 1
    elif selector.size != 1:
        raise OpFails("the branch index must be a scalar")
    else:
        index = selector.item() if 0 <= selector.item() < len(bodies) else -1
    results: Arrays = yield run_body(activation, op, bodies[index], operands[1:])
    return results


def loop(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
    """A condition may give further values, which then take the place of the loop's state."""
    op, state, trips = step.op, operands, 0
    condition, body = activation.site.program.calls.bodies(op)
    activation.require_scalars()
    while True:
        goes_on, *forwarded = yield run_body(activation, op, condition, state)
        state = forwarded or state
        if not is_true(loaded(goes_on)):
            return state
        activation.machine.meter.check_trips(trips := trips + 1)
        state = yield run_body(activation, op, body, state)


def region_loop(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
    op, state, trips = step.op, operands, 0
    activation.require_scalars()
    if interface_of(op) == RegionLoop(is_counted=True):
        bounds, state = [*map(loaded, operands[:3])], operands[3:]
        dtype = bounds[0].dtype
        compared_as = f"u{dtype.itemsize}" if "unsignedCmp" in op.attributes else dtype
        start, limit, stride = [each.view(compared_as).item() for each in bounds]
        if stride <= 0:
            raise OpFails("the step must be positive")
        for trips, counter in enumerate(range(start, limit, stride), 1):
            activation.machine.meter.check_trips(trips)
            state = yield run_body(activation, op, op.regions[0], [np.asarray(counter).astype(dtype), *state])
        return state
    while True:
        goes_on, *forwarded = yield run_body(activation, op, op.regions[0], state)
        if not is_true(loaded(goes_on)):
            return list(forwarded)
        activation.machine.meter.check_trips(trips := trips + 1)
        state = yield run_body(activation, op, op.regions[1], forwarded)


def embedded(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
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
    results = yield activation.machine.call(activation.site.enter(step.op, embedded.function, program), arguments)
    return [results[position] for position in embedded.results]


def callback(activation: Activation, step: Step, operands: Arrays) -> Task[Arrays]:
    site = activation.site
    function, callback = site.program.callbacks[step.op]
    if function is None or not ir.has_body(function):
        raise NoValues("without the body of its function")
    given = dict(zip(step.op.operands, operands, strict=True))
    arguments = [given[operand] for operand in callback.operands]
    results = yield activation.machine.call(site.enter(step.op, function, site.program.outer), arguments)
    returned = dict(zip(callback.results, results, strict=False))
    return [returned.get(result, boxed(None)) for result in step.results]


def is_true(condition: Array) -> bool:
    """TensorFlow takes any tensor for a condition: a scalar is true unless it is 0 or "", any other unless empty."""
    return bool(condition.item()) if condition.ndim == 0 else condition.size > 0


def jump(site: Site, terminator: ir.Operation, operands: Arrays) -> tuple[ir.Block, Arrays]:
    jump = interface_of(terminator)
    if not isinstance(jump, Jump):
        raise errors.lack_of_values(site, terminator, "")
    first = terminator.successors[0]
    passed = operands[jump.own_operands :]
    if jump.own_operands and not is_true(operands[0]):
        return terminator.successors[1], passed[len(first.arguments) :]
    return first, passed[: len(first.arguments)]


def run_body(activation: Activation, op: ir.Operation, body: Body, arguments: Arrays) -> Task[Arrays]:
    if isinstance(body, ir.Region):
        return activation.machine.run_region(activation, body, arguments)
    if body is None or not ir.has_body(body):
        raise errors.lack_of_values(activation.site, op, "without the body of its function")
    return activation.machine.call(activation.site.enter(op, body), arguments, activation.lanes)
