"""Runs a `tf_executor.graph` on demand, as TensorFlow's executor would after pruning.

A node's inputs are computed last to first, so that a lost control edge changes the order of effects.
"""

from collections.abc import Callable, Sequence
from typing import Any

from irtool import ir
from irtool.structure.queries import inputs_of
from tools.soundness.interpreter import MAX_ITERATIONS, RunError, scalar_of

Values = dict[ir.Value, Any]
IslandRunner = Callable[[ir.Block, Values], list[Any]]

_Iterations = tuple[int, ...]
"""The iteration of each TF1 loop around a node, outermost first."""

_DEAD = object()
_DONE = object()


def run_graph(graph: ir.Operation, outer: Values, run_island: IslandRunner) -> list[Any]:
    assert graph.body.last is not None
    fetched = _Graph(graph.body, outer, run_island).values(graph.body.last.operands, ())
    if _any_dead(fetched):
        raise RunError("a dead tensor is fetched")
    return fetched[: len(graph.results)]


def _any_dead(values: Sequence[Any]) -> bool:
    return any(value is _DEAD for value in values)


class _Graph:
    def __init__(self, block: ir.Block, outer: Values, run_island: IslandRunner) -> None:
        self._block, self._outer, self._run_island = block, outer, run_island
        self._results: dict[tuple[ir.Operation, _Iterations], list[Any]] = {}

    def values(self, values: Sequence[ir.Value], at: _Iterations) -> list[Any]:
        return [self._value(value, at) for value in reversed(values)][::-1]

    def _value(self, value: ir.Value, at: _Iterations) -> Any:
        node = value.owner
        if not isinstance(node, ir.Operation) or node.block is not self._block:
            return self._outer[value]
        if (node, at) not in self._results:
            self._results[node, at] = self._run(node, at) or [_DEAD] * len(node.results)
        return self._results[node, at][value.index]

    def _run(self, node: ir.Operation, at: _Iterations) -> list[Any] | None:
        """None if the node is dead."""
        match node.name.removeprefix("tf_executor."):
            case "island":
                return self._island(node, at)
            case "Enter":
                is_constant = node.attributes.get("is_constant") is ir.BoolAttr(True)
                return self._forward(node.operands, at[:-1]) if is_constant or at[-1] == 0 else None
            case "NextIteration.Source":
                (sink,) = node.results[1].users
                sent = self._forward(sink.operands[1:], (*at[:-1], at[-1] - 1)) if at[-1] else None
                return sent and [sent[0], None, _DONE]
            case "Exit":
                return self._exit(node, at)
            case "Merge":
                inputs = self.values(node.operands, at)
                live = [value for value in inputs if value is not _DEAD and value is not _DONE]
                return [live[0], None, _DONE] if live else None
            case "Switch":
                data, predicate, *_ = inputs = self.values(node.operands, at)
                if _any_dead(inputs):
                    return None
                return [_DEAD, data, _DONE] if scalar_of(predicate) else [data, _DEAD, _DONE]
            case "LoopCond":
                return self._forward(node.operands, at)
        raise RunError(f"the tester cannot run {node.name}")

    def _forward(self, operands: Sequence[ir.Value], at: _Iterations) -> list[Any] | None:
        inputs = self.values(operands, at)
        return None if _any_dead(inputs) else [inputs[0], _DONE]

    def _exit(self, node: ir.Operation, at: _Iterations) -> list[Any] | None:
        switch = node.operands[0].owner
        assert isinstance(switch, ir.Operation)
        for iteration in range(MAX_ITERATIONS):
            inside = (*at, iteration)
            if self._value(switch.results[-1], inside) is _DEAD:
                return None
            if results := self._forward(node.operands, inside):
                return results
        raise RunError("the loop does not end")

    def _island(self, island: ir.Operation, at: _Iterations) -> list[Any] | None:
        used = [
            value
            for value in dict.fromkeys(inputs_of(island))
            if value in self._outer or (isinstance(value.owner, ir.Operation) and value.owner.block is self._block)
        ]
        inputs = self.values(used, at)
        if _any_dead(inputs):
            return None
        return [*self._run_island(island.body, dict(zip(used, inputs, strict=True))), _DONE]
