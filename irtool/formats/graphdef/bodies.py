"""Building a function whose body is one executor graph."""

from collections.abc import Mapping, Sequence

from irtool import ir
from irtool.formats.graphdef.forms import SOURCE
from irtool.formats.graphdef.graphs import Graph
from irtool.formats.graphdef.places import NO_LOCATION
from irtool.formats.graphdef.references import CONTROL_PORT, TensorId
from irtool.opdefs.conversion import tensor_of

# These are printed with one type for their operand and their results.
_SAME_TYPED = ("tf_executor.Exit", "tf_executor._SwitchN")
# The text of `_SwitchN` has no place for any other type of index.
_INDEX = ir.TensorType((), ir.I32)
_NOT_TRUNCATING = ir.DictAttr.of({"Truncate": ir.BoolAttr(False)})


def build_function(
    graph: Graph,
    attributes: Mapping[str, ir.Attribute],
    feeds: Sequence[tuple[TensorId, ir.Type]],
    fetches: Sequence[TensorId],
    roots: Sequence[str],
) -> ir.Operation:
    """A `func.func` with the nodes that `roots` need. It takes `feeds`, and returns the data among `fetches`."""
    entry = ir.Block([type for _, type in feeds])
    entry.argument_locations = [(-1, NO_LOCATION)] * len(feeds)
    body = _Body(graph, {tensor: argument for (tensor, _), argument in zip(feeds, entry.arguments, strict=True)})
    body.add_all(graph.order(roots, body.fed))
    fetched = body.values(fetches)
    body.block.append(ir.Operation("tf_executor.fetch", fetched, location=NO_LOCATION))
    types = tuple(value.type for value in fetched if value.type is not ir.CONTROL)
    executor = ir.Operation("tf_executor.graph", (), types, regions=[ir.Region([body.block])], location=NO_LOCATION)
    entry.append(executor)
    entry.append(ir.Operation("func.return", executor.results, location=NO_LOCATION))
    signature = ir.TypeAttr(ir.FunctionType(tuple(type for _, type in feeds), types))
    return ir.Operation(
        "func.func",
        attributes=ir.DictAttr.of({**attributes, "function_type": signature}),
        regions=[ir.Region([entry])],
        position=graph.library.places.position(graph.function),
        location=NO_LOCATION,
    )


class _Body:
    def __init__(self, graph: Graph, fed: dict[TensorId, ir.Value]) -> None:
        self.graph = graph
        self.fed = fed
        self.block = ir.Block()
        self._built: dict[str, ir.Operation] = {}

    def values(self, tensors: Sequence[TensorId]) -> list[ir.Value]:
        """A control input from a node that is fed has nothing to wait for, and is left out."""
        fed, built = self.fed, self._built
        return [
            fed.get((node, port)) or built[node].results[port]
            for node, port in tensors
            if port != CONTROL_PORT or (node, 0) not in fed
        ]

    def add_all(self, nodes: Sequence[str]) -> None:
        """A NextIteration node is a source at the top of the graph, and a sink after its input."""
        for name in nodes:
            form = self.graph.forms[name]
            if form.name == SOURCE:
                self._built[name] = self._new_op(name, SOURCE, (), [*form.outputs, ir.TOKEN, ir.CONTROL])
                self.block.append(self._built[name])
        for name in nodes:
            self.block.append(self._node(name))

    def _node(self, name: str) -> ir.Operation:
        form = self.graph.forms[name]
        operands = self.values(self.graph.inputs[name])
        for position, (dtype, operand) in enumerate(zip(form.inputs or (), operands, strict=False)):
            if tensor_of(operand.type).dtype != dtype:
                source = "{}:{}".format(*self.graph.inputs[name][position])
                raise self.graph.error(name, f"input {position} must be {dtype}, but '{source}' is a {operand.type}")
        if form.name.startswith("tf."):
            data = [operand for operand in operands if operand.type is not ir.CONTROL]
            op = _island(self._new_op(name, form.name, data, form.outputs), operands[len(data) :])
        elif form.name == SOURCE:
            received, token, _ = self._built[name].results
            received.type = operands[0].type
            return self._new_op(name, "tf_executor.NextIteration.Sink", [token, *operands], ())
        else:
            if form.name == "tf_executor._SwitchN" and operands[1].type is not _INDEX:
                operands[1] = self._as_index(operands[1])
            types = [operands[0].type] * len(form.outputs) if form.name in _SAME_TYPED else form.outputs
            op = self._new_op(name, form.name, operands, [*types, ir.CONTROL])
        self._built[name] = op
        return op

    def _as_index(self, value: ir.Value) -> ir.Value:
        island = _island(ir.Operation("tf.Cast", [value], [_INDEX], _NOT_TRUNCATING, location=NO_LOCATION), ())
        self.block.append(island)
        return island.results[0]

    def _new_op(self, node: str, name: str, operands: Sequence[ir.Value], types: Sequence[ir.Type]) -> ir.Operation:
        graph = self.graph
        position = graph.library.places.position(graph.function, node)
        location = graph.library.places.location(graph.function, node, graph.nodes[node].op)
        return ir.Operation(name, operands, types, graph.forms[node].attributes, (), (), position, location)


def _island(op: ir.Operation, controls: Sequence[ir.Value]) -> ir.Operation:
    block = ir.Block()
    block.append(op)
    block.append(ir.Operation("tf_executor.yield", op.results, position=op.position, location=op.location))
    types, regions = [*[result.type for result in op.results], ir.CONTROL], [ir.Region([block])]
    return ir.Operation(
        "tf_executor.island", controls, types, regions=regions, position=op.position, location=op.location
    )
