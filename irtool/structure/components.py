"""The strongly connected components of a graph, by Tarjan's method."""

import sys
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from irtool.structure.tasks import Task, run_tasks

Node = TypeVar("Node", bound=Hashable)


def strong_components(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[list[Node]]:
    """The nodes that `starts` lead to, grouped with those that lead back to them. Successors come first."""
    components: list[list[Node]] = []
    depth: dict[Node, int] = {}
    stack: list[Node] = []

    def visit(node: Node) -> Task[None]:
        own = depth[node] = len(stack)
        stack.append(node)
        for successor in successors(node):
            if successor not in depth:
                yield visit(successor)
            depth[node] = min(depth[node], depth[successor])
        if depth[node] == own:
            components.append(stack[own:])
            depth.update(dict.fromkeys(stack[own:], sys.maxsize))
            del stack[own:]

    for node in starts:
        if node not in depth:
            run_tasks(visit(node))
    return components
