"""The state of one round of solving, and the loop that visits each op."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from irtool import ir
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import returns
from irtool.structure.tasks import Task, run_tasks

from .agenda import Agenda
from .combining import can_be_cast, merged, replaced
from .eras import ERAS
from .guesses import Guesses
from .known import NOTHING, Known
from .op_sets import CASTS, HOLD_FUNCTION_TEXT
from .plain_ops import PlainOps, Refinement
from .quirks.visits.assignments import Assignments
from .reassignment import limited, needed_limits
from .tolerance import Tolerance

Visitor = Callable[["CompatSolver", ir.Operation], Task[None] | None]
"""What to do at an op that needs the graph. One that solves other functions is a task."""

VisitorChooser = Callable[[str], Visitor | None]


class CompatSolver:
    def __init__(self, module: ir.Module, visitor_of: VisitorChooser, call_graph: CallGraph, guesses: Guesses) -> None:
        self.module = module
        self.call_graph = call_graph
        self.era = ERAS[module.syntax]
        self.tolerance = Tolerance(self.era)
        self.agenda = Agenda(call_graph.functions, sorted(module.functions, key=lambda f: ir.symbol_name(f) != "main"))
        self.guesses = guesses
        self.declared = guesses.declared
        self.known: dict[ir.Value, Known] = {}
        self.watchers: dict[ir.Value, dict[ir.Operation, None]] = {}
        """Ops that depend on the type of a value that is not their operand."""
        self.results: dict[ir.Operation, list[tuple[ir.Type, Known | None]]] = {}
        """What each visited function returns."""
        self.solved_for: dict[ir.Operation, ir.Operation] = {}
        """For each function being solved for an op, that op. It reads the results next, and needs no waking."""
        self.agreeing_users: dict[ir.Operation, tuple[list[ir.Type], int]] = {}
        """For a function, operand types and how many of its first users were seen to have them."""
        self.called_loop_bodies: set[ir.Operation] = set()
        """The functions of loops that are called too, once the calls have been seen to agree with the loop."""
        self.widened_results: set[ir.Value] = set()
        """The results of loops that have lost some of their stated sizes."""
        self.unchecked: dict[ir.Operation, None] = {}
        """The plain ops whose operands no rule has accepted."""
        self.list_visits: Counter[ir.Value] = Counter()
        self.reports: dict[tuple[ir.Operation, ir.Severity], str] = {}
        self.returns_of = cache(returns)
        self._visitor_of = visitor_of
        self._limits = guesses.limits
        self._plain_ops = PlainOps()
        self._refinements: dict[tuple[object, ...], Refinement] = {}
        self._solved_copies: dict[tuple[ir.Operation, tuple[ir.Type, ...]], Sequence[ir.Type]] = {}
        self._assignments: Assignments | None = None
        for function in call_graph.functions:
            self._read_output_shapes(function)

    def _read_output_shapes(self, function: ir.Operation) -> None:
        listed = function.attributes.get("arg_attrs")
        if isinstance(listed, ir.ArrayAttr) and ir.has_body(function):
            for argument, attributes in zip(function.body.arguments, listed.items, strict=False):
                match isinstance(attributes, ir.DictAttr) and attributes.get("tf._output_shapes"):
                    case ir.ArrayAttr(items=[ir.ShapeAttr(shape=shape)]):
                        self.known[argument] = Known(None, None, None, "", shape)

    def assignments(self) -> Assignments:
        if self._assignments is None:
            self._assignments = Assignments(self.call_graph, self.declared)
        return self._assignments

    def solve_function(self, function: ir.Operation) -> Task[None]:
        """Visit the waiting ops of a function until there are none."""
        visitor_of = self._visitor_of
        while (op := self.agenda.take(function)) is not None:
            visit = visitor_of(op.name)
            if visit is None:
                self.infer(op)
            elif task := visit(self, op):
                yield task

    def solve_copy(self, function: ir.Operation, arguments: tuple[ir.Type, ...]) -> Sequence[ir.Type]:
        """What a copy of `function` returns for these arguments. The calls in it keep their types."""
        if (function, arguments) not in self._solved_copies:
            copy = function.clone()
            copy.set_attribute("sym_name", None)
            block = ir.Block()
            block.append(copy)
            alone = ir.Operation(self.module.operation.name, regions=[ir.Region([block])])
            given = dict(zip(copy.body.arguments, arguments, strict=False))
            solver = solve(ir.Module(alone, self.module.source), self._visitor_in_copy, given)
            self._solved_copies[function, arguments] = solver.result_types(copy)
        return self._solved_copies[function, arguments]

    def _visitor_in_copy(self, op: str) -> Visitor | None:
        # Solving copies inside a copy could nest without limit.
        return None if op in HOLD_FUNCTION_TEXT else self._visitor_of(op)

    def infer(self, op: ir.Operation) -> None:
        """Visit a plain op. Ops that are alike are worked out once."""
        known, key = self.known, [op.name, op.attributes, op.properties]
        for operand in op.operands:
            key.append(operand.type)
            key.append(known.get(operand))
        for result in op.results:
            key.append(result.type)
        case = tuple(key)
        refinement = self._refinements.get(case)
        if refinement is None:
            operands = [known.get(operand, NOTHING) for operand in op.operands]
            refinement = self._refinements[case] = self._plain_ops.refine(op, operands)
        changes, order, error, is_unchecked = refinement
        if is_unchecked:
            self.unchecked[op] = None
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
        if self._limits and value in self._limits:
            type = limited(type, self._limits[value])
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
        if not can_be_cast(value.type) and any(self.tolerance.needs_cast(value, user) for user in value.users):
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

    def declared_type(self, value: ir.Value) -> ir.Type:
        return self.declared.get(value, value.type)

    def type_seen(self, value: ir.Value, user: ir.Operation) -> ir.Type:
        """The type that this operand of `user` will have when the casts are in."""
        return self.declared_type(value) if self.tolerance.needs_cast(value, user) else value.type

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


def solve(module: ir.Module, visitor_of: VisitorChooser, given: Mapping[ir.Value, ir.Type]) -> CompatSolver:
    """Refine the types of all values, starting from the `given` ones."""
    call_graph, guesses, visitor_of = CallGraph(module.operation), Guesses(), cache(visitor_of)
    while True:
        solver = CompatSolver(module, visitor_of, call_graph, guesses)
        for handle in guesses.limits:
            solver.force(handle, handle.type)
        for value, type in given.items():
            solver.force(value, type)
        for function in solver.agenda.functions:
            run_tasks(solver.solve_function(function))
        if guesses.hold(solver.returned_type, needed_limits(call_graph, solver.agenda, guesses.reliable_type)):
            for handle in guesses.limits:  # The stated types stay in the file, though nothing follows from them.
                handle.type = merged(solver.declared_type(handle), handle.type)
            return solver
