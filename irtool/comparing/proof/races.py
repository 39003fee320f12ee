"""Accesses to one variable that nothing orders. A graph's ops run in any order that their operands allow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.comparing.proof.nodes import UNNAMED, Access, Key
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import VariableAccess
from irtool.structure.queries import has_trait, inputs_of, interface_of


class Race(NamedTuple):
    earlier: Access
    later: Access


def races_in(accesses: Sequence[Access]) -> dict[Key, Race]:
    """The first for each variable."""
    ancestry = _Ancestry()
    found: dict[Key, Race] = {}
    for race in _conflicts(accesses):
        if race.later.key not in found and _matters(race) and not ancestry.orders(race.earlier, race.later):
            found[race.later.key] = race
    return found


def _matters(race: Race) -> bool:
    """A handle with no name may be a TensorArray's, whose elements are written once and ordered by its flow."""
    return race.later.key[0] != UNNAMED or any(isinstance(interface_of(each.op), VariableAccess) for each in race)


def _conflicts(accesses: Sequence[Access]) -> Iterator[Race]:
    """Each access with the write before it, and each write with the reads since then."""
    last_write: dict[Key, Access] = {}
    reads: dict[Key, list[Access]] = {}
    for access in accesses:
        if access.key in last_write:
            yield Race(last_write[access.key], access)
        if access.writes:
            yield from (Race(read, access) for read in reads.pop(access.key, ()))
            last_write[access.key] = access
        else:
            reads.setdefault(access.key, []).append(access)


class _Ancestry:
    def __init__(self) -> None:
        self._graphs: dict[ir.Block, tuple[dict[ir.Operation, int], dict[ir.Operation, int]]] = {}

    def orders(self, earlier: Access, later: Access) -> bool:
        """The two part somewhere. Only if that is in a graph can either come first."""
        for first, second in zip(_ops_around(earlier), _ops_around(later), strict=False):
            if first is not second:
                block = first.block
                if block is None or block is not second.block or not has_trait(block.parent, Trait.GRAPH):
                    return True
                places, ancestors = self._graphs.get(block) or self._graphs.setdefault(block, _ancestors_in(block))
                return bool(ancestors[second] >> places[first] & 1)
        return True


def _ops_around(access: Access) -> list[ir.Operation]:
    """From the entry function down to the op, through regions and calls."""
    chain: list[ir.Operation] = []
    site, op = access.site, access.op
    while True:
        chain.append(op)
        if op is not site.function and op.parent:
            op = op.parent
        elif site.parent and site.call:
            op = site.call
            site = site.parent
        else:
            return chain[::-1]


def _ancestors_in(graph: ir.Block) -> tuple[dict[ir.Operation, int], dict[ir.Operation, int]]:
    """Each node's place, and a bit for the place of each node that it waits for."""
    places = {node: place for place, node in enumerate(graph)}
    ancestors: dict[ir.Operation, int] = {}
    for node in places:
        bits = 0
        for value in inputs_of(node):
            if isinstance(value.owner, ir.Operation) and value.owner in ancestors:
                bits |= ancestors[value.owner] | 1 << places[value.owner]
        ancestors[node] = bits
    return places, ancestors
