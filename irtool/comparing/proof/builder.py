"""Makes the nodes of one function's graph, and keeps the state that its ops have left so far."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from irtool import ir
from irtool.comparing.proof.memory import Memory, Start
from irtool.comparing.proof.nodes import Access, Key, Kind, Label, Node, Ref
from irtool.comparing.proof.terms import Terms
from irtool.interpreter import Site

MAX_NODES = 2_000_000


class Unprovable(Exception):
    """The function cannot be unfolded. The message completes "no proof was tried, because ..."."""


class Executed:
    """The ops that have run in one body. They are told apart from equal ones elsewhere once the body has a number."""

    def __init__(self) -> None:
        self.ops: set[int] = set()
        self.assertions: set[int] = set()


class Builder:
    def __init__(self, terms: Terms, start: Start, site: Site) -> None:
        self.terms = terms
        self.start = start
        self.nodes: list[Node] = []
        self.accesses: list[Access] = []
        self.executed = Executed()
        self.occurrences: Counter[Hashable] = Counter()
        self.handles: dict[int, Key] = {}
        self.held: dict[Key, Ref] = {}
        self.runner: Node | None = None
        self.world = self.leaf("given", site, "world")
        self.depth = 0
        self.is_ordered = False
        """Whether the code here may run any number of times, in which case nothing is known of what it writes."""

    def node(
        self, kind: Kind, label: Label, number: int, inputs: Sequence[Ref], site: Site, op: ir.Operation | None = None
    ) -> Node:
        node = Node(kind, label, number, inputs, site, op)
        node.index, node.constant = len(self.nodes), self.terms.constants.get(number)
        node.runner = self.runner
        self.nodes.append(node)
        if node.index > MAX_NODES:
            raise Unprovable(f"it has over {MAX_NODES:,} ops once its calls are followed")
        return node

    def leaf(self, kind: Kind, site: Site, *term: Hashable) -> Ref:
        number = self.terms.number(*term)
        return Ref(number, self.node(kind, Label(kind, (("term", number),)), number, (), site))

    def constant(self, number: int, site: Site, op: ir.Operation | None) -> Ref:
        return Ref(number, self.node("constant", Label("constant"), number, (), site, op))

    def results(self, node: Node, count: int) -> list[Ref]:
        if count == 1:
            return [Ref(node.number, node)]
        return [Ref(self.terms.number("result", node.number, port), node, port) for port in range(count)]

    def handle(self, key: Key, site: Site, op: ir.Operation | None) -> Ref:
        self.start.usage.seen[key] = None
        number = self.terms.number("handle", self.start.common_keys.get(key, key))
        self.handles[number] = key
        node = self.node("given", Label("handle"), number, (), site, op)
        node.title = key[1]
        return Ref(number, node)

    def escape(self, refs: Sequence[Ref]) -> None:
        self.start.usage.escaped.update(self.handles[ref.number] for ref in refs if ref.number in self.handles)

    def followed_key(self, ref: Ref) -> Key | None:
        """The resource behind a handle, if every access to it is followed exactly."""
        key = self.handles.get(ref.number)
        if key is not None and self.is_ordered and key in self.start.usage.written:
            self.escape([ref])
        return None if key in self.start.usage.escaped else key

    def read(self, key: Key, site: Site, op: ir.Operation) -> Ref:
        if key in self.start.usage.written:
            self.accesses.append(Access(site, op, key, writes=False))
            return self.contents(key, site)
        stored = self.start.stored(key)
        ref = self.contents(key, site) if stored is None else self.constant(stored, site, op)
        ref.node.variable = key
        return ref

    def contents(self, key: Key, site: Site) -> Ref:
        """A proof holds from any contents of what is written, and so for any number of calls."""
        if key in self.held:
            return self.held[key]
        ref = self.leaf("given", site, "contents", self.start.common_keys.get(key, key))
        ref.node.title = key[1]
        return ref

    def write(self, key: Key, contents: Ref, site: Site, op: ir.Operation) -> None:
        self.start.usage.written.add(key)
        self.accesses.append(Access(site, op, key, writes=True))
        self.held[key] = contents

    def memory(self) -> Memory:
        return Memory(dict(self.held), self.world)

    def restore(self, memory: Memory) -> None:
        self.held, self.world = dict(memory.held), memory.world

    @contextmanager
    def body(self, *, is_ordered: bool = False, runner: Node | None = None) -> Iterator[Executed]:
        """Code that may not run, or may run many times."""
        outer = self.executed, self.is_ordered, self.runner, self.depth
        self.executed, self.depth = Executed(), self.depth + 1
        self.is_ordered, self.runner = self.is_ordered or is_ordered, self.runner or runner
        try:
            yield self.executed
        finally:
            self.executed, self.is_ordered, self.runner, self.depth = outer

    def adopt(self, inner: Executed, *circumstance: Hashable) -> None:
        """Count a body's ops as this code's, each under the circumstance in which it runs."""
        scope = self.terms.number("under", *circumstance)
        self.executed.ops.update(self.terms.number(scope, number) for number in inner.ops)
        self.executed.assertions.update(self.terms.number(scope, number) for number in inner.assertions)
