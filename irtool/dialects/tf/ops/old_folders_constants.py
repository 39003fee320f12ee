"""Computing a pure op whose operands are all constants, within TensorFlow's policy on sizes."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.effects import declares
from irtool.dialects.tf.ops.old_patterns_common import element_of, static_sizes
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import OpDef
from irtool.opdefs.inference import evaluate, small_values_of
from irtool.opdefs.registry import definition_of
from irtool.rewrite.constants import constant_of, dense, is_splat, layout_of, numpy_name
from irtool.rewrite.evaluation import attributes_of, node_of, static_results
from irtool.rewrite.inference import known_tensor
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.purity import assumed_effects
from irtool.shapes import all_known
from irtool.syntax.op_forms import is_registered

_ALWAYS_FOLDED_BITS = 2**16
_ALLOWED_GROWTH = 2
_MOST_OPERAND_BITS = 2**30
# TensorFlow counts only declared shapes, and would fill the memory where a huge result is declared unranked.
_MOST_ELEMENTS = 2**25

# They give the elements of their first operand in their order, whatever those are.
_RESHAPING = """
    DeepCopy EnsureShape ExpandDims GuaranteeConst PreventGradient Reshape Snapshot Squeeze
    StopGradient _EagerConst
"""


@folder("tf.*")
def fold_constants(op: ir.Operation) -> Folded:
    are_constants = _are_constants(op.operands)
    if not op.results or not (are_constants or _is_empty(op.results[0])) or not _may_run(op, definition_of(op.name)):
        return None
    if all(map(_is_empty, op.results)) and is_registered(op.name):
        return [dense((), static_sizes(result.type) or (), element_of(result)) for result in op.results]
    return computed(op) if are_constants and is_within_policy(op) else None


def _are_constants(values: Sequence[ir.Value]) -> bool:
    """Every op is asked this, and most fail at their first operand."""
    return not values or (constant_of(values[0]) is not None and None not in map(constant_of, values))


def _is_empty(value: ir.Value) -> bool:
    type = value.type
    return isinstance(type, ir.TensorType) and 0 in (type.shape or ()) and type.is_static and _width(value) > 0


def _may_run(op: ir.Operation, definition: OpDef) -> bool:
    if assumed_effects(definition).uses_state or definition.interface or declares(op.name, "unfolded"):
        return False
    if op.regions or any(isinstance(element_of(result), ir.HandleType) or is_ref(result.type) for result in op.results):
        return False
    if definition.effects.is_pure_to_compiler or definition.signature is None:
        return True
    # Nothing derives the attributes of an op that TensorFlow's dialect does not define.
    return all(
        name in op.attributes or name in definition.signature.defaults for name in definition.signature.attributes
    )


def is_within_policy(op: ir.Operation) -> bool:
    operand_bits = _bits(op.operands)
    most_result_bits = max(_ALWAYS_FOLDED_BITS, _ALLOWED_GROWTH * operand_bits)
    return operand_bits <= _MOST_OPERAND_BITS and _bits(op.results) <= most_result_bits


def _bits(values: Sequence[ir.Value]) -> int:
    """Only real numbers of static shape count."""
    return sum(_width(value) * prod(sizes) for value in values if (sizes := static_sizes(value.type)) is not None)


def _width(value: ir.Value) -> int:
    scalar = scalar_of(element_of(value))
    return scalar.width if scalar and scalar.parts == 1 else 0


def computed(op: ir.Operation) -> Folded:
    """The evaluators serve the small tensors whose exact elements they know, and NumPy the others."""
    constants = [attribute for operand in op.operands if isinstance(attribute := constant_of(operand), ir.DenseAttr)]
    if len(constants) < len(op.operands):
        return None
    node = node_of(op, [known_tensor(operand) for operand in op.operands])
    results = static_results(node)
    shapes = [all_known(result.shape) or () for result in results or ()]
    if results is None or sum(map(prod, shapes)) > _MOST_ELEMENTS + sum(prod(layout_of(each)[0]) for each in constants):
        return None
    if op.name.removeprefix("tf.") in _RESHAPING.split():
        return dense(constants[0].data, shapes[0], layout_of(constants[0])[1])
    if op.name == "tf.Bitcast":
        return _reinterpreted(constants[0], shapes[0], element_of(op.results[0]))
    if small_values_of(op.name) and (small := attributes_of(evaluate(node, results))):
        return small
    from irtool.dialects.tf.old_kernels import run_kernel  # It imports NumPy.

    return run_kernel(node, constants, results)


def _reinterpreted(constant: ir.DenseAttr, shape: Sequence[int], element: ir.Type) -> Folded:
    sizes, source = layout_of(constant)
    if not all(numpy_name(each) and each not in (ir.I1, ir.STRING) for each in (source, element)):
        return None
    return dense(constant.data * prod(sizes) if is_splat(constant) else constant.data, shape, element)
