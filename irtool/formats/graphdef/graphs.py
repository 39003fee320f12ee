"""The nodes of a graph or of a function: what each is, which tensors it takes, and an order to build them in."""

from collections.abc import Container, Iterable, Iterator, Sequence

from irtool import ir
from irtool.formats.graphdef.custom_ops import Use, guessed_form
from irtool.formats.graphdef.forms import SOURCE, Form
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.places import about_node
from irtool.formats.graphdef.references import CONTROL_PORT, TensorId, parse_reference
from irtool.verifier.checks import MIXED_DTYPES

_LISTED_NODES = 10


class Graph:
    """`function` names the function whose body this is, if any. `results` are the uses from outside the graph."""

    def __init__(
        self,
        library: Library,
        nodes: Iterable[Message],
        function: str = "",
        arguments: Iterable[str] = (),
        results: Iterable[Use] = (),
    ) -> None:
        self.library = library
        self.function = function
        self.arguments = {name: position for position, name in enumerate(arguments)}
        self.nodes: dict[str, Message] = {}
        self.forms: dict[str, Form] = {}
        self.inputs: dict[str, list[TensorId]] = {}
        """For each node, the tensors that it takes, and after them its control inputs."""
        try:
            for node in nodes:
                self._add(name := node.name, node)
            for name, uses in self._uses_of_undefined(results).items():
                self.forms[name] = guessed_form(library, function, self.nodes[name], uses)
            for name, node in self.nodes.items():
                self.inputs[name] = self._inputs_of(node, self.forms[name])
        except GraphError as error:
            raise self.error(name, error.message) from None

    def error(self, node: str, message: str) -> GraphError:
        return GraphError(
            about_node(self.function, node, message), self.library.places.position(self.function, node), node
        )

    def _add(self, name: str, node: Message) -> None:
        if not name or name[0] == "^" or ":" in name:
            raise GraphError("that is not a valid name")
        if name in self.nodes or name in self.arguments:
            raise GraphError("the name is used twice")
        self.nodes[name] = node
        if form := self.library.form(node):
            if form.name == "tf.While" and self.library.has_mixed_dtypes(node):
                self.library.warn(self.function, name, "the loop's functions have other dtypes than its inputs")
                form = form._replace(attributes=form.attributes.updated({MIXED_DTYPES: ir.UNIT}))
            self.forms[name] = form
            self.library.count_tensors(len(form.inputs or ()) + len(form.outputs))

    def _uses_of_undefined(self, results: Iterable[Use]) -> dict[str, list[Use]]:
        uses: dict[str, list[Use]] = {name: [] for name in self.nodes if name not in self.forms}
        everything = list(results)
        for name, node in self.nodes.items() if uses else ():
            dtypes = iter(self.forms[name].inputs or () if name in self.forms else ())
            everything += [Use(text, next(dtypes, None)) for text in node.input if not text.startswith("^")]
        for use in everything:
            uses.get(use.reference.partition(":")[0], []).append(use)
        return uses

    def _inputs_of(self, node: Message, form: Form) -> list[TensorId]:
        tensors = [tensor for text in node.input for tensor in self.resolve(text)]
        data = [tensor for tensor in tensors if tensor[1] != CONTROL_PORT]
        if form.inputs is not None and len(data) != len(form.inputs):
            raise GraphError(f"op '{node.op}' takes {len(form.inputs)} inputs, but is given {len(data)}")
        if len(data) < len(tensors):
            data += dict.fromkeys(tensor for tensor in tensors if tensor[1] == CONTROL_PORT)
        return data

    def resolve(self, text: str) -> Sequence[TensorId]:
        """The tensors that a reference names. `node:output` names all those of one output."""
        node, output, index = parse_reference(text)
        if node in self.forms:
            ports = range(len(self.forms[node].outputs))
        elif node in self.arguments:
            ports = range(1)
        else:
            raise GraphError(f"tensor '{text}' refers to the node '{node}', which does not exist")
        if index == CONTROL_PORT:
            return [(node, index)]
        if output:
            named = self.forms[node].ports if node in self.forms else {}
            if output not in named:
                known = ", ".join(f"'{name}'" for name in named) or "none"
                raise GraphError(f"tensor '{text}' does not exist: the names of the outputs of '{node}' are: {known}")
            ports = named[output]
        if index is None:
            return [(node, port) for port in ports]
        if index >= len(ports):
            count = f"{len(ports)} output{'' if len(ports) == 1 else 's'}" + (f" named '{output}'" if output else "")
            raise GraphError(f"tensor '{text}' has invalid position {index}: '{node}' has {count}")
        return [(node, ports[index])]

    def resolve_one(self, text: str) -> TensorId:
        tensors = self.resolve(text)
        if len(tensors) != 1 or tensors[0][1] == CONTROL_PORT:
            raise GraphError(f"'{text}' must name exactly one tensor")
        return tensors[0]

    def order(self, roots: Iterable[str], fed: Container[TensorId]) -> list[str]:
        """`roots` and all that they need, short of the `fed` tensors, each node after its inputs.

        An edge from a NextIteration node closes a loop, so it asks for the node but says nothing of the order.
        """
        done: dict[str, None] = {}
        waiting = list(roots)
        path: dict[str, Iterator[TensorId]] = {}
        for root in waiting:
            if root not in done:
                path[root] = iter(self.inputs[root])
            stack = list(path)
            while stack:
                for node, port in path[stack[-1]]:
                    if node in done or (node, max(port, 0)) in fed:
                        continue
                    if self.forms[node].name == SOURCE:
                        waiting.append(node)
                        continue
                    if node in path:
                        raise self._cycle(stack[stack.index(node) :])
                    path[node] = iter(self.inputs[node])
                    stack.append(node)
                    break
                else:
                    done[path.popitem()[0]] = None
                    stack.pop()
        return list(done)

    def _cycle(self, nodes: list[str]) -> GraphError:
        shown = [*nodes[:_LISTED_NODES], *(["..."] if len(nodes) > _LISTED_NODES else []), nodes[0]]
        return self.error(nodes[0], f"it is in a cycle that has no NextIteration node: {' <- '.join(shown)}")
