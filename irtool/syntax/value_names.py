"""The names that MLIR gives to values when it prints them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from irtool import ir
from irtool.syntax.memo import Memo
from irtool.syntax.op_forms import op_form

# A name, or None for a number, and how many results share it.
Groups = Sequence[tuple[str | None, int]]
_SIZED_BY_ATTRIBUTE = ("arith.constant", "tf.ParseExample", "tf.ParseExampleV2")


class ValueNames:
    """`uses` has the name of each value, and `results` what stands before each op: `%0:2, %control = `.

    A region's own values are named before those of the regions inside it. Each of those goes on counting from there,
    so siblings reuse names, except in the generic form, where every name is unique and the last sibling comes first.
    """

    def __init__(self, top: ir.Operation, is_generic: bool, is_old: bool) -> None:
        self.uses: dict[ir.Value, str] = defaultdict(lambda: "<<UNKNOWN SSA VALUE>>")
        self.results: dict[ir.Operation, str] = {}
        # The op that each island prints as `wraps`.
        self.wrapped: dict[ir.Operation, ir.Operation] = {}
        self._is_generic = is_generic
        self._groups = Memo(partial(_result_groups, is_generic, is_old))
        self._taken: dict[str, None] = {}
        self._next_number = self._next_argument = self._next_suffix = 0

        pending = [(region, 0, 0, 0, 0) for region in self._name_ops([top])]
        while pending:
            region, taken, *counters = pending.pop()
            if not is_generic:
                self._next_number, self._next_argument, self._next_suffix = counters
            while len(self._taken) > taken:
                self._taken.popitem()
            nested = [inner for block in region.blocks for inner in self._name_block(block, block is region.blocks[0])]
            state = len(self._taken), self._next_number, self._next_argument, self._next_suffix
            pending += [(inner, *state) for inner in nested]

    def _name_block(self, block: ir.Block, is_entry: bool) -> list[ir.Region]:
        for argument in block.arguments:
            if is_entry:
                self.uses[argument] = f"%arg{self._next_argument}"
                self._next_argument += 1
            else:
                self.uses[argument] = f"%{self._next_number}"
                self._next_number += 1
        return self._name_ops(block)

    def _name_ops(self, ops: ir.Block | list[ir.Operation]) -> list[ir.Region]:
        """Returns the regions inside them that have names to print."""
        uses, taken, groups, suffix = self.uses, self._taken, self._groups, self._next_suffix
        nested: list[ir.Region] = []
        for op in ops:
            if op.regions:
                inner = None if self._is_generic else _wrapped_op(op)
                if inner:
                    self.wrapped[op] = inner
                if not inner or inner.regions:
                    nested += op.regions
            results = op.results
            written = []
            index = 0
            attributes = op.attributes if op.name in _SIZED_BY_ATTRIBUTE else None
            for name, size in groups[op.name, len(results), attributes]:
                if name is None:
                    name = f"%{self._next_number}"
                    self._next_number += 1
                else:
                    stem = name
                    while name in taken:
                        name = f"{stem}_{suffix}"
                        suffix += 1
                    taken[name] = None
                if size == 1:
                    uses[results[index]] = name
                    written.append(name)
                else:
                    uses.update({results[index + number]: f"{name}#{number}" for number in range(size)})
                    written.append(f"{name}:{size}")
                index += size
            self.results[op] = f"{', '.join(written)} = " if written else ""
        self._next_suffix = suffix
        return nested


def _result_groups(is_generic: bool, is_old: bool, key: tuple[str, int, ir.DictAttr | None]) -> Groups:
    op_name, count, attributes = key
    attributes = attributes or ir.NO_ATTRIBUTES
    names = [_constant_name(attributes.get("value"))] if op_name == "arith.constant" else op_form(op_name).result_names
    if is_generic or (is_old and op_name in ("tf.Const", "tensor.cast")):
        names = []
    variadic = [name.endswith("*") for name in names]
    share = (count - variadic.count(False)) // max(variadic.count(True), 1)
    sizes: Sequence[object] = [share if is_variadic else 1 for is_variadic in variadic]
    if isinstance(segments := attributes.get("resultSegmentSizes"), ir.DenseArrayAttr):
        sizes = segments.elements() or ()
    groups = [
        (f"%{name.rstrip('*')}", size)
        for name, size in zip(names, sizes, strict=False)
        if isinstance(size, int) and size > 0
    ]
    return groups if sum(size for _, size in groups) == count else [(None, count)] * (count > 0)


def _constant_name(value: ir.Attribute | None) -> str:
    if isinstance(value, ir.BoolAttr):
        return "true" if value.value else "false"
    if isinstance(value, ir.IntegerAttr):
        return f"c{value.value}" if value.type is ir.INDEX else f"c{value.value}_{value.type}"
    return "cst"


def _wrapped_op(island: ir.Operation) -> ir.Operation | None:
    """The op of an island that only passes on its results, if the three ops have one location."""
    if island.name != "tf_executor.island" or island.attributes is not ir.NO_ATTRIBUTES:
        return None
    if len(island.regions) != 1 or len(blocks := island.regions[0].blocks) != 1 or blocks[0].arguments:
        return None
    op, last = blocks[0].first, blocks[0].last
    if not op or not last or op.next is not last or last.operands != op.results:
        return None
    location = island.location
    if not (op.location == location == last.location and (location or op.position == island.position == last.position)):
        return None
    is_plain = last.name == "tf_executor.yield" and last.attributes is ir.NO_ATTRIBUTES and not op.successors
    return op if is_plain and yields_results(island, last.operands) else None


def yields_results(island: ir.Operation, yielded: list[ir.Value]) -> bool:
    """Whether an island has the types that its custom form implies."""
    results = island.results
    if len(results) != len(yielded) + 1 or results[-1].type is not ir.CONTROL:
        return False
    for value in results[:-1]:
        if value.type is not yielded[value.index].type:
            return False
    return not island.operands or {operand.type for operand in island.operands} == {ir.CONTROL}
