"""Folding an op with its rule and its values. NumPy is imported only for what the small form leaves unknown."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.opdefs.arrays import array_of
from irtool.opdefs.binding import Node
from irtool.opdefs.computing import Computation
from irtool.opdefs.conversion import element_type, plain_attributes, tensor_of
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.registry import definition_of
from irtool.rewrite import constant_of
from irtool.rewrite.constants import constant_over, dense, has_arrays, layout_of
from irtool.rewrite.inference import known_tensor
from irtool.shapes import Requirements, ShapeError, Tensor, all_known
from irtool.shapes.lattice import compatible
from irtool.values import NoValues, OpFails, np

# TensorFlow counts only declared shapes, and would fill the memory where a huge result is declared unranked.
_MOST_ADDED_ELEMENTS = 2**25


def computed(op: ir.Operation) -> list[ir.Attribute] | None:
    """The results of an op whose operands are dense constants. None if it would fail, or if we cannot tell."""
    constants = [attribute for operand in op.operands if isinstance(attribute := constant_of(operand), ir.DenseAttr)]
    if len(constants) < len(op.operands):
        return None
    node = node_of(op, [known_tensor(operand) for operand in op.operands])
    results = static_results(node)
    if results is None:
        return None
    count = sum(prod(all_known(result.shape) or ()) for result in results)
    if count > _MOST_ADDED_ELEMENTS + sum(prod(layout_of(each)[0]) for each in constants):
        return None
    small = evaluate(node, results)
    is_evaluated = all(result.value is not None for result in small)
    return (attributes_of(small) if is_evaluated else None) or computed_on_arrays(node, constants, results)


def computed_on_arrays(
    node: Node, constants: Sequence[ir.DenseAttr], results: list[Tensor]
) -> list[ir.Attribute] | None:
    if not all(has_arrays(each.dtype) for each in (*node.operands, *results)):
        return None
    try:
        computation = Computation(node, is_portable=True)
        if computation.needs:
            return None
        with np.errstate(all="ignore"):
            arrays = computation.compute([*map(array_of, constants)], results)
    except (NoValues, OpFails):
        return None
    return [*map(constant_over, arrays, node.result_dtypes)]


def node_of(op: ir.Operation, operands: Sequence[Tensor]) -> Node:
    declared = [tensor_of(result.type) for result in op.results]
    return Node(op.name, tuple(operands), plain_attributes(op.attributes), [each.dtype for each in declared], declared)


def static_results(node: Node) -> list[Tensor] | None:
    """What the op's rule gives, if it accepts the operands and all its sizes are numbers that fit the declared ones."""
    rule = definition_of(node.op).infer
    try:
        with Requirements():  # In this context the rule also makes the kernel's checks.
            results = apply_rule(rule, node) if rule else None
    except ShapeError:
        return None
    return results if results and all(map(_fits, results, node.declared)) else None


def _fits(result: Tensor, declared: Tensor) -> bool:
    return all_known(result.shape) is not None and compatible(result.shape, declared.shape)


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
