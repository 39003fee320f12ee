"""The operand and result counts of the ops in TensorFlow's registry."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.signature import Port
from irtool.syntax.op_forms import is_registered
from irtool.verifier.checks import Check, Symbols, expect_operands, expect_regions, expect_results


def registered_check(name: str) -> Check | None:
    signature = find_signature(name)
    if signature is None or not is_registered(name):
        return None
    operands, more_operands = _least(signature.operands)
    results, more_results = _least(signature.results)

    def check(op: ir.Operation, _: Symbols) -> None:
        if len(op.operands) != operands or len(op.results) != results or op.regions:
            expect_regions(op, 0)
            expect_results(op, results, or_more=more_results)
            expect_operands(op, operands, or_more=more_operands)

    return check


def _least(ports: Sequence[Port]) -> tuple[int, bool]:
    """How many values the ports take at least, and whether they can take more."""
    single = sum(not port.length for port in ports)
    return single, single < len(ports)
