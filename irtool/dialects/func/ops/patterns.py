"""Calls of a function that is known."""

from irtool import ir
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.rewriter import Replacement


@canonicalization("func.call_indirect")
def call_of_constant(call: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    callee, *arguments = call.operands
    constant, types = producer(callee, "func.constant"), [result.type for result in call.results]
    return constant and rewriter.create("func.call", arguments, {"callee": constant.attributes["value"]}, types=types)
