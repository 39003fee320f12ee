"""Changes that no input could show, so that the tests need not reach them. No proof rests on this."""

from irtool import ir
from irtool.comparing.pairs import Pair
from irtool.comparing.proof.nodes import Node
from irtool.comparing.versions import Version
from irtool.interpreter import Limits, Machine, Site, World
from irtool.interpreter.activations import Activation
from irtool.interpreter.control_flow import is_true, run_body
from irtool.opdefs.interfaces import Branch, Loop
from irtool.shapes import Tensor, all_known
from irtool.structure.queries import Body, inputs_of, interface_of
from irtool.structure.tasks import run_tasks
from irtool.values import Array, NoValues, np, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.state import Deferred, loaded

_CONDITION_LIMITS = Limits(memory=1 << 26, steps=10_000)


def is_never_shown(pair: Pair, node: Node) -> bool:
    """Whether it is always empty, or lies in a branch or a loop's body that the sizes rule out."""
    site, op = node.site, node.op
    root = site
    while root.parent:
        root = root.parent
    version = pair.new if root is pair.entry.site else pair.old
    if version.analysis.has_errors:
        return False
    if op and op.results and all(0 in (version.analysis[each].shape or ()) for each in op.results):
        return True
    while op is not None:
        body: Body
        if op is site.function:
            body, op, site = op, site.call, site.parent or site
        else:
            body, op = op.block.region if op.block else None, op.parent
        if op and _is_ruled_out(version, site, op, body):
            return True
    return False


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
