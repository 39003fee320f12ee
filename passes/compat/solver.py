"""The state of one round of solving, and the loop that runs each op's step."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial

from irtool import ir
from irtool.structure.call_graph import CallGraph
from irtool.structure.tasks import Task, run_tasks

from ..engine.casts import accepts_refined_operand
from .agenda import Agenda
from .assignments import Assignments
from .combining import can_be_cast, merged, replaced
from .eras import ERAS
from .guesses import Guesses
from .known import NOTHING, Known
from .op_sets import ARITHMETIC, CASTS
from .plain_ops import Outcome, PlainOps

Step = Callable[["Solver", ir.Operation], Task[None] | None]
"""What to do with an op that needs the graph. One that solves other functions is a task."""


class Solver:
    def __init__(self, module: ir.Module, steps: Mapping[str, Step], call_graph: CallGraph, guesses: Guesses) -> None:
        self.module = module
        self.steps = steps
        self.call_graph = call_graph
        self.era = ERAS[module.syntax]
        self.agenda = Agenda(call_graph.functions, sorted(module.functions, key=lambda f: ir.symbol_name(f) != "main"))
        self.guesses = guesses
        self.try_alone = cache(partial(_try_alone, module.source, steps))
        self.declared = guesses.declared
        self.known: dict[ir.Value, Known] = {}
        self.watchers: dict[ir.Value, dict[ir.Operation, None]] = {}
        """Ops that depend on the type of a value that is not their operand."""
        self.results: dict[ir.Operation, list[tuple[ir.Type, Known | None]]] = {}
        """What each visited function returns."""
        self.pushers: dict[ir.Operation, ir.Operation] = {}
        """For each function being solved for an op, that op. It reads the results next, and needs no waking."""
        self.agreeing_calls: dict[ir.Operation, tuple[list[ir.Type], int]] = {}
        """For a function, operand types and how many of its first calls were seen to have them."""
        self.list_visits: Counter[ir.Value] = Counter()
        self.reports: dict[tuple[ir.Operation, ir.Severity], str] = {}
        self.returns_of = cache(_returns_of)
        self._plain_ops = PlainOps()
        self._outcomes: dict[tuple[object, ...], Outcome] = {}
        for function in call_graph.functions:
            self._read_output_shapes(function)

    def _read_output_shapes(self, function: ir.Operation) -> None:
        listed = function.attributes.get("arg_attrs")
        if isinstance(listed, ir.ArrayAttr) and ir.has_body(function):
            for argument, attributes in zip(function.body.arguments, listed.items, strict=False):
                match isinstance(attributes, ir.DictAttr) and attributes.get("tf._output_shapes"):
                    case ir.ArrayAttr(items=[ir.ShapeAttr(shape=shape)]):
                        self.known[argument] = Known(None, None, None, "", shape)

    @cached_property
    def assignments(self) -> Assignments:
        return Assignments(self.call_graph.functions, self.declared)

    def settle(self, function: ir.Operation) -> Task[None]:
        """Visit the waiting ops of a function until there are none."""
        steps, infer = self.steps, self.infer
        for op in self.agenda.drain(function):
            step = steps.get(op.name)
            if step is None:
                infer(op)
            elif task := step(self, op):
                yield task

    def infer(self, op: ir.Operation) -> None:
        """The step of a plain op."""
        known, key = self.known, [op.name, op.attributes, op.properties]
        for operand in op.operands:
            key += operand.type, known.get(operand)
        for result in op.results:
            key.append(result.type)
        case = tuple(key)
        outcome = self._outcomes.get(case)
        if outcome is None:
            operands = [known.get(operand, NOTHING) for operand in op.operands]
            outcome = self._outcomes[case] = self._plain_ops.outcome(op, operands)
        changes, order, error = outcome
        if order:
            op.operands[:] = [op.operands[position] for position in order]
            self.infer(op)
        for position, type, learned in changes:
            result = op.results[position]
            if type is not result.type:
                self.retype(result, type)
            if learned:
                self.learn(result, learned)
        if error:
            self.reports[op, "error"] = error
        elif self.reports:  # A rule may have failed only because its operands were not yet refined.
            self.reports.pop((op, "error"), None)

    def force(self, value: ir.Value, type: ir.Type) -> bool:
        """Give `value` this type. Says whether that changed it."""
        if type is value.type:
            return False
        self.declared.setdefault(value, value.type)
        value.type = type
        self.agenda.wake(value.users)
        if value in self.watchers:
            for watcher in self.watchers.pop(value):
                self.agenda.defer(watcher)
        return True

    def retype(self, value: ir.Value, type: ir.Type) -> bool:
        """`force`, unless a user would need a cast of an element type that TensorFlow cannot cast."""
        if not can_be_cast(value.type) and any(self.needs_cast(value, user) for user in value.users):
            return False
        return self.force(value, type)

    def merge(self, value: ir.Value, offered: ir.Type) -> bool:
        return self.retype(value, merged(value.type, offered))

    def replace(self, value: ir.Value, offered: ir.Type) -> bool:
        return self.retype(value, replaced(value.type, offered))

    def learn(self, value: ir.Value, known: Known | None) -> None:
        if known and known is not self.known.get(value):
            self.known[value] = known
            self.agenda.wake(value.users)

    def watch(self, value: ir.Value, op: ir.Operation) -> None:
        """Visit `op` again after the next change to the type of `value`."""
        self.watchers.setdefault(value, {})[op] = None

    def tolerates(self, user: ir.Operation) -> bool:
        """Whether TensorFlow lets an operand of `user` change its type."""
        if user.name in ARITHMETIC:
            return self.era.arithmetic_takes_refined_operands
        return accepts_refined_operand(user) and user.name != "tensor.cast" and not _returns_exact_types(user)

    def needs_cast(self, value: ir.Value, user: ir.Operation) -> bool:
        """TensorFlow never casts an argument back; we do where the IR would be invalid."""
        if user.name == "func.return" or self.tolerates(user):
            return False
        is_strict = bool(user.successors) or user.name.startswith(("func.", "arith.", "scf.", "tf_device.return"))
        return is_strict or isinstance(value.owner, ir.Operation)

    def type_seen(self, value: ir.Value, user: ir.Operation) -> ir.Type:
        """The type that this operand of `user` will have when the casts are in."""
        return self.declared.get(value, value.type) if self.needs_cast(value, user) else value.type

    def result_types(self, function: ir.Operation) -> Sequence[ir.Type]:
        if function in self.results:
            return [type for type, _ in self.results[function]]
        return ir.function_type(function).results

    def returned_type(self, value: ir.Value) -> ir.Type:
        """A function that returns a cast gets what the cast's operand adds."""
        cast = value.owner
        if not isinstance(cast, ir.Operation) or cast.name not in CASTS:
            return value.type
        adds = merged(value.type, self.type_seen(cast.operands[0], cast)) is not value.type
        return merged(value.type, cast.operands[0].type) if adds else value.type


def _try_alone(
    source: ir.Source, steps: Mapping[str, Step], function: ir.Operation, arguments: tuple[ir.Type, ...]
) -> Sequence[ir.Type]:
    """What a copy of `function` returns for these arguments. The calls in it keep their types."""
    copy, block = function.clone(), ir.Block()
    copy.set_attribute("sym_name", None)
    block.append(copy)
    module = ir.Module(ir.Operation("builtin.module", regions=[ir.Region([block])]), source)
    given = dict(zip(copy.body.arguments, arguments, strict=False))
    steps = {name: step for name, step in steps.items() if name != "tf._XlaHostComputeMlir"}  # It would nest.
    return solve(module, steps, given).result_types(copy)


def _returns_exact_types(op: ir.Operation) -> bool:
    return op.name == "tf_device.return" and op.parent is not None and op.parent.name == "tf_device.parallel_execute"


def _returns_of(function: ir.Operation) -> list[ir.Operation]:
    ends = (block.last for block in function.regions[0].blocks)
    return [op for op in ends if op and op.name == "func.return"]


def solve(module: ir.Module, steps: Mapping[str, Step], given: Mapping[ir.Value, ir.Type]) -> Solver:
    """Refine the types of all values, starting from the `given` ones."""
    call_graph, guesses = CallGraph(module.operation), Guesses()
    while True:
        solver = Solver(module, steps, call_graph, guesses)
        for value, type in given.items():
            solver.force(value, type)
        for function in solver.agenda.functions:
            run_tasks(solver.settle(function))
        if guesses.hold(solver.returned_type):
            return solver
