"""The ranks that TensorFlow's shape functions insist on, although they have no bearing on the results."""

import os

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.binding import Node
from irtool.opdefs.op_table import OpTable
from irtool.opdefs.signature import port_lengths

OPERAND_RANKS = OpTable(os.path.join(os.path.dirname(__file__), "operand_ranks.tsv"))
"""A word per operand: a digit for each rank that will do, or `ANY`."""

ANY = "*"
HIGHEST = 5
"""This digit stands for all higher ranks too."""


def has_accepted_ranks(node: Node) -> bool:
    """Whether the shape function accepts the operands' ranks. If it does not, TensorFlow's pass leaves the op alone."""
    row = OPERAND_RANKS.row(node.op)
    signature = find_signature(node.op) if row else None
    lengths = signature and port_lengths(signature.operands, len(node.operands), node.attributes)
    if not row or not lengths:
        return True
    accepted = [ranks for ranks, length in zip(row.split(), lengths, strict=True) for _ in range(length)]
    return all(
        ranks == ANY or operand.rank is None or str(min(operand.rank, HIGHEST)) in ranks
        for ranks, operand in zip(accepted, node.operands, strict=True)
    )
