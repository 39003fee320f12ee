"""A function of the old version with its successor: their graphs, and whether those prove them the same."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

from irtool import ir
from irtool.comparing.changes import Edit, edits_in
from irtool.comparing.matching import Matching, Side
from irtool.comparing.proof.graphs import graph_of
from irtool.comparing.proof.memory import Start
from irtool.comparing.proof.nodes import Graph, Key, Node
from irtool.comparing.proof.races import Race, races_in
from irtool.comparing.proof.terms import Terms
from irtool.comparing.versions import Version
from irtool.opdefs.arrays import dtype_of_value
from irtool.reports.pairing import FunctionPair
from irtool.running.entries import EntryPoint
from irtool.values.dtypes import dtype_named
from irtool.values.state import Variable


class Pair:
    """`inputs` has the new input for each old one, and `outputs` the positions of the new and the old results."""

    def __init__(self, new: Version, old: Version, ports: FunctionPair) -> None:
        self.new = new
        self.old = old
        self.entry = EntryPoint(new.program, ports.function)
        self.old_entry = EntryPoint(old.program, ports.old_function)
        self.name = ir.symbol_name(ports.old_function) or ""
        fed = {each.value for each in (*self.entry.inputs, *self.old_entry.inputs)}
        values = [(before.value, port.value) for port, before in ports.inputs.pairs]
        self.inputs = {before: value for before, value in values if before and value and {before, value} <= fed}
        positions = [(port.position, before.position) for port, before in ports.outputs.pairs]
        self.outputs = [(now, before) for now, before in positions if now is not None and before is not None]
        self.unfetched = [before.key or "" for port, before in ports.outputs.pairs if port.position is None]
        """Outputs that are now in the middle of the graph."""
        names = {each.value: each.names[0] for each in (*self.entry.inputs, *self.old_entry.inputs)}
        self.argument_keys: dict[Key, Key] = {
            ("", names[value]): ("", names[each]) for each, value in self.inputs.items()
        }

    def numbered(self, terms: Terms, *, may_alias: bool = False) -> "Graphs":
        """With `may_alias`, any two variables may be one, so all accesses keep their order. Raises `Unprovable`."""
        numbers = {
            value: terms.number("input", before) for before in self.inputs for value in (before, self.inputs[before])
        }
        sides = (self.new, self.entry), (self.old, self.old_entry)
        return Graphs(self, terms, *[_graph(version, entry, terms, numbers, may_alias) for version, entry in sides])


def _graph(version: Version, entry: EntryPoint, terms: Terms, numbers: dict[ir.Value, int], may_alias: bool) -> Graph:
    usage = version.usage.all_escaped() if may_alias else version.usage
    start = Start(partial(version.stored_number, terms), version.common_keys, usage)
    replaced = {op: terms.constant(array, dtype_named(array.dtype) or "") for op, array in version.replaced.items()}
    return graph_of(entry, terms, start, numbers, replaced)


class StatePair(NamedTuple):
    """A resource that a call may change in either version. A key is None where that version does not have it."""

    key: Key | None
    old_key: Key | None


def state_pairs(new: Version, old: Version) -> list[StatePair]:
    new_keys = {new.common_keys.get(key, key): key for key in new.usage.seen}
    changed = [*old.usage.changed, *[new.common_keys.get(key, key) for key in new.usage.changed]]

    def new_key(key: Key) -> Key | None:
        """One that the new version no longer touches keeps what it was loaded with."""
        return new_keys.get(key) or (key if key in new.loaded.resources and key not in new.common_keys else None)

    return [
        StatePair(new_key(key), key if key in old.usage.seen or key in old.loaded.resources else None)
        for key in dict.fromkeys(changed)
    ]


class Graphs:
    def __init__(self, pair: Pair, terms: Terms, new: Graph, old: Graph) -> None:
        self.pair = pair
        self.terms = terms
        self.new = new
        self.old = old

    @cached_property
    def state(self) -> list[StatePair]:
        return state_pairs(self.pair.new, self.pair.old)

    def are_same(self) -> bool:
        """A caller may pass one variable for two arguments, and a proof must hold then too."""
        old = self.pair.old
        takes_variables = any(dtype_of_value(each.value) == "resource" for each in self.pair.old_entry.inputs)
        may_alias = takes_variables and len(old.usage.seen) > 1 and bool(old.usage.changed)
        return self._have_same_numbers() and (
            not may_alias or self.pair.numbered(self.terms, may_alias=True)._have_same_numbers()
        )

    def _have_same_numbers(self) -> bool:
        """The new version may leave out an op that can fail, but not add one. An assertion must stay."""
        new, old = self.new, self.old
        return (
            all(node.number == before.number for node, before in self._paired_ends())
            and new.executed <= old.executed
            and new.assertions == old.assertions
            and all(map(self._keeps_state, self.state))
            and self._have_same_other_resources()
        )

    def new_races(self) -> list[Race]:
        common, known = self.pair.new.common_keys, races_in(self.old.accesses)
        return [race for key, race in races_in(self.new.accesses).items() if common.get(key, key) not in known]

    @cached_property
    def matching(self) -> Matching:
        ends = [pair for pair in self._paired_ends() if pair[0].number != pair[1].number]
        sides = []
        for place, (graph, other) in enumerate(((self.new, self.old), (self.old, self.new))):
            paired = {pair[place] for pair in self._paired_ends()}
            alone = [node for node in graph.state.values() if node not in paired and node.inputs[0].node.kind == "op"]
            sides.append(Side([*[pair[place] for pair in ends], *alone, *_side_effects(graph, other)], other.nodes))
        return Matching(sides[0], sides[1], ends)

    @cached_property
    def edits(self) -> list[Edit]:
        return edits_in(self.matching)

    def _paired_ends(self) -> Sequence[tuple[Node, Node]]:
        new, old = self.new, self.old
        outputs = [(new.outputs[now], old.outputs[before]) for now, before in self.pair.outputs]
        state = [(new.state[a], old.state[b]) for a, b in self.state if a and b and a in new.state and b in old.state]
        return [*outputs, *state, (new.effects, old.effects)]

    def _keeps_state(self, pair: StatePair) -> bool:
        key, old_key = pair
        if key not in self.new.state or old_key not in self.old.state or key is None or old_key is None:
            return False
        return self.pair.new.stored_number(self.terms, key) == self.pair.old.stored_number(self.terms, old_key)

    def _have_same_other_resources(self) -> bool:
        """An op that is not followed may reach a resource that the setup code filled under its name."""
        if self.new.effects.inputs[0].node.label.name == "given":
            return True
        contents = [
            {
                key: version.stored_number(self.terms, key)
                for key, resource in version.loaded.resources.items()
                if key not in version.usage.seen and not isinstance(resource, Variable)
            }
            for version in (self.pair.new, self.pair.old)
        ]
        return contents[0] == contents[1]


def _side_effects(graph: Graph, other: Graph) -> list[Node]:
    """The ops that give nothing, as assertions do, and that the other version lacks."""
    known = {node.number for node in other.nodes}
    return [
        node
        for node in graph.nodes
        if node.op and node.kind == "op" and node.inputs and not node.op.results and node.number not in known
    ]
