"""Applying patterns and folders until none applies.

The order is that of MLIR's greedy driver, on which the printed order of constants and new ops depends.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from irtool import ir, plugins
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Signature
from irtool.rewrite.blocks import erase_unreachable_blocks, simplify_blocks
from irtool.rewrite.folding import Folding
from irtool.rewrite.hoisting import ConstantPool
from irtool.rewrite.islands import OpenIslands
from irtool.rewrite.patterns import Folder, Pattern
from irtool.rewrite.purity import Purities
from irtool.rewrite.rewriter import Rewriter
from irtool.rewrite.uses import WIDE
from irtool.rewrite.watching import CURRENT_WATCH, PatternWatch
from irtool.structure.queries import has_trait

PatternSource = Callable[[str], Sequence[Pattern]]

# Patterns that undo each other would run for ever. No set that converges comes near this.
_REWRITES_PER_OP = 50
_SPARE_REWRITES = 10_000
_REMEMBERED_REWRITES = 200


class Settings(NamedTuple):
    """Each limit is -1 for none. `max_rewrites` counts the patterns applied in one sweep of one function."""

    top_down: bool = True
    max_sweeps: int = 10
    max_rewrites: int = -1
    simplifies_blocks: bool = True
    merges_blocks: bool = False
    must_converge: bool = True


class _Handlers(NamedTuple):
    """All that the driver asks about the ops of one name."""

    is_constant: bool
    is_separate: bool
    fewest_operands: int
    folding: Folding
    patterns: Sequence[Pattern]


def apply_patterns(target: ir.Module | ir.Operation, patterns: Iterable[Pattern], *, top_down: bool = True) -> bool:
    """Rewrite all inside a module or a function, folding ops and removing dead ones. Returns whether it changed.

    In an executor graph, patterns see through the islands that have no control edge.
    """
    root = target.operation if isinstance(target, ir.Module) else target
    if Trait.ISOLATED not in definition_of(root.name).traits:
        raise ValueError(f"patterns apply inside a module or a function, not inside '{root.name}'")
    patterns_of = indexed(patterns)
    driver, islands = Driver(patterns_of, Settings(top_down=top_down)), OpenIslands(root, patterns_of)
    try:
        return driver.run([root])
    finally:
        islands.close(driver.made_for, driver.purities)


def indexed(patterns: Iterable[Pattern]) -> PatternSource:
    by_op: dict[str, list[Pattern]] = {}
    for each in patterns:
        if not isinstance(each, Pattern):
            raise TypeError(f"{each!r:.60} is not a pattern: decorate it with @pattern(...)")
        for op in each.ops:
            by_op.setdefault(op, []).append(each)
    return lambda op: by_op.get(op, ())


class Driver(Rewriter):
    """`dialect_folders` take the place of the folders that dialects have for all their ops."""

    def __init__(
        self,
        patterns_of: PatternSource,
        settings: Settings,
        purities: Purities | None = None,
        dialect_folders: Mapping[str, Folder] | None = None,
    ) -> None:
        super().__init__(purities)
        self._dialect_folders = dialect_folders or {}
        self._patterns_of = patterns_of
        self._settings = settings
        self._handlers: dict[str, _Handlers] = {}
        self._worklist: dict[ir.Operation, None] = {}  # A stack without repeats.
        self._waiting: dict[ir.Operation, None] = {}
        self._root: ir.Operation | None = None
        self._budget = 0
        self._recent: deque[str] = deque(maxlen=_REMEMBERED_REWRITES)
        self._watch: PatternWatch | None = None
        self._just_made: list[ir.Operation] = []
        # For each op that was made directly in a graph, the original op in whose place it stands.
        self.made_for: dict[ir.Operation, ir.Operation] = {}

    def run(self, roots: Iterable[ir.Operation]) -> bool:
        """Each function is swept on its own, so one that needs many sweeps costs the others nothing."""
        start, self._watch = self.edits, CURRENT_WATCH.get()
        pending, holders = deque(roots), []
        while pending:
            root = pending.popleft()
            if inner := self._converge(root):
                holders.append((root, self.edits))
                pending += inner
        for holder, edits in reversed(holders):
            if self.edits != edits:  # A pattern may look into the functions that an op names.
                self._converge(holder)
        return self.edits != start

    def _converge(self, root: ir.Operation) -> list[ir.Operation]:
        """Returns the functions and modules inside `root`."""
        self._root, settings = root, self._settings
        self._recent.clear()
        ops = self._ops_in(root)
        self._budget = _SPARE_REWRITES + _REWRITES_PER_OP * len(ops)
        sweeps = 0
        while sweeps != settings.max_sweeps:
            sweeps += 1
            self._seed(ops)
            start = self.edits
            holders = [root, *[op for op in ops if op.regions and not self._handlers[op.name].is_separate]]
            branching = [region for op in holders for region in op.regions if len(region.blocks) > 1]
            erase_unreachable_blocks(branching, self)
            self._drain()
            if settings.simplifies_blocks:
                simplify_blocks(branching, self, merging=settings.merges_blocks)
            if self.edits == start:
                break
            self._spend()
            ops = self._ops_in(root)
        else:
            if settings.must_converge:
                raise self._divergence()
        return [op for op in ops if self._handlers[op.name].is_separate]

    def _ops_in(self, root: ir.Operation) -> list[ir.Operation]:
        """In preorder or in postorder, without what is in the functions and modules inside."""
        is_top_down = self._settings.top_down
        ops: list[ir.Operation] = []
        pending = _children(root, is_reversed=is_top_down)
        while pending:
            op = pending.pop()
            ops.append(op)
            handlers = self._handlers.get(op.name) or self._look_up(op.name)
            if op.regions and not handlers.is_separate:
                pending += _children(op, is_reversed=is_top_down)
        return ops if is_top_down else ops[::-1]

    def _look_up(self, name: str) -> _Handlers:
        traits = definition_of(name).traits
        self._handlers[name] = _Handlers(
            is_constant=Trait.CONSTANT in traits,
            is_separate=Trait.FUNCTION in traits or Trait.SYMBOL_TABLE in traits,
            fewest_operands=_fewest_operands(definition_of(name).signature),
            folding=Folding(name, self._dialect_folders),
            patterns=self._patterns_of(name),
        )
        return self._handlers[name]

    def _seed(self, ops: list[ir.Operation]) -> None:
        self._worklist, self._waiting = {}, {}
        pool = ConstantPool(self)
        for op in ops:
            if not self._handlers[op.name].is_constant or pool.add(op):
                if self._settings.top_down:
                    self._worklist[op] = None  # The ops around it are there already.
                else:
                    self._push(op)
        if self._settings.top_down:
            self._worklist = dict.fromkeys(reversed(self._worklist))

    def _drain(self) -> None:
        rewrites = 0
        while (self._worklist or self._waiting) and rewrites != self._settings.max_rewrites:
            op, _ = (self._worklist or self._waiting).popitem()
            if op.block is None:  # The op was erased after it joined the worklist.
                continue
            handlers = self._handlers.get(op.name) or self._look_up(op.name)
            if self.purities.is_dead(op):
                self.erase(op)
            elif len(op.operands) < handlers.fewest_operands or (self._watch and self._watch.is_spent):
                continue
            elif not handlers.is_constant and handlers.folding.apply(op, self):
                self._applied(f"the folder of '{op.name}'", op)
            elif handlers.patterns and self._match(op, handlers.patterns):
                rewrites += 1

    def _match(self, op: ir.Operation, patterns: Sequence[Pattern]) -> bool:
        start = self.edits
        for each in patterns:
            function: Callable[[ir.Operation, Rewriter], Any] = each.function  # A user's pattern may return anything.
            replacement = function(op, self.before(op))
            if replacement is not None and replacement is not False:
                try:
                    self.replace(op, replacement)
                except (TypeError, ValueError) as error:
                    raise plugins.fault_in(function, f"gave a bad replacement: {error}") from None
            if self.edits != start:
                self._applied(each.name, op)
                return True
        return False

    def _applied(self, rewrite: str, op: ir.Operation) -> None:
        self._recent.append(rewrite)
        if self._watch:
            made, self._just_made = self._just_made, []
            self._watch.record(rewrite, op, made)
        self._spend()

    def _spend(self) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise self._divergence()

    def _divergence(self) -> ir.Error:
        names = ", ".join(sorted(set(self._recent)))
        name = self._root and ir.symbol_name(self._root)
        return ir.Error(
            f"the patterns do not converge{f' in @{name}' if name else ''}; last applied: {names or 'none'}"
        )

    def insert(self, op: ir.Operation) -> ir.Operation:
        super().insert(op)
        if self._watch:
            self._just_made.append(op)
        if self.origin and has_trait(op.parent, Trait.GRAPH):
            self.made_for[op] = self.made_for.get(self.origin, self.origin)
        return op

    def changed(self, op: ir.Operation) -> None:
        super().changed(op)
        self._push(op)

    def erasing(self, op: ir.Operation) -> None:
        """An operand that is left with one user or none may now be dead, or match a pattern."""
        super().erasing(op)
        for operand in op.operands:
            if isinstance(operand.owner, ir.Operation) and not _has_two_other_users(operand, op):
                self._push(operand.owner)
        self._worklist.pop(op, None)

    def _push(self, op: ir.Operation | None) -> None:
        """Put an op, and the ops around it, on the worklist.

        An op with very many operands or results waits until the list is empty, or it would be tried once for each.
        """
        while op and op is not self._root:
            if len(op.operands) <= WIDE and len(op.results) <= WIDE:
                self._worklist[op] = None
            elif op not in self._worklist:
                self._waiting[op] = None
            op = op.parent


def _fewest_operands(signature: Signature | None) -> int:
    """An op such as a `Pack` of nothing verifies, but cannot run, and patterns do not expect it."""
    if signature is None:
        return 0
    return len([port for port in signature.operands if not port.length or signature.minimums.get(port.length, 0)])


def _children(op: ir.Operation, *, is_reversed: bool) -> list[ir.Operation]:
    ops = [inner for region in op.regions for block in region.blocks for inner in block]
    return ops[::-1] if is_reversed else ops


def _has_two_other_users(value: ir.Value, user: ir.Operation) -> bool:
    other = None
    for each in value.users:
        if each is not user and each is not other:
            if other:
                return True
            other = each
    return False
