"""One round over a whole module: which handler takes which op, and where it all starts."""

from collections.abc import Callable, Iterable

from irtool import ir
from irtool.opdefs.definition import OpDef, Trait
from irtool.opdefs.interfaces import Branch, Call, EmbeddedCall, Loop, RegionLoop, VariableAccess, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.structure.tasks import Task, run_tasks

from .assignments import run_assignment, run_creation
from .attached import run_attached
from .branches import run_branches
from .calls import run_call
from .context import Context, Premises
from .declared import declared
from .embedded import run_callback, run_embedded
from .executor import run_graph
from .frame import Frame
from .functions import analyse_function
from .global_tensors import bound_argument
from .loops import run_loop
from .plain_ops import run_naming_clipped, run_naming_elements, run_plain
from .region_loops import run_region_loop
from .regions import run_wrapper

Handler = Callable[[Frame, ir.Operation], Task[None] | None]

_BY_INTERFACE: dict[type, Handler] = {
    Wrapper: run_wrapper,
    Call: run_call,
    Branch: run_branches,
    Loop: run_loop,
    RegionLoop: run_region_loop,
    EmbeddedCall: run_embedded,
}
_BY_VARIABLE_ROLE: dict[str, Handler] = {"create": run_creation, "assign": run_assignment}


def solve(premises: Premises, entries: Iterable[ir.Operation]) -> tuple[Context[Frame], list[Frame]]:
    """The round, and the frames that lead to all others that matter: one for each entry, and then the rest."""
    context = Context[Frame](premises, _Dispatcher().visit)
    roots = [_start_from(context, function) for function in entries]
    # Callers come first here. What is left is called only from unreachable blocks, or by itself.
    for group in reversed(premises.program.call_graph.components):
        if ir.has_body(group[0]) and not any(function in context.frames for function in group):
            roots.append(_start_from(context, group[0]))
    context.frames.clear()  # They point back here, and would wait for the collector.
    context.derivations.clear()
    return context, roots


def _start_from(context: Context[Frame], function: ir.Operation) -> Frame:
    premises = context.premises
    program, formals = premises.program, function.body.arguments
    arguments = []
    for formal, stated in zip(formals, declared(formals), strict=True):
        fact = premises.reshaped.get(formal) or premises.given.get(formal, stated)
        arguments.append(bound_argument(program.call_graph, program.variables, formal, fact))
    frame = run_tasks(analyse_function(context, function, tuple(arguments), is_root=True))
    frame.facts.update(zip(formals, frame.arguments, strict=False))
    context.frames.setdefault(function, {})
    return frame


class _Dispatcher:
    def __init__(self) -> None:
        self._handlers: dict[str, Handler | None] = {}

    def visit(self, frame: Frame, op: ir.Operation) -> Task[None] | None:
        if op.name not in self._handlers:
            self._handlers[op.name] = _handler_of(definition_of(op.name))
        if handler := self._handlers[op.name]:
            return handler(frame, op)
        if op in frame.context.premises.callbacks:
            return run_callback(frame, op)
        if op.regions or op in frame.program.call_graph.holder:
            return run_attached(frame, op)
        run_plain(frame, op)
        return None


def _handler_of(definition: OpDef) -> Handler | None:
    interface = definition.interface
    if Trait.GRAPH in definition.traits:
        return run_graph
    if Trait.INPUT in definition.traits:
        return _run_placeholder
    if Trait.NAMES_ELEMENTS in definition.traits:
        return run_naming_elements
    if Trait.AT_LEAST_OPERANDS in definition.traits:
        return run_naming_clipped
    if isinstance(interface, VariableAccess):
        return _BY_VARIABLE_ROLE.get(interface.role)
    return _BY_INTERFACE.get(type(interface))


def _run_placeholder(frame: Frame, op: ir.Operation) -> None:
    premises = frame.context.premises
    run_plain(frame, op)
    for result in op.results:
        if result in premises.given:
            frame.define(op, [result], [premises.given[result]])
        elif op.operands and "tf.entry_function" in frame.function.attributes:
            # What is fed to an exported function has become an argument, so this gives its default.
            default = frame.read(op.operands)[0].shape
            if default is not None and frame.facts[result].shape is None:
                frame.facts[result] = frame.facts[result]._replace(shape=default)
        elif frame.is_root and result in premises.analysis.inputs:
            premises.given[result] = frame.facts[result]
