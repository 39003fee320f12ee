"""Putting a function's body in the place of one call."""

from irtool import ir
from irtool.dialects.cf.jumps import make_jump
from irtool.dialects.tf.inlining import may_copy, may_inline_into, may_move, place
from irtool.opdefs.definition import Trait
from irtool.rewrite import Builder
from irtool.rewrite.uses import Uses
from irtool.structure.queries import has_trait, is_control_flow, returns


def can_splice(
    call: ir.Operation, callee: ir.Operation, *, by_copying: bool, copies_control_flow: bool = False
) -> bool:
    """With `copies_control_flow`, a call, a branch or a loop may be copied even if it says that it has state."""
    signature, holder = ir.function_type(callee), call.parent
    if len(call.operands) != len(signature.inputs) or len(call.results) != len(signature.results) or holder is None:
        return False
    pairs = zip((*call.operands, *call.results), (*signature.inputs, *signature.results), strict=True)
    if not all(value.type is type or _are_tensors(value.type, type) for value, type in pairs):
        return False
    if not has_trait(holder, Trait.FUNCTION) and (len(callee.regions[0].blocks) > 1 or not may_inline_into(holder)):
        return False
    return all(
        may_move(op) and (not by_copying or may_copy(op) or (copies_control_flow and is_control_flow(op)))
        for op in callee.walk()
    )


def _are_tensors(*types: ir.Type) -> bool:
    return all(isinstance(type, ir.TensorType) for type in types)


def splice(call: ir.Operation, callee: ir.Operation, uses: Uses) -> None:
    """Move the body of `callee` to the place of the call, which is erased. Casts make up for types that differ."""
    builder = Builder().before(call)
    entry, *others = callee.regions[0].blocks
    exits = returns(callee)
    place([op for op in callee.walk() if op is not callee], call)
    for argument, operand in zip(entry.arguments, call.operands, strict=True):
        uses.replace(argument, builder.cast(operand, argument.type))
    if others or not exits:
        values = _splice_blocks(call, callee, exits)
    else:
        for op in entry:
            op.insert_before(call)
        values = [*exits[0].operands]
        exits[0].erase()
    callee.regions[0].blocks.clear()
    for result, value in zip(call.results, values, strict=True):
        uses.replace(result, builder.before(call).cast(value, result.type))
    call.erase()


def _splice_blocks(call: ir.Operation, callee: ir.Operation, exits: list[ir.Operation]) -> list[ir.Value]:
    """The call and all after it move to a new block, whose arguments are the callee's results."""
    block = call.block
    assert block
    assert block.region
    entry, *others = callee.regions[0].blocks
    rest = ir.Block(ir.function_type(callee).results)
    op: ir.Operation | None = call
    while op:
        moved, op = op, op.next
        rest.append(moved)
    for op in entry:
        block.append(op)
    for terminator in exits:
        make_jump(Builder().before(terminator), rest, terminator.operands)
        terminator.erase()
    position = block.region.blocks.index(block) + 1
    block.region.blocks[position:position] = [*others, rest]
    for each in (*others, rest):
        each.region = block.region
    return rest.arguments
