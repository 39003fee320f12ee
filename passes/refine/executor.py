"""Executor graphs, and the TF1 control flow in them: Switch and Merge, Enter, NextIteration and Exit."""

from bisect import bisect_right
from functools import reduce

from irtool import ir
from irtool.shapes import UNKNOWN, Dim, Expr, Tensor
from irtool.shapes.lattice import join, map_expressions
from irtool.shapes.polynomial import next_serial
from irtool.structure.tasks import Task

from .frame import Frame, Outcome, Runs, declared
from .regions import known_scalar
from .structure import inputs_of, wrapped_values
from .widening import enter_loop, widen

_PLAIN_NODES = frozenset({"tf_executor.island", "tf_executor.fetch", "tf_executor.ControlTrigger"})
_SOURCE = "tf_executor.NextIteration.Source"

Guards = frozenset[tuple[ir.Value, int]]
"""The choices that a node waits behind: each a Switch's predicate, and the output that it must pick."""

_UNGUARDED: Guards = frozenset()


def run_graph(frame: Frame, graph: ir.Operation) -> Task[None]:
    nodes = list(graph.body)
    if all(node.name in _PLAIN_NODES for node in nodes):
        yield _run_islands(frame, nodes)
    else:
        outer = frame.runs, frame.may_learn, frame.diverges
        while not (yield _Sweep(frame).run(nodes)):
            frame.runs, frame.may_learn, frame.diverges = outer
        frame.runs, frame.may_learn, frame.diverges = outer
    frame.define(graph, graph.results, frame.read(wrapped_values(graph)))


def _run_islands(frame: Frame, nodes: list[ir.Operation]) -> Task[None]:
    visit, facts = frame.solver.visit, frame.facts
    for node in nodes:
        op = node.regions[0].blocks[0].first if node.regions else None
        while op and op.next:
            if task := visit(frame, op):
                yield task
            op = op.next
        if op:
            for result in node.results[: len(op.operands)]:
                facts[result] = facts[op.operands[result.index]]


def back_edge(value: ir.Value) -> ir.Value | None:
    """For the output of a `NextIteration.Source`, the value that its sink sends round."""
    source = value.owner
    if not isinstance(source, ir.Operation) or source.name != _SOURCE or value.index:
        return None
    return next((sink.operands[1] for sink in source.results[1].users if sink.name.endswith("Sink")), None)


class _Sweep:
    """One pass over a graph with TF1 control flow, on a guess about what its loops keep."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.runs: dict[ir.Value, Runs] = {}
        self.guards: dict[ir.Value, Guards] = {}
        self.depth: dict[ir.Value, int] = {}
        self.heads: dict[ir.Operation, tuple[Tensor, int]] = {}
        # For each node, the first serial of its symbols and how many loops it is in.
        self.serials = [-1]
        self.depths = [0]

    def run(self, nodes: list[ir.Operation]) -> Task[bool]:
        """Says whether the guess held."""
        frame = self.frame
        base_runs, may_learn = frame.runs, frame.may_learn
        exited: set[ir.Value] = set()
        mark = None
        for node in nodes:
            inputs = inputs_of(node)
            mark = mark or (None if exited.isdisjoint(inputs) else frame.mark())
            exited.update(node.results if node.name == "tf_executor.Exit" else ())
            runs = self._runs_of(node, inputs)
            depth = max([self.depth.get(value, 0) for value in inputs], default=0)
            depth += {"tf_executor.Enter": 1, "tf_executor.Exit": -1}.get(node.name, 0)
            self.runs.update(dict.fromkeys(node.results, runs))
            self.depth.update(dict.fromkeys(node.results, depth))
            self.serials.append(next_serial())
            self.depths.append(depth)
            guards = self._guards_of(node, inputs)
            self.guards.update(dict.fromkeys(node.results, guards))
            frame.may_learn = may_learn and runs is Runs.ALWAYS and not depth
            frame.runs = max(base_runs, runs if guards or runs is Runs.NEVER else Runs.ALWAYS)
            if node.name in _PLAIN_NODES:
                yield _run_islands(frame, [node])
            elif node.name.startswith("tf_executor.") and "NextIteration" not in node.name:
                self._route(node, depth)
            elif node.results and (sent := back_edge(node.results[0])):
                frame.solver.link(node.results, [sent])
        is_stable = all([self._close_loop(merge, *head) for merge, head in self.heads.items()])  # noqa: C419
        if mark and not is_stable:
            frame.retract(mark)
        return is_stable

    def _runs_of(self, node: ir.Operation, inputs: list[ir.Value]) -> Runs:
        if node.name == "tf_executor.Merge":
            arriving = [self.runs.get(value, Runs.ALWAYS) for value in _forward_operands(node)]
            return min(arriving, default=Runs.MAYBE)
        runs = max([self.runs.get(value, Runs.ALWAYS) for value in inputs], default=Runs.ALWAYS)
        return min(runs, Runs.MAYBE) if node.name == "tf_executor.ControlTrigger" else runs

    def _guards_of(self, node: ir.Operation, inputs: list[ir.Value]) -> Guards:
        """Behind a Merge or an Exit, the choice is over. That makes an error of a contradiction, but proves nothing."""
        if node.name == "tf_executor.Merge":
            arriving = [self.guards.get(value, _UNGUARDED) for value in self._arriving(node)]
            return frozenset.intersection(*arriving) if arriving else _UNGUARDED
        guards = _UNGUARDED.union(*[self.guards.get(value, _UNGUARDED) for value in inputs])
        switch = node.operands[0].owner if node.name == "tf_executor.Exit" else None
        if isinstance(switch, ir.Operation) and switch.name == "tf_executor.Switch":
            return guards - {(switch.operands[1], 0)}
        return guards

    def _arriving(self, merge: ir.Operation) -> list[ir.Value]:
        forward = _forward_operands(merge)
        return [value for value in forward if self.runs.get(value) is not Runs.NEVER] or forward

    def _route(self, node: ir.Operation, depth: int) -> None:
        frame = self.frame
        outputs = node.results[:-1]
        if node.name == "tf_executor.Merge":
            frame.define(node, outputs, (self._merge(node, depth), Tensor(())))
            return
        data, *others = frame.read(node.operands)
        if node.name == "tf_executor.Exit":
            data = self._outside(data, depth + 1)
        elif "Switch" in node.name:
            choice = known_scalar(others[0])
            for output in outputs:
                is_dead = choice is not None and 0 <= choice < len(outputs) and choice != output.index
                self.runs[output] = max(self.runs[output], Runs.NEVER if is_dead else Runs.MAYBE)
                if choice != output.index:
                    self.guards[output] |= {(node.operands[1], output.index)}
        frame.define(node, outputs, [data] * len(outputs))
        frame.solver.link(outputs, node.operands[:1] * len(outputs))

    def _merge(self, node: ir.Operation, depth: int) -> Tensor:
        frame, output = self.frame, node.results[0]
        data = [value for value in node.operands if value.type is not ir.CONTROL]
        for value in data:
            frame.solver.link([output], [back_edge(value) or value])
        merged = reduce(join, frame.read(self._arriving(node)) or declared([output]))
        if len(_forward_operands(node)) < len(data):
            (merged,) = enter_loop(frame, [output], (merged,))
            self.heads[node] = merged, depth
        return merged

    def _close_loop(self, merge: ir.Operation, head: Tensor, depth: int) -> bool:
        frame = self.frame
        is_stable = True
        for value in merge.operands:
            if sent := back_edge(value):
                frame.facts[value] = self._outside(frame.read([sent])[0], depth)
                trip = Outcome((frame.facts[value],))
                is_stable &= widen(frame, merge.results[:1], (head,), trip, next_serial())
        return is_stable

    def _outside(self, fact: Tensor, depth: int) -> Tensor:
        """`fact` without the symbols made in a loop this deep, which stand for other sizes on each trip."""

        def kept(dim: Expr) -> Dim:
            depths = [self.depths[bisect_right(self.serials, symbol.serial) - 1] for symbol in dim.symbols]
            return dim if max(depths) < depth else UNKNOWN

        return map_expressions(fact, kept)


def _forward_operands(merge: ir.Operation) -> list[ir.Value]:
    return [value for value in merge.operands if value.type is not ir.CONTROL and not back_edge(value)]
