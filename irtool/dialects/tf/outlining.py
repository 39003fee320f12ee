"""Making a function of a region."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from irtool import ir
from irtool.dialects.tf.ops.verifying import attribute
from irtool.rewrite import Builder, constant_of, producer
from irtool.syntax.locations import node_name

_MOST_COPIED_BYTES = 1 << 16


def postorder(root: ir.Operation) -> list[ir.Operation]:
    """The ops inside `root`, each after those inside it."""
    ops, pending = [], [root]
    while pending:
        ops.append(pending.pop())
        pending += [op for region in ops[-1].regions for block in region.blocks for op in block]
    return ops[:0:-1]


def _ops_in(region: ir.Region) -> list[ir.Operation]:
    return [inner for block in region.blocks for op in block for inner in (*postorder(op), op)]


def _substitute(region: ir.Region, replacements: dict[ir.Value, ir.Value]) -> None:
    for op in _ops_in(region):
        if not replacements.keys().isdisjoint(op.operands):
            op.set_operands([replacements.get(operand, operand) for operand in op.operands])


def captured_values(holder: ir.Operation) -> list[ir.Value]:
    """The outside values that an op's regions use. Each region gets its own copy of those that are constants."""
    captured: dict[ir.Value, None] = {}
    for region in holder.regions:
        ops, entry = _ops_in(region), region.blocks[0]
        inside = {*ops, *region.blocks, *[block for op in ops for each in op.regions for block in each.blocks]}
        copies = {}
        for value in dict.fromkeys([value for op in ops for value in op.operands if value.owner not in inside]):
            if _is_worth_copying(value) and isinstance(value.owner, ir.Operation) and entry.first:
                copies[value] = Builder().before(entry.first).insert(value.owner.clone()).results[0]
            else:
                captured[value] = None
        _substitute(region, copies)
    return [*captured]


def _is_worth_copying(value: ir.Value) -> bool:
    """Weights are passed in, or a graph would hold them once for each function."""
    constant = constant_of(value)
    return constant is not None and not (
        isinstance(constant, ir.DenseAttr) and len(constant.stored) > _MOST_COPIED_BYTES
    )


def only_call(region: ir.Region, *, is_condition: bool = False) -> ir.Operation | None:
    """The call in a region that only casts values, calls a function, and yields its results."""
    block = region.blocks[0]
    *ops, terminator = block
    values = terminator.operands
    if is_condition and values[1:] == block.arguments:
        values = values[:1]
    if is_condition and len(terminator.operands) == 1 and ops and ops[-1] is producer(values[0], "tf.ToBool"):
        values = ops.pop().operands
    if not ops or ops[-1].name != "func.call" or ops[-1].results != values:
        return None
    return ops[-1] if all(op.name == "tf.Cast" and not attribute(op, "Truncate") for op in ops[:-1]) else None


class Outliner:
    """It puts private functions at the top of a module, and names them as TensorFlow does."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self._symbols = set(ir.symbol_table(module.operation))
        self._suffixes = count()
        self._counts: Counter[str] = Counter()
        self._names: dict[ir.Operation, str] = {}

    def unique(self, prefix: str) -> str:
        name = prefix
        while name in self._counts:
            name = f"{prefix}{self._counts[prefix]}"
            self._counts[prefix] += 1
        self._counts[name] = 1
        return name

    def name_of(self, op: ir.Operation) -> str:
        if op not in self._names:
            self._names[op] = self.unique(node_name(self.module, op) or op.name)
        return self._names[op]

    def outline(
        self,
        holder: ir.Operation,
        region: ir.Region,
        name: str,
        inputs: Sequence[ir.Value],
        *,
        results: int | None = None,
        returns_inputs: bool = False,
    ) -> ir.Attribute:
        """The function takes the region's arguments and then `inputs`. It returns `results` yielded values."""
        old = region.blocks[0]
        block = ir.Block(ir.types_of([*old.arguments, *inputs]))
        _substitute(region, dict(zip([*old.arguments, *inputs], block.arguments, strict=True)))
        *ops, terminator = old
        for op in ops:
            block.append(op)
        values = [*terminator.operands[:results], *(block.arguments[len(old.arguments) :] if returns_inputs else ())]
        Builder().before(terminator).at_end(block).create("func.return", values, types=[])
        if name in self._symbols:
            name = next(each for suffix in self._suffixes if (each := f"{name}_{suffix}") not in self._symbols)
        self._symbols.add(name)
        signature = ir.FunctionType(tuple(ir.types_of(block.arguments)), tuple(ir.types_of(values)))
        attributes = {"sym_name": name, "sym_visibility": "private", "function_type": signature}
        function = Builder().before(holder).create(ir.FUNCTION, [], attributes, types=[], regions=[ir.Region([block])])
        function.insert_before(self.module.operation.body.first or holder)
        return ir.SymbolRefAttr(name)
