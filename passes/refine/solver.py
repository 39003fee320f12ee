"""One analysis of a whole module: which handler takes which op, and where it all starts."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from irtool import ir
from irtool.opdefs.inferrer import Inferrer, Rule, Tensors
from irtool.opdefs.parts import rule
from irtool.shapes import Tensor
from irtool.structure.call_graph import CALLEE_ATTRIBUTES, CallGraph
from irtool.structure.tasks import Task, run_tasks

from .attached import run_attached
from .calls import run_call
from .control_flow import run_branches, run_loop
from .executor import run_graph
from .frame import Frame, declared
from .functions import Cycle, analyse_function
from .global_tensors import bound_argument
from .inputs import PLACEHOLDERS
from .liveness import Liveness
from .regions import run_wrapper
from .steps import Step, step
from .structure import BRANCHES, LOOPS, WRAPPERS
from .variables import ASSIGN, Variables

Handler = Callable[[Frame, ir.Operation], Task[None] | None]


def _assign(frame: Frame, op: ir.Operation) -> None:
    frame.solver.variables.note_assignment(frame, op)
    step(frame, op)


def _placeholder(frame: Frame, op: ir.Operation) -> None:
    step(frame, op)
    for result in op.results:
        if result in frame.solver.given:
            frame.facts[result] = frame.solver.given[result]
        elif op.name == "tf.PlaceholderWithDefault" and "tf.entry_function" in frame.function.attributes:
            # What is fed to an exported function has become an argument, so this gives its default.
            default = frame.read(op.operands)[0].shape
            if default is not None and frame.facts[result].shape is None:
                frame.facts[result] = frame.facts[result]._replace(shape=default)


_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(WRAPPERS, run_wrapper),
    **dict.fromkeys(CALLEE_ATTRIBUTES, run_call),
    **dict.fromkeys(BRANCHES, run_branches),
    **dict.fromkeys(LOOPS, run_loop),
    **dict.fromkeys(PLACEHOLDERS, _placeholder),
    "tf_executor.graph": run_graph,
    ASSIGN: _assign,
}


def true_rule(op: str, attributes: Mapping[str, Any]) -> Rule | None:
    """This pass's policy: every op's own rule, with omitted attributes at their defaults."""
    return rule.find(op)


class Solver:
    """`given` holds what the user says of inputs. Make one for each round."""

    def __init__(
        self, call_graph: CallGraph, inferrer: Inferrer, liveness: Liveness, given: Mapping[ir.Value, Tensor]
    ) -> None:
        self.call_graph = call_graph
        self.inferrer = inferrer
        self.given = given
        self.liveness = liveness
        self.variables = Variables(call_graph)
        self.sources: dict[ir.Value, dict[ir.Value, None]] = {}
        """For each value that control flow or a call defines, the values that arrive there."""
        self.failed: set[ir.Operation] = set()
        """Loops that contradict their declared types, and the terminators of their bodies."""
        self.needs_another_round = False
        self.steps: dict[tuple[object, ...], Step] = {}
        self.frames: dict[ir.Operation, dict[Tensors, Frame]] = {}
        self.open_cycles: dict[ir.Operation, Cycle] = {}
        recursive = [group for group in call_graph.components if group[0] in call_graph.recursive]
        self.cycles = {function: group for group in recursive for function in group}

    def solve(self, entries: Iterable[ir.Operation]) -> list[Frame]:
        """The frames that lead to all others that matter."""
        roots = list(map(self._start_from, entries))
        # Callers come first here. What is left is called only from unreachable blocks, or by itself.
        for group in reversed(self.call_graph.components):
            if ir.has_body(group[0]) and not any(function in self.frames for function in group):
                roots.append(self._start_from(group[0]))
        self.frames.clear()  # They point back here, and would wait for the collector.
        return roots

    def _start_from(self, function: ir.Operation) -> Frame:
        formals = function.body.arguments
        bind = partial(bound_argument, self.call_graph, self.variables)
        arguments = tuple(map(bind, formals, map(self.given.get, formals, declared(formals))))
        frame = run_tasks(analyse_function(self, function, arguments))
        frame.facts.update(zip(formals, frame.arguments, strict=False))
        self.frames.setdefault(function, {})
        return frame

    def visit(self, frame: Frame, op: ir.Operation) -> Task[None] | None:
        if self.is_plain(op):
            step(frame, op)
            return None
        return _HANDLERS.get(op.name, run_attached)(frame, op)

    def is_plain(self, op: ir.Operation) -> bool:
        """Whether `op` takes one step and no more."""
        return not (op.name in _HANDLERS or op.regions or op in self.call_graph.holder)

    def link(self, targets: Iterable[ir.Value], sources: Iterable[ir.Value]) -> None:
        for target, source in zip(targets, sources, strict=False):
            self.sources.setdefault(target, {})[source] = None
