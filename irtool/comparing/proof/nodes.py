"""A function with its calls followed in place, and a number for each value."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from irtool import ir
from irtool.interpreter import Site
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.values import Array

Kind = Literal["op", "constant", "input", "output", "state", "given"]
"""A `state` node is what a variable holds at the end. A `given` one is an argument of a loop's body or a region."""

Key = tuple[str, str]
"""The container and the name of a variable or a table."""

UNNAMED = "#"
"""The container in the key of a resource that is known only by the number of its handle."""


class Label(NamedTuple):
    """What an op computes, apart from its operands. `attributes` lacks the hints, and those that have their default."""

    name: str
    attributes: tuple[tuple[str, Hashable], ...] = ()
    results: tuple[Hashable, ...] = ()


class Ref(NamedTuple):
    """A value: its number, and the node that a person would say it comes from."""

    number: int
    node: Node
    port: int = 0


class Node:
    """`constant` is its one result, if that is known. `variable` is where a constant was read from, if from one.

    `runner` is the op that runs a region in a way of its own, as a reduction does, for the nodes inside that region.
    """

    __slots__ = ("constant", "index", "inputs", "kind", "label", "number", "op", "runner", "site", "title", "variable")

    def __init__(
        self, kind: Kind, label: Label, number: int, inputs: Sequence[Ref], site: Site, op: ir.Operation | None
    ) -> None:
        self.kind = kind
        self.label = label
        self.number = number
        self.inputs = inputs
        self.site = site
        self.op = op
        self.index = 0
        self.title = ""
        self.constant: Array | None = None
        self.variable: Key | None = None
        self.runner: Node | None = None

    @property
    def place(self) -> tuple[Site, ir.Operation | None]:
        return self.site, self.op

    @property
    def is_constant(self) -> bool:
        return self.constant is not None

    @property
    def is_commutative(self) -> bool:
        return self.kind == "op" and Trait.COMMUTATIVE in definition_of(self.label.name).traits

    @property
    def name(self) -> str:
        """As its author would call it, if they named it at all."""
        return self.title or (self.op and self.site.node_name(self.op)) or ""


def upstream_of(nodes: Iterable[Node], among: Container[Node] | None = None) -> set[Node]:
    """These nodes and all that they depend on, or only what they reach through the nodes `among` those."""
    pending = list(nodes)
    found = set(pending)
    for node in pending:
        for ref in node.inputs:
            if ref.node not in found and (among is None or ref.node in among):
                found.add(ref.node)
                pending.append(ref.node)
    return found


class Access(NamedTuple):
    site: Site
    op: ir.Operation
    key: Key
    writes: bool


class Graph(NamedTuple):
    """`outputs` are the function's, and `state` has what it leaves in the variables and tables that it changes.

    `effects` stands for all else that it does. `executed` has each op that may fail, with the branch or loop it is in,
    and `assertions` those of them that are meant to.
    """

    nodes: list[Node]
    outputs: list[Node]
    state: dict[Key, Node]
    effects: Node
    executed: frozenset[int]
    assertions: frozenset[int]
    accesses: list[Access]
