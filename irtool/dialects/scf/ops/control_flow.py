"""The checks of loops and conditionals. Every value that one hands on keeps its very type."""

from collections.abc import Sequence

from irtool import ir
from irtool.ir.types import scalar_of
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, expect_operands, expect_regions, invalid, types_of


def _only_block(op: ir.Operation, index: int, terminator: str) -> tuple[list[ir.Value], list[ir.Value]]:
    """The arguments of a region, and the operands of its terminator."""
    blocks = op.regions[index].blocks
    last = blocks[0].last if len(blocks) == 1 else None
    if last is None or last.name != terminator:
        raise invalid(op, f"expects region #{index} to be one block that ends with '{terminator}'")
    return blocks[0].arguments, last.operands


def _expect_same_types(op: ir.Operation, what: str, *groups: Sequence[ir.Value]) -> None:
    spelled = dict.fromkeys(f"({', '.join(map(str, types_of(group)))})" for group in groups)
    expect(op, len(spelled) == 1, f"expects {what} to have the same types, but they have {' and '.join(spelled)}")


@verifier("scf.for")
def _for(op: ir.Operation) -> None:
    expect_operands(op, 3, or_more=True)
    expect_regions(op, 1)
    arguments, yielded = _only_block(op, 0, "scf.yield")
    counter = scalar_of(op.operands[0].type)
    expect(op, counter and not counter.format, "expects its bounds to be integers or indices")
    bounds = [[each] for each in op.operands[:3]]
    _expect_same_types(op, "its bounds, its step and its induction variable", *bounds, arguments[:1])
    carried = "its initial values, iter_args, yielded values and results"
    _expect_same_types(op, carried, op.operands[3:], arguments[1:], yielded, op.results)


@verifier("scf.while")
def _while(op: ir.Operation) -> None:
    expect_regions(op, 2)
    state, verdict = _only_block(op, 0, "scf.condition")
    forwarded, yielded = _only_block(op, 1, "scf.yield")
    expect(op, types_of(verdict[:1]) == (ir.I1,), "expects its condition to be an i1")
    _expect_same_types(op, "its operands, its first region's arguments and yielded values", op.operands, state, yielded)
    _expect_same_types(op, "forwarded values, its body's arguments and its results", verdict[1:], forwarded, op.results)


@verifier("scf.if")
def _if(op: ir.Operation) -> None:
    expect_regions(op, 2)
    expect(op, types_of(op.operands) == (ir.I1,), "expects one operand, an i1")
    has_else = bool(op.regions[1].blocks)
    expect(op, has_else or not op.results, "must have an else block if defining values")
    for index in range(1 + has_else):
        arguments, yielded = _only_block(op, index, "scf.yield")
        expect(op, not arguments, f"region #{index} should have no arguments")
        _expect_same_types(op, "yielded values and its results", yielded, op.results)
