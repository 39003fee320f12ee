"""The names that MLIR gives to values when it prints them."""

from collections.abc import Sequence

from irtool import ir
from irtool.syntax.op_forms import op_form

# A name, or None for a number, and how many results share it.
Groups = list[tuple[str | None, int]]


class ValueNames:
    """`uses` has the name of each value, and `results` what stands before each op: `%0:2, %control = `.

    A region's own values are named before those of the regions inside it. Each of those goes on counting from there,
    so siblings reuse names, except in the generic form, where every name is unique and the last sibling comes first.
    """

    def __init__(self, top: ir.Operation, is_generic: bool, is_old: bool) -> None:
        self.uses: dict[ir.Value, str] = {}
        self.results: dict[ir.Operation, str] = {}
        # The op that each wrapper prints as `wraps`.
        self.wrapped: dict[ir.Operation, ir.Operation] = {}
        self._is_generic = is_generic
        self._is_old = is_old
        self._groups: dict[tuple[str, int], Groups] = {}
        self._taken: dict[str, None] = {}
        self._next_number = self._next_argument = self._next_suffix = 0

        pending = [(region, 0, 0, 0, 0) for region in self._name_ops(top, top.next)]
        while pending:
            region, taken, *counters = pending.pop()
            if not is_generic:
                self._next_number, self._next_argument, self._next_suffix = counters
            while len(self._taken) > taken:
                self._taken.popitem()
            nested = [inner for block in region.blocks for inner in self._name_block(block, block is region.blocks[0])]
            state = len(self._taken), self._next_number, self._next_argument, self._next_suffix
            pending += [(inner, *state) for inner in nested]

    def name_as_wrapper(self, op: ir.Operation, wrapper: ir.Operation) -> None:
        """Name an op that has no names of its own, being part of its wrapper's short form."""
        inner = self.wrapped[wrapper]
        names = [self.uses[result] for result in wrapper.results[: len(inner.results)]]
        self.uses.update(zip(inner.results, names, strict=True))
        self.results[op] = f"{', '.join(names)} = " if names and op is inner else ""

    def _name_block(self, block: ir.Block, is_entry: bool) -> list[ir.Region]:
        stems = self._argument_stems(block) if is_entry and block.arguments else ()
        for argument in block.arguments:
            if argument.index < len(stems):
                self.uses[argument] = self._unique(f"%{stems[argument.index]}")
            elif is_entry:
                self.uses[argument] = f"%arg{self._next_argument}"
                self._next_argument += 1
            else:
                self.uses[argument] = f"%{self._next_number}"
                self._next_number += 1
        return self._name_ops(block.first, None)

    def _argument_stems(self, block: ir.Block) -> Sequence[str]:
        op = block.parent
        form = op_form(op.name).custom if op and not self._is_generic else None
        stems = form.name_arguments(op) if op and form and form.name_arguments else None
        return [stems] * len(block.arguments) if isinstance(stems, str) else stems or ()

    def _unique(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            name = f"{stem}_{self._next_suffix}"
            self._next_suffix += 1
        self._taken[name] = None
        return name

    def _name_ops(self, op: ir.Operation | None, stop: ir.Operation | None) -> list[ir.Region]:
        """Names the ops from `op` up to `stop`, and returns the regions inside them that have names to print."""
        nested: list[ir.Region] = []
        while op is not None and op is not stop:
            if op.regions:
                inner = None if self._is_generic else _wrapped_op(op)
                if inner is not None:
                    self.wrapped[op] = inner
                if inner is None or inner.regions:
                    nested += op.regions
            self.results[op] = self._name_results(op) if op.results else ""
            op = op.next
        return nested

    def _name_results(self, op: ir.Operation) -> str:
        groups = self._groups.get((op.name, len(op.results))) or self._result_groups(op)
        written = []
        index = 0
        for stem, size in groups:
            if stem is None:
                name = f"%{self._next_number}"
                self._next_number += 1
            else:
                name = self._unique(stem)
            if size == 1:
                self.uses[op.results[index]] = name
                written.append(name)
            else:
                for number in range(size):
                    self.uses[op.results[index + number]] = f"{name}#{number}"
                written.append(f"{name}:{size}")
            index += size
        return ", ".join(written) + " = "

    def _result_groups(self, op: ir.Operation) -> Groups:
        form, count = op_form(op.name), len(op.results)
        names = form.name_results(op, self._is_old) if form.name_results else form.result_names
        if self._is_generic:
            names = ()
        variadic = [name.endswith("*") for name in names]
        share = (count - variadic.count(False)) // max(variadic.count(True), 1)
        sizes: Sequence[object] = [share if is_variadic else 1 for is_variadic in variadic]
        has_segments = "resultSegmentSizes" in form.properties
        if has_segments and isinstance(segments := op.attributes.get("resultSegmentSizes"), ir.DenseArrayAttr):
            sizes = segments.elements() or ()
        named: Groups = [
            (f"%{name.rstrip('*')}", size)
            for name, size in zip(names, sizes, strict=False)
            if isinstance(size, int) and size > 0
        ]
        groups: Groups = named if sum(size for _, size in named) == count else [(None, count)]
        if not form.name_results and not has_segments:
            self._groups[op.name, count] = groups
        return groups


def _wrapped_op(op: ir.Operation) -> ir.Operation | None:
    form = op_form(op.name).custom
    return form.wrapping.unwrap(op) if form and form.wrapping else None
