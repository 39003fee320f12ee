"""Which ops are sure to run. TensorFlow prunes those that nothing needs, so what they require proves nothing."""

from irtool import ir
from irtool.dialects.signatures import find_signature


def needed_ops(function: ir.Operation) -> set[ir.Operation]:
    needed = {function}
    pending = [function]
    while pending:
        op = pending.pop()
        found = [operand.owner for operand in op.operands]
        for region in op.regions:
            for block in region.blocks:
                found += _roots(op, block)
        for owner in found:
            if owner not in needed and isinstance(owner, ir.Operation):
                needed.add(owner)
                pending.append(owner)
    return needed


def _roots(parent: ir.Operation, block: ir.Block) -> list[ir.Operation]:
    """The ops of a block that run whether or not their results are used."""
    if parent.name == "tf_executor.graph":
        return [block.last] if block.last else []
    return [op for op in block if not op.results or (not op.results[0].users and _has_effects(op))]


def _has_effects(op: ir.Operation) -> bool:
    signature = find_signature(op.name)
    return signature is not None and signature.is_stateful
