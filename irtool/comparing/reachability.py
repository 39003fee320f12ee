"""Changes that no input could show, so that the tests need not reach them. No proof rests on this."""

from contextlib import suppress
from functools import cache, cached_property

from irtool import ir
from irtool.comparing.pairs import Graphs, Pair
from irtool.comparing.proof.nodes import Node, Ref
from irtool.comparing.versions import Version
from irtool.interpreter import Limits, Machine, Site, World
from irtool.interpreter.activations import Activation
from irtool.interpreter.control_flow import is_true, run_body
from irtool.interpreter.routing import taken_side
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Loop
from irtool.shapes import Tensor, all_known
from irtool.structure.queries import Body, has_trait, inputs_of, interface_of, route_of
from irtool.structure.tasks import run_tasks
from irtool.values import Array, NoValues, OpFails, np, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.state import Deferred, loaded

_CONDITION_LIMITS = Limits(memory=1 << 26, steps=10_000)


class Reachability:
    def __init__(self, pair: Pair, graphs: Graphs | None) -> None:
        self._pair = pair
        self._nodes = [*graphs.old.nodes, *graphs.new.nodes] if graphs else []
        self._dead_nodes = cache(_dead_nodes)
        self.is_never_shown = cache(self._is_never_shown)

    def _is_never_shown(self, node: Node) -> bool:
        """Whether it is always empty, only reports a failure, or lies where the sizes let no run go."""
        site, op = node.site, node.op
        if has_trait(op, Trait.ASSERTS) and node.inputs and _source_of(node.inputs[0]) in self._selectors:
            return True
        root = site
        while root.parent:
            root = root.parent
        version = self._pair.new if root is self._pair.entry.site else self._pair.old
        if version.analysis.has_errors:
            return False
        if op and op.results and all(0 in (version.analysis[each].shape or ()) for each in op.results):
            return True
        while op is not None:
            if op.block and has_trait(op.parent, Trait.GRAPH) and op in self._dead_nodes(version, op.block):
                return True
            body: Body
            if op is site.function:
                body, op, site = op, site.call, site.parent or site
            else:
                body, op = op.block.region if op.block else None, op.parent
            if op and _is_ruled_out(version, site, op, body):
                return True
        return False

    @cached_property
    def _selectors(self) -> set[int]:
        """TensorFlow puts an assertion in a branch on its own condition, so it runs only to fail."""
        branches = [node.inputs[0] for node in self._nodes if node.op and isinstance(interface_of(node.op), Branch)]
        switches = [node.inputs[1] for node in self._nodes if node.op and route_of(node.op) == "switch"]
        return {*map(_source_of, [*branches, *switches])}


def _source_of(ref: Ref) -> int:
    """The number of a value before any Switch handed it on."""
    while ref.node.inputs and (route_of(ref.node.op) == "switch" if ref.node.op else ref.node.label.name == "guarded"):
        ref = ref.node.inputs[0]
    return ref.number


def _dead_nodes(version: Version, graph: ir.Block) -> set[ir.Operation]:
    """Those of a TF1 graph that lie on the side of a Switch that the sizes rule out."""
    nodes: set[ir.Operation] = set()
    dead: set[ir.Value] = set()
    for node in graph:
        role, inputs = route_of(node), list(inputs_of(node))
        if role != "trigger" and (all if role == "merge" else any)(each in dead for each in inputs):
            nodes.add(node)
            dead.update(node.results)
        elif role == "switch":
            with suppress(NoValues, OpFails):
                side = taken_side(node, _known_array(version.analysis[node.operands[1]]))
                dead.update(each for each in node.results[:-1] if each is not node.results[side])
    return nodes


def _is_ruled_out(version: Version, site: Site, op: ir.Operation, body: Body) -> bool:
    interface = interface_of(op)
    if not isinstance(interface, Branch | Loop):
        return False
    bodies = site.program.calls.bodies(op)
    values = {value: _known_array(version.analysis[value]) for value in inputs_of(op)}
    try:
        if isinstance(interface, Loop):
            activation = Activation(Machine(World(), _CONDITION_LIMITS), site, values)
            state = [values[each] for each in op.operands]
            return body is not bodies[0] and not is_true(
                loaded(run_tasks(run_body(activation, op, bodies[0], state))[0])
            )
        selector = loaded(values[op.operands[0]])
    except (NoValues, ir.Error):
        return False
    index = (0 if is_true(selector) else 1) if interface.is_boolean else selector.flat[0]
    return bodies[index if 0 <= index < len(bodies) else -1] is not body


def _known_array(fact: Tensor) -> Array:
    """Or one that ends any run that reads it."""
    sizes = all_known(fact.shape)
    if sizes is None or fact.value is None or not all(isinstance(each, int | float) for each in fact.value):
        return Deferred(sizes, numpy_dtype(""), _unknown)
    return np.asarray(DENSE.constant(fact.value, sizes, fact.dtype))


def _unknown() -> Array:
    raise NoValues("with an operand that the sizes do not decide")
