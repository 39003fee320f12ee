"""Running TF1 control flow. The side of a Switch that is not taken is dead, and so is all that depends on it."""

from collections.abc import Callable, Sequence
from typing import Any

from irtool import ir
from irtool.interpreter.limits import Meter
from irtool.interpreter.schedules import Step
from irtool.opdefs.conversion import is_ref
from irtool.structure.queries import route_of
from irtool.structure.tasks import Task
from irtool.values import Array, OpFails, np
from irtool.values.state import loaded

Values = dict[ir.Value, Array]
RunSteps = Callable[[Sequence[Step]], Task[None]]
Observe = Callable[[ir.Operation, Sequence[Array], list[Array]], list[Array]]

DEAD: Any = object()
_DONE = np.asarray(True)
_CONTROL = "!tf_executor.control"


def run_island(step: Step, values: Values, run_steps: RunSteps) -> Task[None]:
    if any(values[value] is DEAD for value in step.uses):
        values.update(dict.fromkeys(step.results, DEAD))
    else:
        yield run_steps(step.inner or ())
        values[step.results[-1]] = _DONE


def run_frame(step: Step, values: Values, run_steps: RunSteps, meter: Meter, observe: Observe) -> Task[None]:
    """One trip after another, until no Sink sends anything round."""

    def hand_on(inner: Step, results: list[Array]) -> None:
        if not any(each is DEAD for each in results):
            results = observe(inner.op, [values[each] for each in inner.operands], results)
        values.update(zip(inner.results, results, strict=True))

    by_role: dict[str, list[Step]] = {"enter": [], "source": [], "sink": [], "exit": []}
    for inner in step.inner or ():
        by_role.get("" if inner.frame else route_of(inner.op), []).append(inner)
    body = [inner for inner in step.inner or () if inner.frame or route_of(inner.op) not in ("enter", "source", "sink")]
    for enter in by_role["enter"]:
        hand_on(enter, route(enter.op, [values[each] for each in enter.operands]))
    sent: Values = {}
    exits: Values = {}
    trips = 0
    while True:
        for source in by_role["source"]:
            data = sent.get(source.results[1], DEAD)
            hand_on(source, [data, _DONE, DEAD if data is DEAD else _DONE])
        yield run_steps(body)
        exits |= {each: values[each] for exit in by_role["exit"] for each in exit.results if values[each] is not DEAD}
        live_sinks = [sink for sink in by_role["sink"] if all(values[each] is not DEAD for each in sink.operands)]
        sent = {sink.operands[0]: values[sink.operands[1]] for sink in live_sinks}
        for sink in live_sinks:
            hand_on(sink, [])
        if not sent:
            break
        meter.check_trips(trips := trips + 1)
        for enter in by_role["enter"]:
            if enter.op.attributes.get("is_constant") is not ir.BoolAttr(True):
                values.update(dict.fromkeys(enter.results, DEAD))
    values.update(exits)


def route(op: ir.Operation, operands: Sequence[Array]) -> list[Array]:
    """The results of a Switch, a Merge or a node that hands on its operand. The last is the control token."""
    role, dead = route_of(op), [DEAD] * len(op.results)
    if role == "trigger":
        return [_DONE]
    if role == "merge":
        data = [each for each, value in zip(operands, op.operands, strict=True) if value.type.text != _CONTROL]
        taken = next((position for position, each in enumerate(data) if each is not DEAD), None)
        return dead if taken is None else [_handed_on(op, data[taken]), np.asarray(taken, np.int32), _DONE]
    if any(each is DEAD for each in operands):
        return dead
    if role != "switch":
        return [_handed_on(op, operands[0]), _DONE]
    dead[taken_side(op, operands[1])] = _handed_on(op, operands[0])
    return [*dead[:-1], _DONE]


def taken_side(switch: ir.Operation, selector: Array) -> int:
    selector = loaded(selector)
    if selector.ndim:
        raise OpFails(f"its selector must be a scalar, but has the shape {list(selector.shape)}")
    index, sides = int(selector.item()), len(switch.results) - 1
    return index if 0 <= index < sides else sides - 1


def _handed_on(op: ir.Operation, operand: Array) -> Array:
    return operand if is_ref(op.results[0].type) else loaded(operand)
