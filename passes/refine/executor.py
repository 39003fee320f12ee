"""Executor graphs, and the TF1 control flow in them: Switch and Merge, Enter, NextIteration and Exit."""

from bisect import bisect_right
from functools import reduce
from operator import eq
from typing import NamedTuple

from irtool import ir
from irtool.analysis import Origin, Runs
from irtool.shapes import UNKNOWN, Claim, Dim, Expr, Tensor, all_of
from irtool.shapes.lattice import join, map_expressions
from irtool.shapes.magnitude import MAX_ITERATIONS, new_number
from irtool.shapes.polynomial import next_serial
from irtool.structure.queries import back_edge, inputs_of, route_of
from irtool.structure.tasks import Task

from .branches import branch_guards, chosen_by_sizes
from .frame import Frame
from .guess import Guess
from .induction import Induction
from .ledger import runs_under
from .regions import run_in_order, run_wrapper, truth_of
from .widening import until_stable

Choice = tuple[ir.Value, int]
"""A Switch's predicate, and the output that it must pick."""

_NO_CHOICES: frozenset[Choice] = frozenset()


def run_graph(frame: Frame, graph: ir.Operation) -> Task[None] | None:
    """The nodes that no TF1 control flow leads to have had their turn."""
    if frame.program.routed[graph]:
        return _run_routed(frame, graph)
    run_wrapper(frame, graph)
    return None


def _run_routed(frame: Frame, graph: ir.Operation) -> Task[None]:
    program = frame.program
    nodes, diverges = program.routed[graph], frame.diverges
    own = set(nodes)
    used = [
        value for node in nodes for part in (node.operands, *map(program.captured_by, node.regions)) for value in part
    ]
    frame.operands(graph)
    frame.watch([value for value in dict.fromkeys(used) if value.owner not in own])

    def run_pass(guess: Guess) -> Task[None]:
        frame.diverges = diverges
        yield _Sweep(frame, guess).run(nodes)

    worklist, frame.worklist = frame.worklist, None
    has_loops = any(route_of(node) == "source" for node in nodes)
    yield until_stable(frame, graph, run_pass) if has_loops else run_pass(Guess())
    frame.worklist = worklist
    run_wrapper(frame, graph)


class _Place(NamedTuple):
    """When a value is there: whether at all, behind which `choices`, and inside how many loops."""

    runs: Runs = Runs.ALWAYS
    choices: frozenset[Choice] = _NO_CHOICES
    depth: int = 0


class _Head(NamedTuple):
    """A Merge that starts a loop: what its Enter gives, and what is guessed to hold in every iteration."""

    entry: Tensor
    fact: Tensor
    depth: int
    induction: Induction | None


_OUTSIDE = _Place()


class _Sweep:
    """One pass over a graph with TF1 control flow, on a guess about what its loops keep."""

    def __init__(self, frame: Frame, guess: Guess) -> None:
        self.frame = frame
        self.guess = guess
        self.places: dict[ir.Value, _Place] = {}
        self.guards: dict[Choice, Claim] = {}
        self.heads: dict[ir.Operation, _Head] = {}
        self.inductions: dict[ir.Attribute | None, Induction] = {}
        self.iterations: dict[ir.Value, Dim] = {}
        """For the predicate of a loop, how often its body runs."""
        # For each node, the first serial of its symbols and how many loops it is in.
        self.serials = [-1]
        self.depths = [0]

    def run(self, nodes: list[ir.Operation]) -> Task[None]:
        frame, guess = self.frame, self.guess
        exited: set[ir.Value] = set()
        for node in nodes:
            inputs, role = inputs_of(node), route_of(node)
            if guess.passes == 1 and not exited.isdisjoint(inputs):
                guess.holds = False  # What follows a loop comes before the edge that may refute the guess.
            if role == "exit":
                exited.update(node.results)
            place = self._place_of(node, role, inputs)
            self.places.update(dict.fromkeys(node.results, place))
            self.serials.append(next_serial())
            self.depths.append(place.depth)
            with frame.apart() as ledger:
                if role in ("", "trigger"):
                    yield run_in_order(frame, frame.program.ops_of(node))
                elif role not in ("source", "sink"):
                    self._route(node, role, place)
                elif node.results and (sent := back_edge(node.results[0])):
                    frame.context.link(node.results, [sent])
            # Behind a Merge or an Exit, a contradiction is an error again.
            runs = place.runs if place.choices or place.runs is Runs.NEVER else Runs.ALWAYS
            guard = None if place.depth else all_of(*map(self.guards.get, place.choices))
            frame.ledger.absorb(ledger, node, guard, runs)
        for merge, head in self.heads.items():
            guess.holds &= self._close_loop(merge, head)

    def _place_of(self, node: ir.Operation, role: str, inputs: list[ir.Value]) -> _Place:
        places = [self.places.get(value, _OUTSIDE) for value in inputs]
        depth = max([place.depth for place in places], default=0) + {"enter": 1, "exit": -1}.get(role, 0)
        if role == "merge":  # It runs as soon as one input is there.
            arriving = [self.places.get(value, _OUTSIDE) for value in self._arriving(node)]
            choices = frozenset.intersection(*[place.choices for place in arriving]) if arriving else _NO_CHOICES
            return _Place(min([place.runs for place in arriving], default=Runs.MAYBE), choices, depth)
        runs = max([place.runs for place in places], default=Runs.ALWAYS)
        choices = _NO_CHOICES.union(*[place.choices for place in places])
        if role == "trigger":  # It runs even if its inputs are dead.
            runs = min(runs, Runs.MAYBE)
        elif role == "exit" and (switch := _switch_before(node)):  # A loop that ends takes this way.
            choices -= {(switch.operands[1], 0)}
        return _Place(runs, choices, depth)

    def _arriving(self, merge: ir.Operation) -> list[ir.Value]:
        forward = _forward_operands(merge)
        return [value for value in forward if self.places.get(value, _OUTSIDE).runs is not Runs.NEVER] or forward

    def _route(self, node: ir.Operation, role: str, place: _Place) -> None:
        frame = self.frame
        outputs = node.results[:-1]
        if role == "merge":
            frame.define(node, outputs, (self._merge(node, place.depth), Tensor(())))
            return
        data, *others = frame.read(node.operands)
        if role == "exit":
            data = self._leave_loop(node, data, place.depth + 1)
        elif role == "switch":
            self._choose(node, others[0], place)
        frame.define(node, outputs, [data] * len(outputs))
        frame.context.link(outputs, node.operands[:1] * len(outputs))

    def _choose(self, switch: ir.Operation, predicate: Tensor, place: _Place) -> None:
        outputs = switch.results[:-1]
        is_boolean = predicate.dtype == "i1" and len(outputs) == 2
        guards = branch_guards(predicate, len(outputs), is_boolean)
        for output, guard in zip(outputs, guards[::-1] if is_boolean else guards, strict=True):
            choice = switch.operands[1], output.index
            self.guards[choice] = guard
            runs = max(place.runs, runs_under(guard), Runs.MAYBE)
            self.places[output] = _Place(
                runs, place.choices if guard is True else place.choices | {choice}, place.depth
            )

    def _merge(self, node: ir.Operation, depth: int) -> Tensor:
        frame, output = self.frame, node.results[0]
        data = [value for value in node.operands if value.type is not ir.CONTROL]
        for value in data:
            frame.context.link([output], [back_edge(value) or value])
        arriving = self._arriving(node)
        facts = frame.read(arriving) or frame.premises.declared([output])
        entry = reduce(join, facts)
        if len(_forward_operands(node)) == len(data):
            return chosen_by_sizes(entry, facts, self._deciding_guards(arriving), self.serials[1])
        (fact,) = self.guess.heads([output], (entry,))
        induction = self._induction_of(node, depth)
        self.heads[node] = _Head(entry, fact, depth, induction)
        return induction.advanced([output], (fact,), (entry,), induction.index)[0] if induction else fact

    def _deciding_guards(self, arriving: list[ir.Value]) -> list[Claim]:
        """When each input of a Merge is there, if they stand behind different outputs of one Switch."""
        choices = [self.places.get(value, _OUTSIDE).choices for value in arriving]
        shared = frozenset.intersection(*choices) if choices else _NO_CHOICES
        own = [choice for each in choices if len(each - shared) == 1 for choice in each - shared]
        are_exclusive = len(set(own)) == len(arriving) and len({predicate for predicate, _ in own}) == 1
        return [self.guards[choice] for choice in own] if are_exclusive else [None]

    def _induction_of(self, merge: ir.Operation, depth: int) -> Induction | None:
        """The Merges of one loop share an induction. A loop is known by the frame that its Enters name."""
        enters = [value.owner for value in _forward_operands(merge)]
        enter = enters[0] if len(enters) == 1 else None
        if depth != 1 or not isinstance(enter, ir.Operation) or route_of(enter) != "enter":
            return None
        name = enter.attributes.get("frame_name")
        if name not in self.inductions:
            # A symbol made here belongs to the loop, so that it cannot leave it except through `_leave_loop`.
            self.inductions[name] = Induction(
                self.frame, self.guess, new_number(Origin(merge.results[0], None), MAX_ITERATIONS), next_serial()
            )
        return self.inductions[name]

    def _leave_loop(self, exit: ir.Operation, data: Tensor, depth: int) -> Tensor:
        outside = self._outside(data, depth)
        switch = _switch_before(exit)
        merge = switch.operands[0].owner if switch and exit.operands[0].index == 0 else None
        head = self.heads.get(merge) if isinstance(merge, ir.Operation) else None
        if switch is None or head is None or head.induction is None:
            return outside
        predicate = switch.operands[1]
        if predicate not in self.iterations:
            self.iterations[predicate] = head.induction.count(truth_of(self.frame.read([predicate])[0]))
        if self.iterations[predicate] is UNKNOWN:
            return outside
        return head.induction.advanced(switch.operands[:1], (outside,), (head.entry,), self.iterations[predicate])[0]

    def _close_loop(self, merge: ir.Operation, head: _Head) -> bool:
        frame, carried = self.frame, merge.results[:1]
        is_stable = True
        for value in merge.operands:
            if sent := back_edge(value):
                returned = frame.read([sent])
                if head.induction:
                    state = frame.read(carried)
                    is_stable &= head.induction.check_steps(carried, state, (head.entry,), returned, eq)
                frame.facts[value] = self._outside(returned[0], head.depth)
                is_stable &= self.guess.admits(carried[0], head.fact, frame.facts[value], eq)
        return is_stable

    def _outside(self, fact: Tensor, depth: int) -> Tensor:
        """`fact` without the symbols made in a loop this deep, which stand for other sizes in each iteration."""

        def kept(dim: Expr) -> Dim:
            depths = [self.depths[bisect_right(self.serials, symbol.serial) - 1] for symbol in dim.symbols]
            return dim if max(depths) < depth else UNKNOWN

        return map_expressions(fact, kept)


def _switch_before(exit: ir.Operation) -> ir.Operation | None:
    switch = exit.operands[0].owner
    return switch if isinstance(switch, ir.Operation) and route_of(switch) == "switch" else None


def _forward_operands(merge: ir.Operation) -> list[ir.Value]:
    return [value for value in merge.operands if value.type is not ir.CONTROL and not back_edge(value)]
