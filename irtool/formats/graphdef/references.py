"""How a graph spells the tensors that a node takes."""

import re
from collections.abc import Iterable

from irtool.formats.graphdef.messages import GraphError, Message

CONTROL_PORT = -1


TensorId = tuple[str, int]
"""A node or an argument, and the position of one of its outputs, or `CONTROL_PORT`."""

_SUFFIX = re.compile(r"(?::([^:0-9][^:]*))?(?::([0-9]{1,18}))?")


def parse_reference(text: str) -> tuple[str, str, int | None]:
    """The node, the name of its output if one is given, and the position, which is None for the whole output.

    The forms are `^node`, `node`, `node:1`, and in functions `node:output` and `node:output:1`.
    """
    if text.startswith("^"):
        return text[1:], "", CONTROL_PORT
    node, colon, _ = text.partition(":")
    if not colon:
        return node, "", 0
    suffix = _SUFFIX.fullmatch(text, len(node))
    if suffix is None:
        raise GraphError(f"'{text}' is not a reference to a tensor")
    return node, suffix[1] or "", int(suffix[2]) if suffix[2] else None


def node_of(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


def needed_nodes(graph: Message, references: Iterable[str]) -> list[Message]:
    """The nodes that run when `references` are fetched, in the order of the file."""
    inputs = {node.name: node.input for node in graph.node}
    needed: set[str] = set()
    pending = list(references)
    while pending:
        name = node_of(pending.pop())
        if name not in needed:
            needed.add(name)
            pending += inputs.get(name, ())
    return [node for node in graph.node if node.name in needed]
