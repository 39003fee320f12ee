"""One GraphDef from a module's entry functions, the code that sets them up, and the functions that they name."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.formats.format import CannotWrite, file_error
from irtool.formats.graphdef.export.bodies import Context
from irtool.formats.graphdef.export.effects import Access
from irtool.formats.graphdef.export.entries import Entry
from irtool.formats.graphdef.export.library import Library
from irtool.formats.graphdef.export.nodes import Node, NodeOutput, encode, give_names, merged
from irtool.formats.graphdef.messages import message_class
from irtool.formats.graphdef.wire import Bytes, field
from irtool.ir.stored import SETUP_OP
from irtool.opdefs.conversion import plain_value

MAX_MESSAGE_BYTES = 2**31 - 1

_CURRENT_VERSION = 2474  # The GraphDef version of TensorFlow 2.21.
_NODE_FIELD, _LIBRARY_FIELD = 1, 2


def cannot_write(module: ir.Module, reason: str) -> CannotWrite:
    return CannotWrite(file_error(module.source.name, reason).diagnostics)


def functions_to_write(context: Context) -> list[ir.Operation]:
    for op in context.module.operation.body:
        if op.name not in (ir.FUNCTION, SETUP_OP):
            raise context.refusal(op, "a graph holds only functions")
    return [function for function in context.module.functions if ir.is_public(function)]


def setup_functions(context: Context) -> Iterator[tuple[ir.Setup, ir.Operation]]:
    """The setup functions that do something. Every TF2 model has both, even with no variable and no table."""
    module = context.module
    for step in module.stored.setup if module.stored else ():
        if (function := module.lookup(step.function)) is None:
            continue
        if context.accesses.of_function(function) >= (Access.WRITES if step.restores else Access.ACTS):
            yield step, function


class Graph:
    """The entries share the nodes that they have in common. Nodes may be added until `encode` names them."""

    def __init__(self, library: Library, entries: Sequence[Entry]) -> None:
        self.library = library
        self._same = merged([entry.nodes for entry in entries])
        self.nodes = list(dict.fromkeys(self._same.values()))
        self.functions = list(library.functions())
        fed = [each.node for entry in entries for each in entry.inputs.values()]
        fetched = [each.node for entry in entries for each in entry.outputs.values()]
        self._ports = [
            self._same[node] for node in (*fed, *fetched, *(each for entry in entries for each in entry.targets))
        ]

    @property
    def scopes(self) -> list[list[Node]]:
        """The nodes of the top level, and of each function."""
        return [self.nodes, *(function.body.nodes for function in self.functions)]

    def node(self, of_entry: Node) -> Node:
        return self._same[of_entry]

    def tensor_name(self, of_entry: NodeOutput) -> str:
        return f"{self.node(of_entry.node).name}:{of_entry.port}"

    def encode(self) -> list[Bytes]:
        """Inputs and outputs have first choice of names. Handles come next, since a name may identify one."""
        handles = [node for node in self.nodes if node.form.shared_name]
        give_names(list(dict.fromkeys([*self._ports, *handles, *self.nodes])))
        names = {node.name for node in self.nodes}
        nodes = [piece for node in self.nodes for piece in field(_NODE_FIELD, encode(node, names))]
        library = self.library.encode(self.functions)
        rest = message_class("GraphDef")(versions=_versions(self.library.context.module))
        return [*nodes, *(field(_LIBRARY_FIELD, library) if self.functions else ()), rest.SerializeToString()]


def _versions(module: ir.Module) -> dict[str, object]:
    stated = module.operation.attributes.get("tf.versions")
    versions: dict[str, object] = {"producer": _CURRENT_VERSION}
    for name, value in stated.items() if isinstance(stated, ir.DictAttr) else ():
        if name in ("producer", "min_consumer", "bad_consumers"):
            versions[name] = plain_value(value)
    return versions
