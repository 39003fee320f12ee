"""Which ops refer to which functions."""

from collections.abc import Iterable, Iterator, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Call, Loop
from irtool.structure.components import strong_components
from irtool.structure.queries import Body, has_trait, interface_of


class CallGraph:
    """The functions of a module, nested modules included, and every reference to them, in the order of the text."""

    def __init__(self, module: ir.Operation) -> None:
        self.functions: list[ir.Operation] = []
        self.references: dict[ir.Operation, list[ir.Operation]] = {}
        """For each symbol, the ops that name it, once per mention."""
        self.callees: dict[ir.Operation, list[ir.Operation]] = {}
        """For each op directly in a module, the symbols that it and the ops inside it name."""
        self.holder: dict[ir.Operation, ir.Operation] = {}
        """For each op that names a symbol, the op directly in a module that it is, or is inside."""
        self._tables: dict[ir.Operation, dict[str, ir.Operation]] = {}
        self._mentions: dict[ir.DictAttr, list[ir.SymbolRefAttr]] = {}
        self._components: list[list[ir.Operation]] | None = None
        self._recursive: set[ir.Operation] | None = None
        modules = [module]
        for each in modules:
            table = ir.symbol_table(each)
            for top in each.body:
                if has_trait(top, Trait.SYMBOL_TABLE):
                    modules.append(top)
                else:
                    self._scan(top, table)

    def _scan(self, top: ir.Operation, table: dict[str, ir.Operation]) -> None:
        if has_trait(top, Trait.FUNCTION):
            self.functions.append(top)
        self._tables[top] = table
        callees = self.callees[top] = []
        known = self._mentions
        for op in top.walk():
            if op.attributes is ir.NO_ATTRIBUTES:
                continue
            mentions = known.get(op.attributes)
            if mentions is None:
                mentions = known[op.attributes] = list(ir.symbol_references(op.attributes))
            for mention in mentions:
                self.holder[op] = top
                if symbol := ir.resolve(table, mention):
                    callees.append(symbol)
                    self.references.setdefault(symbol, []).append(op)

    def symbol(self, op: ir.Operation, reference: ir.Attribute | None) -> ir.Operation | None:
        """What `reference`, an attribute of `op` or part of one, names."""
        return ir.resolve(self._tables[self.holder[op]], reference) if op in self.holder else None

    def function(self, op: ir.Operation, attribute: str) -> ir.Operation | None:
        """The function, with or without a body, that an attribute of `op` names."""
        return self._function(op, op.attributes.get(attribute))

    def bodies(self, op: ir.Operation) -> Sequence[Body]:
        """A call's callee, a branch op's branches in order, or a loop's condition and body."""
        interface = interface_of(op)
        if isinstance(interface, Call):
            return [self.function(op, interface.callee)]
        if op.regions or not isinstance(interface, Branch | Loop):
            return op.regions
        references: list[ir.Attribute | None] = []
        for attribute in map(op.attributes.get, interface.functions):
            references += attribute.items if isinstance(attribute, ir.ArrayAttr) else [attribute]
        return [self._function(op, reference) for reference in references]

    def _function(self, op: ir.Operation, reference: ir.Attribute | None) -> ir.Operation | None:
        symbol = self.symbol(op, reference)
        return symbol if has_trait(symbol, Trait.FUNCTION) else None

    def reached_from(self, functions: Iterable[ir.Operation]) -> list[ir.Operation]:
        """These functions, and then all the symbols that they lead to, nearest first."""
        reached = list(dict.fromkeys(functions))
        seen = set(reached)
        for function in reached:
            for callee in self.callees.get(function, ()):
                if callee not in seen:
                    seen.add(callee)
                    reached.append(callee)
        return reached

    def ops_under(self, functions: Iterable[ir.Operation]) -> Iterator[ir.Operation]:
        """The ops of these functions, and of all that they lead to."""
        for function in self.reached_from(functions):
            yield from function.walk()

    @property
    def components(self) -> list[list[ir.Operation]]:
        """The functions, grouped with those that they can call and be called by; callees come first."""
        if self._components is None:
            self._components = strong_components(self.functions, self._called_functions)
        return self._components

    def _called_functions(self, function: ir.Operation) -> list[ir.Operation]:
        return [callee for callee in self.callees[function] if has_trait(callee, Trait.FUNCTION)]

    @property
    def recursive(self) -> set[ir.Operation]:
        """The functions that can reach themselves."""
        if self._recursive is None:
            cycles = [group for group in self.components if len(group) > 1 or group[0] in self.callees[group[0]]]
            self._recursive = {function for group in cycles for function in group}
        return self._recursive
