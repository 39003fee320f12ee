"""The nodes of a GraphDef that MLIR's verifier refuses but TensorFlow's runtime loads, which irtool must open too."""

from irtool import ir
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import plain_attributes, tensor_of
from irtool.opdefs.definition import OpDef
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.registry import definition_of
from irtool.shapes import ShapeError
from irtool.shapes.lattice import compatible
from irtool.verifier.checks import MIXED_DTYPES, any_op_has, is_graph_node
from irtool.verifier.signatures import attribute_faults, signature_fault
from irtool.verifier.types import shape


def is_loadable_node(op: ir.Operation) -> bool:
    """Whether the op is a node of a GraphDef that the runtime would load. The runtime accepts more than MLIR does."""
    definition = definition_of(op.name)
    if definition.signature is None or not is_graph_node(op):
        return False
    if signature_fault(op, definition.signature):
        # Where a loop's dtypes differ from its functions', inference may have carried the loop's into them.
        return any_op_has(MIXED_DTYPES) and not any(attribute_faults(op, definition.signature))
    # If a node states no shape, a contradiction among its operands is left to the passes, which can explain it.
    return all(shape(result) is None for result in op.results) or _could_give_its_results(op, definition)


def _could_give_its_results(op: ir.Operation, definition: OpDef) -> bool:
    if definition.infer is None:
        return True
    declared = [tensor_of(result.type) for result in op.results]
    operands = [tensor_of(operand.type) for operand in op.operands]
    node = Node(op.name, operands, plain_attributes(op.attributes), [each.dtype for each in declared])
    try:
        inferred = apply_rule(definition.infer, node)
    except ShapeError:
        return False
    return all(compatible(ours.shape, theirs.shape) for ours, theirs in zip(inferred, declared, strict=True))
