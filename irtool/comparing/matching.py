"""Which node of the old version each node of the new one stands for, where their numbers differ.

One change renumbers all that follows it. So nodes are paired outward from what is sure, the equal numbers and the
outputs, and only what cannot be paired with its like is left to be a change. No verdict of `proved` rests on this.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from irtool.comparing.proof.nodes import Node, Ref

_MOST_CANDIDATES = 32
_MOST_SKIPPED = 3


class Side:
    """The nodes of one version that lead to its `ends`, and that the other version has no equal of."""

    def __init__(self, ends: Iterable[Node], others: Sequence[Node]) -> None:
        known = {node.number for node in others}
        self.users: dict[int, list[Node]] = {}
        """By the number of the node that they use."""
        pending = list(ends)
        found = set(pending)
        for node in pending:
            for ref in node.inputs:
                self.users.setdefault(ref.node.number, []).append(node)
                if ref.node.number not in known and ref.node not in found:
                    found.add(ref.node)
                    pending.append(ref.node)
        self.nodes = sorted(found, key=lambda node: node.index)
        self.unpaired = found


class Matching:
    def __init__(self, new: Side, old: Side, ends: Iterable[tuple[Node, Node]]) -> None:
        self.new = new
        self.old = old
        self.partner: dict[Node, Node] = {}
        """Both ways."""
        self._fresh: deque[tuple[Node, Node]] = deque()
        for pair in ends:
            self._pair(*pair)
        self._pair_by(_place_and_neighbours)
        self._spread()
        for node in new.nodes:
            self._pair_by_operands(node, needs_label=True)
            self._spread()
        for key in (_name_and_op, _name):
            self._pair_by(key)
            self._spread()
        for node in reversed(new.nodes):
            self._pair_replacements(node)
            self._spread()

    def corresponds(self, ref: Ref, old_ref: Ref) -> bool:
        return ref.number == old_ref.number or (self.partner.get(ref.node) is old_ref.node and ref.port == old_ref.port)

    def aligned(self, node: Node, old: Node) -> list[tuple[Ref, Ref]]:
        """Their operands, side by side. Two are crossed if they fit better so, and the op does not care."""
        straight = list(zip(node.inputs, old.inputs, strict=False))
        if len(node.inputs) == len(old.inputs) == 2 and node.is_commutative and old.is_commutative:
            crossed = list(zip(node.inputs, old.inputs[::-1], strict=True))
            return max(straight, crossed, key=lambda pairs: sum(self._likeness(*pair) for pair in pairs))
        return straight

    def _likeness(self, ref: Ref, old_ref: Ref) -> int:
        is_alike = ref.node.label == old_ref.node.label or (ref.node.is_constant and old_ref.node.is_constant)
        return 3 * self.corresponds(ref, old_ref) + is_alike + (ref.node.name == old_ref.node.name != "")

    def _pair(self, node: Node, old: Node) -> bool:
        if node not in self.new.unpaired or old not in self.old.unpaired:
            return False
        self.new.unpaired.remove(node)
        self.old.unpaired.remove(old)
        self.partner[node], self.partner[old] = old, node
        self._fresh.append((node, old))
        return True

    def _pair_by(self, key: Callable[[Node], Hashable]) -> None:
        """Those that alone have their key on each side."""
        sides = [{node: key(node) for node in side.nodes if node in side.unpaired} for side in (self.new, self.old)]
        counts = [Counter(keys.values()) for keys in sides]
        old_nodes = {each: node for node, each in sides[1].items()}
        for node, each in sides[0].items():
            if each and counts[0][each] == counts[1][each] == 1:
                self._pair(node, old_nodes[each])

    def _spread(self) -> None:
        """Up from each new pair to operands with one label, and down to users."""
        while self._fresh:
            node, old = self._fresh.popleft()
            if self._are_swapped(node, old):
                pairs = list(zip(node.inputs, old.inputs[::-1], strict=True))
            else:
                pairs = self.aligned(node, old)
            for ref, old_ref in pairs:
                if (ref.node.label == old_ref.node.label and not self._has_equal_operand(ref.node, old_ref.node)) or (
                    not self._pair_beyond(ref.node, old_ref.node) and ref.node.label == old_ref.node.label
                ):
                    self._pair(ref.node, old_ref.node)
            for user in self.new.users.get(node.number, ()):
                self._pair_by_operands(user, needs_label=True)

    def _are_swapped(self, node: Node, old: Node) -> bool:
        if len(node.inputs) != 2 or len(old.inputs) != 2:
            return False
        straight = sum(map(self._likeness, node.inputs, old.inputs))
        return sum(map(self._likeness, node.inputs, old.inputs[::-1])) > straight

    def _has_equal_operand(self, node: Node, old: Node) -> bool:
        """Whether one of the two is more like an operand of the other, as when an Add is put after an Add."""
        here = sum(map(self._likeness, node.inputs, old.inputs))
        return any(
            ref.node.label == old.label and sum(map(self._likeness, ref.node.inputs, old.inputs)) > here
            for ref in node.inputs
        ) or any(
            ref.node.label == node.label and sum(map(self._likeness, node.inputs, ref.node.inputs)) > here
            for ref in old.inputs
        )

    def _pair_beyond(self, node: Node, old: Node) -> bool:
        """Look past a few ops that one side has and the other lacks."""
        if self._have_same_operands(node, old):
            return False
        for each in _upstream(node, self.new.unpaired):
            if each.label == old.label and each.kind == "op" and self._pair(each, old):
                return True
        ancestors = _upstream(old, self.old.unpaired)
        return any(each.label == node.label and each.kind == "op" and self._pair(node, each) for each in ancestors)

    def _have_same_operands(self, node: Node, old: Node) -> bool:
        pairs = self.aligned(node, old)
        return bool(pairs) and len(node.inputs) == len(old.inputs) and all(self.corresponds(*pair) for pair in pairs)

    def _pair_by_operands(self, node: Node, *, needs_label: bool) -> None:
        """With the old node that takes what corresponds to all the operands that are not constants."""
        varying = [ref for ref in node.inputs if not ref.node.is_constant]
        if node not in self.new.unpaired or not varying:
            return
        first = self.partner.get(varying[0].node, varying[0].node)
        candidates = [
            old
            for old in dict.fromkeys(self.old.users.get(first.number, ())[:_MOST_CANDIDATES])
            if old in self.old.unpaired
            and (old.label == node.label or not needs_label)
            and len(old.inputs) == len(node.inputs)
            and all(a.node.is_constant or self.corresponds(a, b) for a, b in self.aligned(node, old))
        ]
        if len(candidates) > 1:
            scores = {old: sum(map(self._likeness, node.inputs, old.inputs)) for old in candidates}
            candidates = [old for old in candidates if scores[old] == max(scores.values())]
        if len(candidates) == 1:
            self._pair(node, candidates[0])

    def _pair_replacements(self, node: Node) -> None:
        """An op that has another's users and shares an operand with it has taken its place."""
        for ref, old_ref in self.aligned(node, self.partner[node]) if node in self.partner else ():
            operands = [
                (a, b) for a in ref.node.inputs[:_MOST_CANDIDATES] for b in old_ref.node.inputs[:_MOST_CANDIDATES]
            ]
            if ref.node.kind == old_ref.node.kind == "op" and any(self.corresponds(*pair) for pair in operands):
                self._pair(ref.node, old_ref.node)


def _upstream(node: Node, unpaired: set[Node]) -> list[Node]:
    found, frontier = [], [node] if node in unpaired else []
    for _ in range(_MOST_SKIPPED):
        frontier = [ref.node for each in frontier for ref in each.inputs if ref.node in unpaired][:_MOST_CANDIDATES]
        found += frontier
    return found


def _name(node: Node) -> Hashable:
    """Inlining puts the names of calls in front of those of their ops."""
    if not node.name or node.kind != "op":
        return None
    calls: list[str] = []
    site = node.site
    while site.parent and site.call and len(calls) < _MOST_CANDIDATES:
        calls.append(site.parent.node_name(site.call) or "")
        site = site.parent
    return "/".join([*calls[::-1], node.name])


def _name_and_op(node: Node) -> Hashable:
    return (node.name, node.label.name) if node.name and node.kind == "op" else None


def _place_and_neighbours(node: Node) -> Hashable:
    """A name alone misleads: one more `add` renumbers `add_1`, `add_2` and the rest."""
    name = _name(node)
    return name and (name, node.label, *[ref.node.label.name for ref in node.inputs if not ref.node.is_constant])
