"""Folding an op with its shape rule and its evaluator, which need no NumPy."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import element_type, plain_attributes, tensor_of
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.registry import definition_of
from irtool.rewrite.constants import dense
from irtool.shapes import ShapeError, Tensor, all_known


def node_of(op: ir.Operation, operands: Sequence[Tensor]) -> Node:
    declared = [tensor_of(result.type) for result in op.results]
    return Node(op.name, tuple(operands), plain_attributes(op.attributes), [each.dtype for each in declared], declared)


def static_results(node: Node) -> list[Tensor] | None:
    """What the op's rule gives, if it accepts the operands and all its sizes are numbers that fit the declared ones."""
    rule = definition_of(node.op).infer
    try:
        results = apply_rule(rule, node) if rule else None
    except ShapeError:
        return None
    return results if results and all(map(_fits, results, node.declared)) else None


def _fits(result: Tensor, declared: Tensor) -> bool:
    sizes = all_known(result.shape)
    if sizes is None or declared.shape is None:
        return sizes is not None
    pairs = zip(sizes, declared.shape, strict=False)
    return len(sizes) == len(declared.shape) and all(size == other for size, other in pairs if isinstance(other, int))


def evaluated(op: ir.Operation, operands: Sequence[Tensor]) -> list[ir.Attribute] | None:
    node = node_of(op, operands)
    results = static_results(node)
    return None if results is None else attributes_of(evaluate(node, results))


def attributes_of(results: Sequence[Tensor]) -> list[ir.Attribute] | None:
    """None unless every element of every tensor is known."""
    attributes: list[ir.Attribute] = []
    for result in results:
        sizes = all_known(result.shape)
        elements = () if sizes and 0 in sizes else result.value
        if sizes is None or elements is None or not all(isinstance(each, int | float | str) for each in elements):
            return None
        attributes.append(dense(elements, sizes, element_type(result.dtype)))
    return attributes
