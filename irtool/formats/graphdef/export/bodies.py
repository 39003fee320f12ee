"""The body of a function as nodes, whether it is an executor graph, a plain block, or both."""

from collections.abc import Iterable, Sequence

from irtool import ir
from irtool.formats.format import CannotWrite
from irtool.formats.graphdef.export.attributes import Inexpressible
from irtool.formats.graphdef.export.effects import Access, Accesses
from irtool.formats.graphdef.export.forms import Forms
from irtool.formats.graphdef.export.nodes import Node, NodeOutput, valid_name
from irtool.formats.graphdef.export.originals import Originals
from irtool.formats.graphdef.forms import SOURCE
from irtool.opdefs.conversion import is_ref, tensor_of
from irtool.structure.queries import route_of
from irtool.syntax.locations import node_and_function


class Context:
    """What the bodies of one module share."""

    def __init__(self, module: ir.Module, originals: Originals, accesses: Accesses, forms: Forms) -> None:
        self.module, self.originals, self.accesses, self.forms = module, originals, accesses, forms

    def refusal(self, op: ir.Operation, reason: object) -> CannotWrite:
        name = ir.symbol_name(op)
        node = node_and_function(self.module, op)[0]
        subject = f"@{name}" if name else f"'{op.name}'" + (f" (node '{node}')" if node else "")
        return CannotWrite([ir.diagnose(self.module.source, op.position, "error", f"cannot write {subject}: {reason}")])


class _Order:
    """The effects of a block so far. A read waits for the last change, and a change for the reads since then too."""

    def __init__(self, start: Iterable[Node] = ()) -> None:
        self.changes = list(start)
        self.reads: list[Node] = []

    def before(self, access: Access) -> list[Node]:
        if access is Access.NONE:
            return []
        return self.changes if access is Access.READS else self.reads or self.changes

    def add(self, nodes: Sequence[Node], access: Access) -> None:
        if access is Access.READS:
            self.reads += nodes
        elif access is not Access.NONE and nodes:
            self.changes, self.reads = list(nodes), []


class Body:
    """`results` are what the function returns, and `must_run` the nodes that run whether or not those need them.

    `ordered` is the greatest access among the ops that had no control edges, only their place in a block.
    """

    def __init__(self, context: Context, function: ir.Operation, arguments: Sequence[NodeOutput]) -> None:
        if len(function.regions[0].blocks) != 1:
            raise context.refusal(
                function,
                "a graph has no form for a function of several blocks" if ir.has_body(function) else "it has no body",
            )
        self._context = context
        self.nodes: list[Node] = []
        self.placeholders: list[NodeOutput] = []
        self.ordered = Access.NONE
        self._tensors = dict(zip(function.body.arguments, arguments, strict=True))
        self._controls: dict[ir.Value, list[Node]] = {}
        self._sources: dict[ir.Value, Node] = {}
        self.must_run: list[Node] = []
        order = _Order()
        *ops, terminator = function.body
        for op in ops:
            if op.name == "tf_executor.graph":
                self._graph(op, order, is_alone=len(ops) == 1)
            else:
                self._in_order(op, order, ())
        self.must_run = list(dict.fromkeys([*self.must_run, *order.changes]))
        self.results = [self._tensors[value] for value in terminator.operands]

    def add(self, name: str, op: str, inputs: Sequence[NodeOutput], controls: Iterable[Node]) -> Node:
        """A node that hands on its inputs: an identity, or with none a NoOp."""
        types = [each.type for each in inputs]
        self.nodes.append(Node(name, self._context.forms.made(op, types, types), inputs, controls))
        return self.nodes[-1]

    def _after(self, tensor: NodeOutput, controls: Iterable[Node]) -> NodeOutput:
        op = "RefIdentity" if is_ref(tensor.type) else "Identity"
        return NodeOutput(self.add(f"{tensor.node.name}/after", op, [tensor], controls), 0, tensor.type)

    def _in_order(self, op: ir.Operation, order: _Order, controls: Sequence[Node]) -> Node | None:
        if _only_retypes(op):
            self._tensors[op.results[0]] = self._tensors[op.operands[0]]
            return None
        if op.name == "tf.NoOp":  # It has lost the control edges that were its only job.
            return None
        access = self._context.accesses.of(op)
        node = self._node(op, op.operands, [*controls, *order.before(access)])
        order.add([node], access)
        self.ordered = max(self.ordered, access)
        return node

    def _node(self, op: ir.Operation, operands: Sequence[ir.Value], controls: Sequence[Node]) -> Node:
        context = self._context
        results = [each for each in op.results if each.type is not ir.CONTROL and each.type is not ir.TOKEN]
        name, function = node_and_function(context.module, op)
        try:
            if op.regions:
                raise Inexpressible("a graph has no form for its regions")
            types = ir.types_of(results)
            inputs = types if op.name == SOURCE else ir.types_of(operands)
            form = context.forms.of(op, inputs, types, context.originals.node(function, name))
        except Inexpressible as error:
            raise context.refusal(op, error) from None
        node = Node(valid_name(name or form.op.lstrip("_")), form, [self._tensors[each] for each in operands], controls)
        self.nodes.append(node)
        for port, result in enumerate(results):
            self._tensors[result] = NodeOutput(node, port, result.type)
        if form.op in ("Placeholder", "PlaceholderV2"):
            self.placeholders.append(NodeOutput(node, 0, types[0]))
        return node

    def _split(self, operands: Sequence[ir.Value]) -> tuple[list[ir.Value], list[Node]]:
        """The data, and the nodes that the control tokens stand for."""
        data = [each for each in operands if each.type is not ir.CONTROL]
        return data, [node for each in operands[len(data) :] for node in self._controls[each]]

    def _graph(self, graph: ir.Operation, order: _Order, *, is_alone: bool) -> None:
        """Among other ops, a graph's effects wait for those before it, and those after it wait for all it gives."""
        *nodes, fetch = graph.body
        has_branches = any(map(route_of, nodes))
        access = Access.NONE if is_alone else max(map(self._context.accesses.of, graph.walk()))
        earlier = order.before(access)
        if earlier and has_branches:
            raise self._context.refusal(graph, "it has TF1 control flow, and must wait for the ops before it")
        for op in nodes:
            if op.name == "tf_executor.island":
                self._island(op, earlier, has_branches)
            elif route_of(op) == "sink":
                source = self._sources[op.operands[0]]
                data, source.controls = self._split(op.operands[1:])
                source.inputs = [self._tensors[data[0]]]
            else:
                self._controls[op.results[-1]] = [node := self._node(op, *self._split(op.operands))]
                if op.name == SOURCE:
                    self._sources[op.results[1]] = node
        data, controls = self._split(fetch.operands)
        fetched = [self._tensors[each] for each in data]
        self._tensors.update(zip(graph.results, fetched, strict=True))
        self.must_run += controls
        order.add([*earlier, *controls, *(each.node for each in fetched if each.node.form.op)], access)

    def _island(self, island: ir.Operation, earlier: Sequence[Node], has_branches: bool) -> None:
        """Its ops wait for its control inputs, and its results for its effects.

        In a TF1 branch or loop it runs only if all its inputs arrive, so there its ops wait for each of those.
        """
        *ops, terminator = island.body
        controls = [*self._split(island.operands)[1], *earlier]
        if len(ops) == 1 and terminator.operands == ops[0].results and not _only_retypes(ops[0]):
            self._controls[island.results[-1]] = [self._node(ops[0], ops[0].operands, controls)]
            self._tensors.update(zip(island.results, [self._tensors[each] for each in ops[0].results], strict=False))
            return
        used = dict.fromkeys(self._tensors[each] for op in island.body for each in op.operands if each in self._tensors)
        if has_branches:
            controls += [self._after(tensor, ()).node for tensor in used]  # An edge from a Switch names no side.
        order = _Order()
        waiting: dict[Node, None] = {}  # The nodes that come after `controls`.
        for op in ops:
            # Other functions find a variable or a table by its node, which must be the same in all of them.
            is_handle = "shared_name" in op.attributes and not op.operands
            is_first = not is_handle and not any(self._tensors[each].node in waiting for each in op.operands)
            if (node := self._in_order(op, order, controls if is_first else ())) and not is_handle:
                waiting[node] = None
        for result, value in zip(island.results, terminator.operands, strict=False):
            tensor = self._tensors[value]
            waits = [each for each in order.changes if each is not tensor.node]
            waits += [] if tensor.node in waiting else controls
            self._tensors[result] = self._after(tensor, waits) if waits else tensor
        taken = {each.node for node in waiting for each in node.inputs}
        last = [node for node in waiting if node not in taken]
        self._controls[island.results[-1]] = last or [*controls, *(each.node for each in used if each.node.form.op)]


def _only_retypes(op: ir.Operation) -> bool:
    """A cast that a pass added for the sake of shapes. One that was a node of the graph has a device."""
    if op.name not in ("tf.Cast", "tensor.cast") or "device" in op.attributes:
        return False
    return tensor_of(op.operands[0].type).dtype == tensor_of(op.results[0].type).dtype
