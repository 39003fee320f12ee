"""The checks that an op's definition implies."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import has_trait
from irtool.verifier.checks import InvalidOpError, expect_operands, expect_regions, expect_results, invalid, is_checked


def check_counts(op: ir.Operation) -> None:
    signature = definition_of(op.name).signature
    if signature is not None and is_checked(op):
        expect_regions(op, 0)
        for ports, expect in ((signature.results, expect_results), (signature.operands, expect_operands)):
            singles = sum(not port.length for port in ports)
            expect(op, singles, or_more=singles < len(ports))


def check_terminator(op: ir.Operation) -> None:
    expect_regions(op, 0)
    expect_results(op, 0)
    if op.next:
        raise invalid(op, "must be the last operation in the parent block")


def check_symbol(op: ir.Operation) -> None:
    """An op that we do not know may be a symbol table."""
    parent = op.parent
    if parent and "sym_name" in op.attributes and is_checked(parent) and not has_trait(parent, Trait.SYMBOL_TABLE):
        raise invalid(op, "symbol's parent must have the SymbolTable trait")


def check_symbol_table(op: ir.Operation) -> None:
    expect_regions(op, 1)
    if len(op.regions[0].blocks) != 1:
        raise invalid(op, "Operations with a 'SymbolTable' must have exactly one block")
    seen: dict[str, ir.Operation] = {}
    for symbol in op.body:
        name = ir.symbol_name(symbol)
        if name is not None and seen.setdefault(name, symbol) is not symbol:
            note = (seen[name], "see existing symbol definition here")
            raise InvalidOpError(symbol, f"redefinition of symbol named '{name}'", note)
