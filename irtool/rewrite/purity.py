"""Which ops a rewrite may remove, merge or fold."""

from enum import Enum
from functools import lru_cache

from irtool import ir
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.interfaces import Call, VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.rewrite.steering import steers_its_island
from irtool.structure.queries import has_trait, route_of


class Purity(Enum):
    PURE = "gives the same for the same operands, and does nothing else"
    READS = "also reads state"
    ALLOCATES = "makes new state, or stands for an input"
    OPAQUE = "may do anything"


@lru_cache(maxsize=8192)
def declared_purity(definition: OpDef) -> Purity:
    """What an op's definition promises, leaving aside the code that the op runs."""
    traits, interface = definition.traits, definition.interface
    if Trait.TERMINATOR in traits or Trait.SYMBOL in traits:
        return Purity.OPAQUE
    if Trait.INPUT in traits:
        return Purity.ALLOCATES  # Two that look alike can be fed different values.
    if Trait.PURE in traits:
        return Purity.PURE
    if interface is not None and not isinstance(interface, VariableAccess):
        return Purity.OPAQUE
    if definition.effects is Effects.READS and Trait.KEPT not in traits:
        return Purity.ALLOCATES if Trait.ALLOCATES in traits else Purity.READS
    return Purity.PURE if definition.effects is Effects.NONE else Purity.OPAQUE


def reads_reference(op: ir.Operation) -> bool:
    """An operand of a ref type is a TF1 variable, which the op reads when it runs."""
    return any(is_ref(operand.type) for operand in op.operands)


class Purities:
    """Make one for each run of a pass: it remembers what functions do."""

    def __init__(self) -> None:
        self._tables: dict[ir.Operation, dict[str, ir.Operation]] = {}
        self._steers: dict[ir.Operation, bool] = {}
        self._writing: dict[ir.Operation, bool] = {}

    def of(self, op: ir.Operation) -> Purity:
        definition = definition_of(op.name)
        purity = declared_purity(definition)
        if purity is Purity.OPAQUE:
            return purity
        if not op.results and Trait.PURE not in definition.traits:
            return Purity.OPAQUE  # Such an op is there to state something.
        if op.regions and not all(map(_is_pure_part, op.walk())):
            return Purity.OPAQUE
        # A call whose signature says that it is stateless vouches for its callee.
        is_plain_call = isinstance(definition.interface, Call) and definition.signature is None
        may_call = is_plain_call or definition.effects is Effects.ANY
        if may_call and self.callees_write(op, op.attributes):
            return Purity.OPAQUE
        return Purity.READS if purity is Purity.PURE and reads_reference(op) else purity

    def is_dead(self, op: ir.Operation) -> bool:
        for result in op.results:
            if result.users:
                return False
        return self.is_removable(op)

    def is_removable(self, op: ir.Operation) -> bool:
        """Whether it may go once its results are unused."""
        if self.of(op) is Purity.OPAQUE or has_trait(op, Trait.KEPT):
            return False
        graph = self.steering_graph(op)
        return graph is None or op.parent is graph or not steers_its_island(op, graph)

    def steering_graph(self, op: ir.Operation) -> ir.Operation | None:
        """The graph around `op`, if it has TF1's `Switch` or `Enter` nodes."""
        holder = op.parent
        while holder and not has_trait(holder, Trait.GRAPH):
            holder = holder.parent
        if holder and holder not in self._steers:
            self._steers[holder] = any(route_of(node) in ("switch", "enter") for node in holder.body)
        return holder if holder and self._steers[holder] else None

    def callees_write(self, op: ir.Operation, references: ir.Attribute) -> bool:
        """Whether the functions that an attribute of `op` names are known to change state, or to call one that does."""
        callees = self._functions(op, references)
        self._summarize(callees)
        return any(self._writing[callee] for callee in callees)

    def _summarize(self, functions: list[ir.Operation]) -> None:
        callers: dict[ir.Operation, list[ir.Operation]] = {}
        writers, pending = [], functions[:]
        while pending:
            function = pending.pop()
            if function in self._writing:
                writers += [function] if self._writing[function] else []
                continue
            self._writing[function] = False
            for op in function.walk():
                definition = definition_of(op.name)
                is_trusted = not definition.is_defined or Trait.PURE in definition.traits
                if definition.effects in (Effects.WRITES, Effects.ANY) and not is_trusted:
                    writers.append(function)
                for callee in self._functions(op, op.attributes):
                    callers.setdefault(callee, []).append(function)
                    pending.append(callee)
        while writers:
            function = writers.pop()
            self._writing[function] = True
            writers += callers.pop(function, ())

    def _functions(self, op: ir.Operation, references: ir.Attribute) -> list[ir.Operation]:
        holder = op.parent
        while holder and not has_trait(holder, Trait.SYMBOL_TABLE):
            holder = holder.parent
        if holder is None:
            return []
        if holder not in self._tables:
            self._tables[holder] = ir.symbol_table(holder)
        symbols = (ir.resolve(self._tables[holder], each) for each in ir.symbol_references(references))
        return [symbol for symbol in symbols if symbol]


def _is_pure_part(op: ir.Operation) -> bool:
    definition = definition_of(op.name)
    is_plain_exit = Trait.TERMINATOR in definition.traits and definition.effects is Effects.NONE
    return is_plain_exit or (declared_purity(definition) is Purity.PURE and not isinstance(definition.interface, Call))
