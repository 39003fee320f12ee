"""A block as an executor graph: an island per op, and TF1 control flow for the branches and loops that ask for it."""

from collections.abc import Callable, Sequence

from tools.soundness.lines import Lines, Ref, Scope
from tools.soundness.program import Block, Statement, Value, captures_of

IslandWriter = Callable[[Statement, Scope], tuple[Lines, list[Ref]]]

_CONTROL = "!tf_executor.control"


def write_graph(function: Lines, block: Block, scope: Scope, write_island: IslandWriter) -> list[Ref]:
    graph = _Graph(function, write_island)
    fetched = graph.block(block, dict(scope), [])
    graph.emit("tf_executor.fetch", fetched + graph.last_effect, [])
    return function.emit("tf_executor.graph", [], [ref.type for ref in fetched], f" ({graph.region()})")


class _Graph(Lines):
    """A `pivot` is the control input that keeps the ops of a branch or of a loop body from running without it."""

    def __init__(self, function: Lines, write_island: IslandWriter) -> None:
        super().__init__(function.serials, function.results)
        self.write_island = write_island
        self.last_effect: list[Ref] = []

    def block(self, block: Block, scope: Scope, pivot: list[Ref]) -> list[Ref]:
        for statement in block.statements:
            is_stateful = statement.is_stateful
            if statement.op in ("If", "While") and statement.form == "jumps" and not is_stateful:
                results = (self._branch if statement.op == "If" else self._loop)(statement, scope, pivot)
            else:
                *results, control = self._island(
                    *self.write_island(statement, scope), pivot + self.last_effect * is_stateful
                )
                self.last_effect = [control] if is_stateful else self.last_effect
            scope.update(zip(statement.results, results, strict=True))
        return [scope[value] for value in block.returns]

    def _island(self, body: Lines, results: list[Ref], controls: list[Ref]) -> list[Ref]:
        body.emit("tf_executor.yield", results, [])
        return self.emit(
            "tf_executor.island", controls, [*(ref.type for ref in results), _CONTROL], f" ({body.region()})"
        )

    def _node(
        self, op: str, operands: Sequence[Ref], types: Sequence[str], extra: str = "", names: Sequence[Value] = ()
    ) -> list[Ref]:
        return self.emit(f"tf_executor.{op}", operands, [*types, _CONTROL], extra, names)

    def _switch(self, data: Ref, predicate: Ref, taken: bool) -> Ref:
        return self._node("Switch", [data, predicate], [data.type] * 2)[taken]

    def _pivot(self, predicate: Ref, taken: bool) -> list[Ref]:
        return self._passed(self._switch(predicate, predicate, taken), predicate.type, [])[1:]

    def _merge(self, refs: list[Ref], value: Value) -> Ref:
        return self._node("Merge", refs, [value.vague_type, "tensor<i32>"], names=[value])[0]

    def _branch(self, statement: Statement, scope: Scope, pivot: list[Ref]) -> list[Ref]:
        predicate = scope[statement.inputs[0]]
        branches = []
        for block, taken in zip(statement.blocks, (True, False), strict=True):
            inner = {value: self._switch(scope[value], predicate, taken) for value in block.captures()}
            branches.append(self.block(block, inner, self._pivot(predicate, taken)))
        return [self._merge(refs, value) for value, *refs in zip(statement.results, *branches, strict=True)]

    def _loop(self, statement: Statement, scope: Scope, pivot: list[Ref]) -> list[Ref]:
        condition, body = statement.blocks

        def enter(value: Value, is_constant: bool) -> Ref:
            flags = f'frame_name = "{body.name}", is_constant = {str(is_constant).lower()}, parallel_iterations = 10'
            return self._node("Enter", [scope[value], *pivot], [value.vague_type], f" {{{flags}}}")[0]

        constants = {value: enter(value, True) for value in captures_of(statement)}
        sources = [
            self._node("NextIteration.Source", [], [value.vague_type, "!tf_executor.token"])
            for value in body.parameters
        ]
        state = [
            self._merge([enter(first, False), source[0]], parameter)
            for first, source, parameter in zip(statement.inputs, sources, condition.parameters, strict=True)
        ]
        on_each_iteration = self._passed(state[0], state[0].type, [])[1:]
        (verdict,) = self.block(
            condition, constants | dict(zip(condition.parameters, state, strict=True)), on_each_iteration
        )
        predicate = self._node("LoopCond", [verdict], [verdict.type])[0]
        switches = [self._node("Switch", [ref, predicate], [ref.type] * 2) for ref in state]
        inner = constants | {parameter: switch[1] for parameter, switch in zip(body.parameters, switches, strict=True)}
        going_on = self._pivot(predicate, True)
        for ref, (_, token, _), value in zip(self.block(body, inner, going_on), sources, body.parameters, strict=True):
            self.emit("tf_executor.NextIteration.Sink", [token, self._passed(ref, value.vague_type, going_on)[0]], [])
        return [
            self._node("Exit", switch[:1], [value.vague_type], names=[value])[0]
            for switch, value in zip(switches, statement.results, strict=True)
        ]

    def _passed(self, ref: Ref, type: str, controls: list[Ref]) -> list[Ref]:
        """The results of an island that holds an Identity."""
        body = Lines(self.serials, self.results)
        return self._island(body, body.emit("tf.Identity", [ref], [type]), controls)
