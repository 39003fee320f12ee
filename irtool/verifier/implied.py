"""The checks that the traits of an op's definition imply."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait
from irtool.verifier.checks import (
    InvalidOpError,
    expect_regions,
    expect_results,
    expect_to_end_block,
    invalid,
    is_checked,
)


def check_terminator(op: ir.Operation) -> None:
    expect_regions(op, 0)
    expect_results(op, 0)
    if op.next:
        raise invalid(op, "must be the last operation in the parent block")


def check_function_blocks(function: ir.Operation) -> None:
    """Check that each block ends in a terminator. As in MLIR, a fault of an op in the block is reported first."""
    for block in function.regions[0].blocks:
        if block.last is None:
            raise InvalidOpError(function, "empty block: expect at least a terminator")
        expect_to_end_block(block.last)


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
