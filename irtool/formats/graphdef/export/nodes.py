"""The nodes of a graph that is being written: their names, and their encoding."""

import re
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.export.attributes import Inexpressible, tensor_header
from irtool.formats.graphdef.export.forms import NodeForm
from irtool.formats.graphdef.messages import message_class
from irtool.formats.graphdef.wire import TENSOR_CONTENT, Bytes, field

ARGUMENT = NodeForm("", b"", ())
"""The form of what stands for a function's argument."""

_UNNAMED = ir.StringAttr("")


class Node:
    """`name` is the one that it asks for, until `give_names` has made that unique."""

    __slots__ = ("controls", "form", "inputs", "name")

    def __init__(
        self, name: str, form: NodeForm, inputs: Iterable["NodeOutput"] = (), controls: Iterable["Node"] = ()
    ) -> None:
        self.name = name
        self.form = form
        self.inputs = list(inputs)
        self.controls = list(dict.fromkeys(controls))


class NodeOutput(NamedTuple):
    node: Node
    port: int
    type: ir.Type

    def in_graph(self) -> str:
        return f"{self.node.name}:{self.port}" if self.port else self.node.name

    def in_function(self) -> str:
        form = self.node.form
        if form is ARGUMENT:
            return self.node.name
        if self.port >= len(form.outputs):
            raise Inexpressible(f"the op '{form.op}' is unknown, and a function needs the names of its outputs")
        return f"{self.node.name}:{form.outputs[self.port]}"


def valid_name(name: str) -> str:
    """A leading underscore is for TensorFlow's own nodes, but its optimizers leave such names in graphs."""
    name = re.sub(r"[^\w./>-]", "_", name, flags=re.ASCII)
    return name if re.match(r"[\w.]", name) else f"node{name}"


def give_names(nodes: Sequence[Node]) -> None:
    """The first to ask for a name gets it. The others get a suffix that no node asks for."""
    asked = {node.name for node in nodes}
    suffixes: dict[str, Iterable[int]] = {}
    for node in nodes:
        if node.name in suffixes:
            node.name = next(name for suffix in suffixes[node.name] if (name := f"{node.name}_{suffix}") not in asked)
            asked.add(node.name)
        else:
            suffixes[node.name] = count(1)


def merged(graphs: Collection[Sequence[Node]]) -> dict[Node, Node]:
    """For each node, the one that stands for it in the union of the graphs, whose inputs are then such nodes too.

    Nodes of different graphs are one if they have the same name, form and inputs. A loop's last node is first taken
    to be the same by its name alone, and the search is repeated until no more nodes are told apart.
    """
    labels: dict[Node, tuple[str, int]] = {}
    for nodes in graphs:
        seen: dict[str, int] = {}
        for node in nodes:
            seen[node.name] = seen.get(node.name, 0) + 1
            labels[node] = node.name, seen[node.name]
    by_label: dict[tuple[str, int], Node] = {}
    same = {node: by_label.setdefault(label, node) for node, label in labels.items()}
    distinct = len(by_label)
    while distinct < len(same):
        firsts: dict[object, Node] = {}
        for node, label in labels.items():
            inputs = tuple([(same[each.node], each.port) for each in node.inputs])
            key: object = label, node.form, inputs, *[same[each] for each in node.controls]
            if node.form.shared_name is _UNNAMED and not inputs:  # This variable or table goes by its node's name.
                key = label, node.form.op
            same[node] = firsts.setdefault(key, node)
        if len(firsts) == distinct:
            break
        distinct = len(firsts)
    for node in dict.fromkeys(same.values()) if distinct < len(same) else ():
        node.inputs = [each._replace(node=same[each.node]) for each in node.inputs]
        node.controls = [same[each] for each in node.controls]
    return same


def encode(node: Node, top_level: Container[str] | None) -> list[Bytes]:
    """A NodeDef. `top_level` has the names of the graph's nodes, and is None in a function."""
    form = node.form
    inputs = list(map(NodeOutput.in_function if top_level is None else NodeOutput.in_graph, node.inputs))
    own = message_class("NodeDef")(name=node.name, input=[*inputs, *[f"^{each.name}" for each in node.controls]])
    own.MergeFromString(form.encoded)
    for group in form.colocated:
        # TensorFlow refuses a graph that puts a node beside one that it lacks.
        if top_level is None or not group.startswith("loc:@") or group.removeprefix("loc:@") in top_level:
            own.attr["_class"].list.s.append(group.encode(errors="surrogateescape"))
    pieces: list[Bytes] = [own.SerializeToString(deterministic=True)]
    if form.weights:
        entry, value, tensor, content = TENSOR_CONTENT
        header = message_class("TensorProto")(**tensor_header(form.weights.type)).SerializeToString()
        stored = field(tensor, [header, *field(content, [weights_of(node)])])
        pieces += field(entry, [*field(1, [b"value"]), *field(value, stored)])
    return pieces


def weights_of(node: Node) -> Bytes:
    """The bytes of a large constant, and none for any other node."""
    data = node.form.weights.stored if node.form.weights else b""
    return b"" if isinstance(data, tuple) else data
