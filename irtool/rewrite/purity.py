"""Which ops a rewrite may remove, merge or fold."""

from functools import lru_cache

from irtool import ir
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import Effects, OpDef, Trait
from irtool.opdefs.interfaces import Call, VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.rewrite.steering import steers_its_island
from irtool.structure.queries import has_trait, route_of, symbol_table_around

_NEVER_UNUSED = (Trait.INPUT, Trait.SYMBOL, Trait.SYMBOL_TABLE, Trait.TERMINATOR)


@lru_cache(maxsize=8192)
def assumed_effects(definition: OpDef) -> Effects:
    """`NONE`, `READS`, `ALLOCATES` or `ANY`: what a rewrite assumes of an op, leaving aside the code that it runs."""
    traits, effects, interface = definition.traits, definition.effects, definition.interface
    if Trait.TERMINATOR in traits or Trait.SYMBOL in traits:
        return Effects.ANY
    if Trait.INPUT in traits:
        return Effects.ALLOCATES  # Two placeholders that look alike can be fed different values.
    if effects.is_pure_to_compiler:
        return Effects.NONE
    if interface is not None and not isinstance(interface, VariableAccess):
        return Effects.ANY
    if not effects.uses_state:
        return Effects.NONE
    return (
        Effects.ANY if effects.writes or effects.is_kept else Effects.ALLOCATES if effects.allocates else Effects.READS
    )


def reads_reference(op: ir.Operation) -> bool:
    """An operand of a ref type is a TF1 variable, which the op reads when it runs."""
    return any(is_ref(operand.type) for operand in op.operands)


class Purities:
    """Make one for each run of a pass: it remembers what functions do.

    By default an unused op goes if TensorFlow's compiler removes it. With `as_at_run_time`, it goes unless it is an
    input or has an effect, or runs code that has one.
    """

    def __init__(self, *, as_at_run_time: bool = False) -> None:
        self._as_at_run_time = as_at_run_time
        self._tables: dict[ir.Operation, dict[str, ir.Operation]] = {}
        self._steers: dict[ir.Operation, bool] = {}
        self._writing: dict[ir.Operation, bool] = {}

    def of(self, op: ir.Operation) -> Effects:
        """As `assumed_effects`, with the op's regions, callees and operands taken into account."""
        definition = definition_of(op.name)
        effects = assumed_effects(definition)
        if effects.writes:
            return effects
        if not op.results and not definition.effects.is_pure_to_compiler:
            return Effects.ANY  # Such an op is there to state something.
        if op.regions and not all(map(_is_pure_part, op.walk())):
            return Effects.ANY
        # A call whose signature says that it is stateless vouches for its callee.
        is_plain_call = isinstance(definition.interface, Call) and definition.signature is None
        if (is_plain_call or definition.effects.reshapes_variables) and self.callees_write(op, op.attributes):
            return Effects.ANY
        return Effects.READS if not effects.uses_state and reads_reference(op) else effects

    def is_dead(self, op: ir.Operation) -> bool:
        for result in op.results:
            if result.users:
                return False
        return self.is_removable(op)

    def is_removable(self, op: ir.Operation) -> bool:
        """Whether it may go once its results are unused."""
        if self._as_at_run_time and not has_trait(op.parent, Trait.GRAPH) and self.steering_graph(op) is None:
            return not any(has_trait(op, trait) for trait in _NEVER_UNUSED) and not any(map(self._acts, op.walk()))
        if self._as_at_run_time and has_trait(op, Trait.INPUT):
            return False
        if self.of(op).writes or definition_of(op.name).effects.is_kept:
            return False
        graph = self.steering_graph(op)
        return graph is None or op.parent is graph or not steers_its_island(op, graph)

    def _acts(self, op: ir.Operation) -> bool:
        return self._writes(definition_of(op.name)) or self.callees_write(op, op.attributes)

    def _writes(self, definition: OpDef) -> bool:
        effects = definition.effects
        if self._as_at_run_time:
            return effects.writes and (effects.is_stateful or not effects.is_pure_to_compiler)
        return effects.writes and definition.is_defined and not effects.is_pure_to_compiler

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
                if self._writes(definition_of(op.name)):
                    writers.append(function)
                for callee in self._functions(op, op.attributes):
                    callers.setdefault(callee, []).append(function)
                    pending.append(callee)
        while writers:
            function = writers.pop()
            self._writing[function] = True
            writers += callers.pop(function, ())

    def _functions(self, op: ir.Operation, references: ir.Attribute) -> list[ir.Operation]:
        holder = symbol_table_around(op)
        if holder is None:
            return []
        if holder not in self._tables:
            self._tables[holder] = ir.symbol_table(holder)
        symbols = (ir.resolve(self._tables[holder], each) for each in ir.symbol_references(references))
        return [symbol for symbol in symbols if symbol]


def _is_pure_part(op: ir.Operation) -> bool:
    definition = definition_of(op.name)
    is_plain_exit = Trait.TERMINATOR in definition.traits and not definition.effects.uses_state
    return is_plain_exit or (not assumed_effects(definition).uses_state and not isinstance(definition.interface, Call))
