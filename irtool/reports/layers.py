"""Which steps a model's author would draw, and how they connect once the auxiliary ones are left out.

Auxiliary steps are constants, reads of variables, identities, arithmetic on shapes and the like.
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod

from irtool import ir
from irtool.ir.types import scalar_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.reports.flow import Flow, FlowGraph, Role, Step
from irtool.shapes import Tensor, content
from irtool.structure.queries import interface_of, is_wrapper

_INDEX_DTYPES = ("i1", "i32", "i64", "ui32", "ui64", "index")

MAX_HIDDEN_FEEDERS = 64
"""An auxiliary step that gathers more values than this is shown, or a long chain would have quadratic edges."""


class Dependence:
    """`from_data` has the steps whose values depend on what is fed, and not only on sizes, weights and constants."""

    def __init__(self, graph: FlowGraph) -> None:
        self.users: dict[Flow, list[Step]] = {}
        for step in graph.steps:
            for flow in (*step.inputs, *step.controls):
                self.users.setdefault(flow, []).append(step)
        self.from_data = reach(filter(_is_data_source, graph.steps), self.after, lambda step: not is_of_sizes(step))

    def after(self, step: Step) -> list[Step]:
        return [user for flow in step.outputs for user in self.users.get(flow, ())]


class Layers:
    """`steps` are those to show, in order. `blocked` cannot run, because a contradiction comes before them."""

    def __init__(self, graph: FlowGraph, dependence: Dependence, shows_all: bool = False) -> None:
        self._graph = graph
        self._dependence = dependence
        self._shows_all = shows_all
        self._restored = reach([step for step in graph.steps if step.has_trait(Trait.RESTORES)], dependence.after)
        self._shown = set(graph.steps) if shows_all else self._find_shown()
        self._hidden_feeders: dict[Step, dict[Flow, None]] = {}
        for step in graph.steps:
            if step not in self._shown and step.outputs and not is_of_sizes(step):
                self._hidden_feeders[step] = self._gather(step.inputs)
                if len(self._hidden_feeders[step]) > MAX_HIDDEN_FEEDERS:
                    self._shown.add(step)
        self.steps = [step for step in graph.steps if step in self._shown]
        self.feeders = {step: list(self._gather([*step.inputs, *step.controls])) for step in self.steps}
        """The shown values that each step reads, directly or through auxiliary steps."""
        self.weights = _weights_by_first_user(self.steps, self._shown)
        errors = [step for step in self.steps if step.is_error]
        self.blocked = {step for step in reach(errors, dependence.after) if not step.finding}

    def outputs(self, step: Step) -> list[Flow]:
        """Leave out the outputs that nothing uses, such as batch normalization's statistics."""
        tensors = [flow for flow in step.outputs if is_listed(flow)]
        if self._shows_all or len(tensors) == 1 or not _is_graph_node(step):
            return tensors
        tensors = [flow for flow in tensors if not flow.is_handle] or tensors
        return [flow for flow in tensors if flow in self._dependence.users] or tensors

    def _gather(self, flows: Sequence[Flow]) -> dict[Flow, None]:
        gathered: dict[Flow, None] = {}
        for flow in flows:
            gathered.update({flow: None} if flow.step in self._shown else self._hidden_feeders.get(flow.step, {}))
        return gathered

    def _find_shown(self) -> set[Step]:
        steps, from_data = self._graph.steps, self._dependence.from_data
        needed = self._needed()
        candidates = [step for step in steps if step in needed and not self._is_auxiliary(step)]
        varying = {step for step in candidates if step in from_data or not _is_static(step)}
        has_layers = any(step.role is Role.OP for step in varying)
        # What is computed from weights and constants alone counts as a weight of the layer that uses it.
        behind_layers = reach(varying, _before)
        fixed = [step for step in candidates if step not in behind_layers and not (has_layers and _is_graph_node(step))]
        return {*varying, *fixed, *[step for step in steps if step.finding or self._is_port(step)]}

    def _is_port(self, step: Step) -> bool:
        if step.role is Role.INPUT:
            return step.outputs[0].fact.dtype != "resource"
        if step.role is not Role.OUTPUT or not (self._graph.entry and self._graph.entry.can_fetch_any):
            return step.role is Role.OUTPUT
        # Where any node can be fetched, the results are merely the nodes that nothing uses. Most have a row already.
        source = step.inputs[0].step
        return source.role is Role.FORWARD and source in self._dependence.from_data and source not in self._restored

    def _needed(self) -> set[Step]:
        """TensorFlow prunes what leads to no result, and assertions and checkpoints are no part of the model."""
        steps = self._graph.steps
        has_results = any(step.role is Role.OUTPUT for step in steps)
        goals = [
            step
            for step in steps
            if step.role is Role.OUTPUT
            or step.finding
            or not (has_results and _is_graph_node(step))
            or _has_effect(step)
        ]
        return reach([step for step in goals if step not in self._restored], _before)

    def _is_auxiliary(self, step: Step) -> bool:
        if step.role in (Role.FORWARD, Role.INPUT, Role.OUTPUT) or step.is_skipped:
            return True
        tensors = [flow for flow in step.outputs if is_listed(flow) and not flow.is_handle]
        if not tensors or step.has_trait(Trait.CONSTANT):
            return True
        if _is_variable_or_read(step):
            return _is_static(step)  # A weight of unknown shape is shown, since it explains the shapes after it.
        if step.role in (Role.STATE, Role.GIVEN) and all(map(is_of_sizes, self._dependence.after(step))):
            return True
        if step.has_trait(Trait.CAST) and step.inputs[0].fact.dtype == tensors[0].fact.dtype:
            return True
        if step not in self._dependence.from_data and all(_is_index_like(flow.fact) for flow in tensors):
            return bool(self._dependence.after(step)) or _is_static(step)
        return _works_on_elements(step) or self._is_part_of_user(step)

    def _is_part_of_user(self, step: Step) -> bool:
        """Lowering makes several ops of one, such as a broadcast and an addition, and gives them all its location."""
        op, users = step.op, self._dependence.after(step)
        if step.role is not Role.OP or op is None or not users or step.node is None:
            return False
        return all(
            user.role is Role.OP and user.op and user.op.location == op.location and user.op.name != op.name
            for user in users
        )


def reach(
    starts: Iterable[Step], following: Callable[[Step], list[Step]], may_pass: Callable[[Step], bool] | None = None
) -> set[Step]:
    pending = list(starts)
    found = set(pending)
    for step in pending:
        for each in following(step):
            if each not in found and (may_pass is None or may_pass(each)):
                found.add(each)
                pending.append(each)
    return found


def is_listed(flow: Flow) -> bool:
    """Control edges, tokens and the like have no shape, and get a row only as a function's inputs or outputs."""
    return isinstance(flow.value.type, ir.TensorType) or flow.step.role in (Role.INPUT, Role.OUTPUT)


def is_of_sizes(step: Step) -> bool:
    """Whether its values follow from shapes and constants, whatever else it is given."""
    if step.has_trait(Trait.READS_SHAPE):
        return True
    return len(step.outputs) == 1 and step.outputs[0].has_value


def weight_count(flow: Flow) -> int:
    """The number of elements, or 0 if a size is not a number."""
    return prod([size if isinstance(size, int) else 0 for size in content(flow.fact).shape or ()])


def _before(step: Step) -> list[Step]:
    return [flow.step for flow in (*step.inputs, *step.controls)]


def _is_data_source(step: Step) -> bool:
    if step.role is Role.INPUT:
        return step.outputs[0].fact.dtype != "resource"
    if step.role is not Role.OP or step.op is None:
        return step.role is Role.GIVEN
    definition = definition_of(step.op.name)
    if not definition.is_defined:
        return True
    if not definition.effects.uses_state or isinstance(definition.interface, VariableAccess):
        return False
    has_source = any(flow.is_handle and not _is_variable_or_read(flow.step) for flow in step.inputs)
    return not step.inputs or definition.interface is not None or has_source


def _has_effect(step: Step) -> bool:
    """Whether the step changes state. Assertions, told by their boolean first operand, do not count."""
    if step.role is not Role.OP or step.op is None or (step.inputs and step.inputs[0].fact.dtype == "i1"):
        return False
    return definition_of(step.op.name).effects.writes


def _is_graph_node(step: Step) -> bool:
    """Whether it is a node of a graph. In a plain function, an op that nothing uses was written to be looked at."""
    return step.op is not None and is_wrapper(step.op.parent)


def _is_variable_or_read(step: Step) -> bool:
    interface = interface_of(step.op) if step.role is Role.OP else None
    return isinstance(interface, VariableAccess) and (interface.role == "assign" or len(step.inputs) < 2)


def _is_static(step: Step) -> bool:
    shapes = [flow.fact.shape for flow in step.outputs if is_listed(flow)]
    return all(shape is not None and all(isinstance(size, int) for size in shape) for shape in shapes)


def _is_index_like(fact: Tensor) -> bool:
    return fact.dtype in _INDEX_DTYPES and fact.shape is not None and len(fact.shape) < 2


def _works_on_elements(step: Step) -> bool:
    """Whether it stands in the region with which a reduction or a sort combines two scalars."""
    for body, control in zip(step.path[:0:-1], step.path[-2::-1], strict=False):
        if body.kind == "body" and control.op and control.op.regions and not interface_of(control.op):
            return all(flow.fact.shape == () for flow in step.outputs)
    return False


def _weights_by_first_user(steps: Sequence[Step], shown: set[Step]) -> dict[Step, list[Flow]]:
    """Each variable and each constant array counts once, so that the rows add up to the model's total."""
    weights: dict[Step, list[Flow]] = {}
    visited: set[Step] = set()
    counted: set[ir.Value] = set()
    for step in steps:
        pending = [(flow, False) for flow in step.inputs[::-1]] if step.role is Role.OP else []
        while pending:
            flow, is_combined = pending.pop()
            if flow.step in visited or flow.step in shown or flow.step.has_trait(Trait.READS_SHAPE):
                continue
            visited.add(flow.step)
            combines = sum(not _is_index_like(each.fact) for each in flow.step.inputs) > 1
            pending += [(each, is_combined or combines) for each in flow.step.inputs[::-1]]
            if _is_weight(flow, step, is_combined) and flow.value not in counted:
                counted.add(flow.value)
                weights.setdefault(step, []).append(flow)
    return _without_incidental_constants(weights)


def _without_incidental_constants(weights: dict[Step, list[Flow]]) -> dict[Step, list[Flow]]:
    """Masks, tables and initial states are constants too, and only the rest of the model tells them from parameters.

    Where variables hold most of the numbers, no constant counts. Where some matrix has been trained or drawn at random,
    none counts that repeats one number.
    """
    flows = [flow for each in weights.values() for flow in each]
    constants = {flow for flow in flows if flow.step.has_trait(Trait.CONSTANT)}
    matrices = {flow for flow in flows if (content(flow.fact).rank or 0) > 1}
    uniform = {flow for flow in matrices & constants if _repeats_one_number(flow.step)}
    dropped = uniform if uniform != matrices else set()
    if 2 * sum(map(weight_count, constants - dropped)) < sum(map(weight_count, set(flows) - dropped)):
        dropped = constants
    kept = {step: [flow for flow in each if flow not in dropped] for step, each in weights.items()}
    return {step: each for step, each in kept.items() if each}


def _is_weight(flow: Flow, layer: Step, is_combined: bool) -> bool:
    """A constant of one repeated number is a term of a formula if it is combined with other constants on its way to
    the layer, or has the layer's own shape. Otherwise it is a parameter that has not been trained, such as a bias.
    """
    step, held = flow.step, content(flow.fact)
    if held.shape is None:
        return False
    if step.has_trait(Trait.CONSTANT):
        is_term = is_combined or any(held.shape == output.fact.shape for output in layer.outputs)
        if is_term and _repeats_one_number(step):
            return False
        return bool(held.shape) and held.dtype not in (*_INDEX_DTYPES, "string")
    return (step.role is Role.INPUT or (_is_variable_or_read(step) and not step.inputs)) and bool(weight_count(flow))


def _repeats_one_number(constant: Step) -> bool:
    value = constant.op.attributes.get("value") if constant.op else None
    if not isinstance(value, ir.DenseAttr) or not isinstance(value.type, ir.TensorType):
        return False
    scalar = scalar_of(value.type.element)
    has_several = weight_count(constant.outputs[0]) > 1
    return scalar is not None and has_several and len(value.stored) == scalar.size * scalar.parts
