"""`-tf-guarantee-all-funcs-one-use`: clone functions until no two ops name the same one."""

from collections.abc import Iterator
from itertools import count

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import has_trait

# Each level of shared callees multiplies the copies, so they are counted before any is made.
MAX_ADDED_OPS = 1_000_000

_LISTED_FUNCTIONS = 10


def run(module: ir.Module) -> bool:
    """Clone functions so that each has at most one use."""
    if obstacle := _obstacle(module):
        module.report("error", module.operation, obstacle)
        return False
    last = module.operation.body.last
    _Cloner(module).run()
    return module.operation.body.last is not last


def _obstacle(module: ir.Module) -> str | None:
    call_graph = CallGraph(module.operation)
    copies: dict[ir.Operation, int] = {}
    added = 0
    for group in reversed(call_graph.components):
        function = group[0]
        if function.parent is not module.operation:
            continue
        if function in call_graph.recursive:
            names = [f"@{ir.symbol_name(member)}" for member in group[:_LISTED_FUNCTIONS]]
            return (
                "A recursive call graph cannot be transformed to one use for all functions. Functions in the "
                f"recursive cycle are: {', '.join(names)}{', ...' if len(group) > len(names) else ''}"
            )
        users = set(call_graph.references.get(function, ()))
        copies[function] = sum(copies.get(call_graph.holder[user], 1) for user in users) or 1
        if copies[function] > 1:
            added += (copies[function] - 1) * sum(1 for _ in function.walk())
        if added > MAX_ADDED_OPS:
            return (
                f"giving each function one use would add more than {MAX_ADDED_OPS:,} ops; "
                "-refine-shapes handles shared functions without cloning them"
            )
    return None


class _Cloner:
    """Works in rounds, as TensorFlow does, so that the copies get the same names and order."""

    def __init__(self, module: ir.Module) -> None:
        self.body = module.operation.body
        self.symbols = ir.symbol_table(module.operation)
        self.positions = {
            name: index for index, (name, op) in enumerate(self.symbols.items()) if has_trait(op, Trait.FUNCTION)
        }
        self.users: dict[str, list[ir.Operation]] = {}
        self.suffixes = count()

    def run(self) -> None:
        added = [op for op in self.body if not has_trait(op, Trait.SYMBOL_TABLE)]
        while added:
            named = self._note_users(added)
            added = []
            for name in sorted(named, key=self.positions.__getitem__):
                added += [self._copy_for(user, name) for user in self.users[name][1:]]
                del self.users[name][1:]

    def _note_users(self, tops: list[ir.Operation]) -> set[str]:
        """The names of the functions that gained a user."""
        named = set()
        for user in (op for top in tops for op in _in_mlir_order(top) if op.attributes):
            for name in {mention.name for mention in ir.symbol_references(user.attributes)}:
                if name in self.positions:
                    self.users.setdefault(name, []).append(user)
                    named.add(name)
        return named

    def _copy_for(self, user: ir.Operation, name: str) -> ir.Operation:
        fresh = next(each for suffix in self.suffixes if (each := f"{name}_{suffix}") not in self.symbols)
        copy = self.symbols[name].clone()
        changes = {"sym_name": ir.StringAttr(fresh), "sym_visibility": ir.StringAttr("private")}
        copy.attributes = copy.attributes.updated(changes)
        self.body.append(copy)
        self.positions[fresh] = len(self.symbols)
        self.symbols[fresh], self.users[fresh] = copy, [user]
        user.attributes = _renamed_in(user.attributes, name, fresh)
        return copy


def _in_mlir_order(top: ir.Operation) -> Iterator[ir.Operation]:
    """MLIR lists the uses in a region before those nested in it, and takes the nested regions last to first."""
    yield top
    pending = list(top.regions)
    while pending:
        for op in (op for block in pending.pop().blocks for op in block):
            yield op
            pending += op.regions


def _renamed_in(attributes: ir.DictAttr, old: str, new: str) -> ir.DictAttr:
    def renamed(attribute: ir.Attribute) -> ir.Attribute:
        match attribute:
            case ir.SymbolRefAttr() if attribute.name == old:
                return ir.SymbolRefAttr(new, attribute.nested)
            case ir.FuncAttr():
                symbol = ir.SymbolRefAttr(new) if attribute.symbol.name == old else attribute.symbol
                return ir.FuncAttr(symbol, _renamed_in(attribute.attributes, old, new))
            case ir.ArrayAttr():
                return ir.ArrayAttr(tuple(map(renamed, attribute.items)))
            case ir.DictAttr():
                return _renamed_in(attribute, old, new)
        return attribute

    return ir.DictAttr.of({name: renamed(attribute) for name, attribute in attributes.entries})
