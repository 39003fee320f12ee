"""`-inline`: replace calls by the bodies of their callees, callees first, simplifying each function on the way."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence

from irtool import ir
from irtool.dialects.tf.inlining import is_call_for_inliner, may_inline
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Call
from irtool.rewrite.uses import Uses
from irtool.structure.call_graph import CallGraph
from irtool.structure.compiled import compiled_functions, is_marked_for_xla
from irtool.structure.queries import has_trait, interface_of, is_private

from .one_use import MAX_ADDED_OPS
from .simplifiers import simplifier
from .splicing import can_splice, splice

# Going up a chain of functions with one use each would move and simplify the same ops at every level. Past this
# height, such a function is left for its caller to take in whole.
_MAX_HEIGHT = 32


def run(
    module: ir.Module,
    *,
    default_pipeline: str = "canonicalize",
    max_iterations: int = 4,
    inlining_threshold: int = -1,
    as_at_run_time: bool = False,
) -> None:
    """Inline calls, and remove the private functions that lose their last use."""
    simplify = simplifier(default_pipeline)
    for table in [op for op in module.walk() if op.regions and has_trait(op, Trait.SYMBOL_TABLE)]:
        inliner = _Inliner(table, simplify, max_iterations, inlining_threshold, as_at_run_time)
        if inliner.copied_ops() > MAX_ADDED_OPS:
            problem = f"inlining would add more than {MAX_ADDED_OPS:,} ops"
            raise ir.Error([ir.diagnose(module.source, table.position, "error", problem)])
        inliner.run()


class _Inliner:
    def __init__(
        self,
        table: ir.Operation,
        simplify: Callable[[ir.Operation], object],
        rounds: int,
        threshold: int,
        as_at_run_time: bool,
    ):
        self.simplify, self.rounds, self.threshold = simplify, max(rounds, 1), threshold
        self.as_at_run_time = as_at_run_time
        self.symbols = ir.symbol_table(table)
        functions = [op for op in table.body if has_trait(op, Trait.FUNCTION) and ir.has_body(op)]
        self.mentions = {op: self._mentions_in(op) for op in table.body}
        self.uses: Counter[ir.Operation] = Counter()
        for mentions in self.mentions.values():
            self.uses.update(mentions)
        is_hidden = table.parent is None
        self.discardable = {each for each in functions if is_private(each) or (is_hidden and not ir.is_public(each))}
        self.discardable -= {
            each for op in table.body if not has_trait(op, Trait.FUNCTION) for each in self.mentions[op]
        }
        self.dead: set[ir.Operation] = set()
        self.graph = CallGraph(table)  # With calls alone: a branch's or a loop's function is not inlined.
        # XLA gives ops other meanings, so a call stays where compiled code begins.
        compiled = compiled_functions(self.graph) if as_at_run_time else {}
        self.uncompiled = {each for each in functions if as_at_run_time and not compiled.get(each)}
        self.graph.functions = functions
        self.graph.callees = {each: [callee for _, callee in self._calls_in(each)] for each in functions}
        self.called = {each: set(callees) for each, callees in self.graph.callees.items()}

    def _mentions_in(self, top: ir.Operation) -> Counter[ir.Operation]:
        references = [each for op in top.walk() for each in ir.symbol_references(op.attributes)]
        return Counter([symbol for each in references if (symbol := self.symbols.get(each.name))])

    def _calls_in(self, function: ir.Operation) -> Iterator[tuple[ir.Operation, ir.Operation]]:
        """A block's calls come before those in its ops' regions, as in MLIR."""
        pending = [*function.regions[0].blocks]
        while pending:
            for op in pending.pop():
                pending += [block for region in op.regions for block in region.blocks]
                if isinstance(call := interface_of(op), Call) and is_call_for_inliner(op):
                    name = op.attributes.get(call.callee)
                    callee = (
                        self.symbols.get(name.name) if isinstance(name, ir.SymbolRefAttr) and not name.nested else None
                    )
                    if callee and has_trait(callee, Trait.FUNCTION) and ir.has_body(callee):
                        yield op, callee

    def copied_ops(self) -> int:
        """How many ops inlining would add if nothing were simplified."""
        sizes: dict[ir.Operation, int] = {}
        added = 0
        for group in self.graph.components:
            for function in group:
                callees = [callee for call, callee in self._calls_in(function) if may_inline(call, callee)]
                added += sum(sizes.get(callee, 0) for callee in callees if not self._has_one_use(callee))
                sizes[function] = _size(function) + sum(sizes.get(callee, 0) for callee in callees)
        return added

    def _has_one_use(self, function: ir.Operation) -> bool:
        return function in self.discardable and self.uses[function] == 1

    def run(self) -> None:
        heights: dict[ir.Operation, int] = {}
        postponed = []
        for group in self.graph.components:
            height = 1 + max((heights.get(callee, 0) for each in group for callee in self.called[each]), default=0)
            heights.update(dict.fromkeys(group, height))
            if height > _MAX_HEIGHT and len(group) == 1 and self._has_one_use(group[0]):
                postponed.append(group)
            else:
                self._process(group[::-1])
        for group in reversed(postponed):
            self._process(group)
        for function in self.dead:
            function.detach()  # A function uses no value from outside itself.

    def _process(self, group: Sequence[ir.Operation]) -> None:
        for _ in range(self.rounds):
            group = [function for function in group if function not in self.dead]
            for function in group:
                if self.simplify(function):
                    self.uses.subtract(self.mentions[function])
                    self.mentions[function] = self._mentions_in(function)
                    self.uses.update(self.mentions[function])
            self.dead.update([each for each in group if each in self.discardable and not self.uses[each]])
            if not sum(self._inline_into(function) for function in group):
                break

    def _inline_into(self, function: ir.Operation) -> int:
        """Returns the number of calls replaced. Each call knows the recursive functions that it came from."""
        calls = () if function in self.dead else self._calls_in(function)
        pending = deque([(call, callee, frozenset[ir.Operation]()) for call, callee in calls])
        count, value_uses = 0, Uses()
        while pending:
            call, callee, history = pending.popleft()
            is_last_use = self._has_one_use(callee)
            if callee in history or not self._should_inline(function, call, callee):
                continue
            if not can_splice(call, callee, by_copying=not is_last_use, copies_control_flow=self.as_at_run_time):
                continue
            body = callee if is_last_use else callee.clone()
            history = history | {callee} if callee in self.graph.recursive else history
            pending += [(inner, target, history) for inner, target in self._calls_in(body)]
            self._move_mentions(call, callee, function, is_last_use)
            splice(call, body, value_uses)
            count += 1
        return count

    def _should_inline(self, caller: ir.Operation, call: ir.Operation, callee: ir.Operation) -> bool:
        if callee is caller or not self.called[callee].isdisjoint((callee, caller)) or not may_inline(call, callee):
            return False
        if caller in self.uncompiled and (is_marked_for_xla(call) or is_marked_for_xla(callee)):
            return False
        return self.threshold < 0 or 0 < self.threshold >= 100 * _size(callee) // _size(caller)

    def _move_mentions(self, call: ir.Operation, callee: ir.Operation, caller: ir.Operation, is_last_use: bool) -> None:
        dropped = self._mentions_in(call)
        self.uses.subtract(dropped)
        self.mentions[caller].subtract(dropped)
        self.mentions[caller].update(self.mentions[callee])
        if is_last_use:
            self.dead.add(callee)
        else:
            self.uses.update(self.mentions[callee])


def _size(function: ir.Operation) -> int:
    return sum(1 for _ in function.walk()) - 1
