"""Computing a pure op whose operands are all constants, within TensorFlow's policy on sizes."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.effects import declares
from irtool.dialects.tf.ops.cpu_kernels import has_kernel
from irtool.dialects.tf.ops.replacing import element_of, static_sizes
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.definition import OpDef
from irtool.opdefs.registry import definition_of
from irtool.rewrite import constant_of
from irtool.rewrite.constants import dense
from irtool.rewrite.evaluation import computed
from irtool.rewrite.patterns import Folded, Folder, folder
from irtool.rewrite.purity import assumed_effects
from irtool.syntax.op_forms import is_registered

_ALWAYS_FOLDED_BITS = 2**16
_ALLOWED_GROWTH = 2
_MOST_OPERAND_BITS = 2**30


@folder("tf.*")
def fold_as_tensorflow_does(op: ir.Operation) -> Folded:
    return fold_constants(op, _computed_within_policy)


def _computed_within_policy(op: ir.Operation) -> Folded:
    return computed(op) if is_within_policy(op) else None


def fold_constants(op: ir.Operation, compute: Folder) -> Folded:
    """Fold an op if TensorFlow would. `compute` is called only if it may be folded and its operands are constants."""
    are_constants = _are_constants(op.operands)
    if not op.results or not (are_constants or _is_empty(op.results[0])) or not _may_run(op, definition_of(op.name)):
        return None
    if all(map(_is_empty, op.results)) and is_registered(op.name):
        return [dense((), static_sizes(result.type) or (), element_of(result)) for result in op.results]
    return compute(op) if are_constants and has_kernel(op) else None


def _are_constants(values: Sequence[ir.Value]) -> bool:
    """This runs for every op, and most fail at their first operand, so that is tested first."""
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
    """The total size in bits. Only tensors of real numbers with a static shape count."""
    return sum(_width(value) * prod(sizes) for value in values if (sizes := static_sizes(value.type)) is not None)


def _width(value: ir.Value) -> int:
    scalar = scalar_of(element_of(value))
    return scalar.width if scalar and scalar.parts == 1 else 0
