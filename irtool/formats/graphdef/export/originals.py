"""What the graph that was read said, and the IR has no place for."""

from irtool import ir
from irtool.formats.graphdef.constants import Constants
from irtool.formats.graphdef.messages import GraphError, Message, new_message
from irtool.formats.graphdef.wire import Contents
from irtool.interning import computed


class Originals:
    """The nodes of the graph that was read. There are none unless the module was read with its state."""

    def __init__(self, stored: ir.Stored | None) -> None:
        self.meta_graph: Message = stored.meta_graph if stored else new_message("MetaGraphDef")
        graph = stored.graph if stored else self.meta_graph.graph_def
        self.functions: dict[str, Message] = {each.signature.name: each for each in graph.library.function}
        self.op_defs: dict[str, Message] = {
            each.name: each for each in self.meta_graph.meta_info_def.stripped_op_list.op
        }
        self._graph = graph
        self._scopes = {"": {node.name: node for node in graph.node}}

    def node(self, function: str, name: str) -> Message | None:
        """The top-level graph counts as a function whose name is empty."""
        if function not in self._scopes:
            nodes = self.functions[function].node_def if function in self.functions else ()
            self._scopes[function] = {node.name: node for node in nodes}
        return self._scopes[function].get(name)

    def default_of(self, name: str) -> tuple[Message, ir.ElementsAttr] | None:
        """For a PlaceholderWithDefault at the top level, the constant that is its default, and the value of that."""
        fed = self.node("", name)
        source = self.node("", fed.input[0]) if fed is not None and fed.op == "PlaceholderWithDefault" else None
        if source is None or source.op != "Const":
            return None
        try:
            return source, Constants(Contents()).convert(source.attr["value"].tensor)
        except GraphError:
            return None

    @computed
    def attributes_by_op(self) -> dict[str, frozenset[str]]:
        """The attributes that the first node of each op states. What wrote the graph may not know of others."""
        nodes = [*self._graph.node, *(node for each in self.functions.values() for node in each.node_def)]
        return {op: frozenset(node.attr) for op, node in {node.op: node for node in reversed(nodes)}.items()}
