"""Which ops TensorFlow folds to constants: pure ops of constants, and a few that need less."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.dialects.tf.ops.folding import is_within_policy
from irtool.dialects.tf.signatures import find_signature
from irtool.ir.numbers import decode
from irtool.opdefs.conversion import shape_of, tensor_of, tensor_of_constant
from irtool.opdefs.inference import evaluate, small_values_of
from irtool.opdefs.inferrer import Inferrer, Tensors
from irtool.opdefs.parts import rule
from irtool.opdefs.registry import definition_of
from irtool.shapes import Element, Tensor, all_known, tracked_count
from irtool.syntax.op_forms import is_registered

from ...combining import is_static, subtypes
from ...known import Known
from ...op_sets import CONSTANTS, NEVER_FOLDED
from ..common import is_constant

_WIDEST_NUMBER_BYTES = 8


class Folder:
    """A kernel gives the true shape even where the shape function is vague, so this uses no quirks."""

    def __init__(self) -> None:
        self._inferrer = Inferrer(lambda name, attributes: rule.find(name))

    def fold(self, op: ir.Operation, operands: Sequence[Known]) -> Tensors | None:
        """The results of `op`, if they are constants."""
        if op.name in CONSTANTS:
            value = op.attributes.get("value")
            return (tensor_of_constant(value),) if isinstance(value, ir.ElementsAttr) and len(op.results) == 1 else None
        if op.name == "tf.PlaceholderWithDefault":  # One that is fed has become an argument.
            return (operands[0].constant,) if operands[0].constant else None
        if op.name in _HELD_SHAPES:
            return _held_shape(op)
        if op.name in _SHORTCUTS and operands and (shown := _SHORTCUTS[op.name](op, operands)):
            results = self._evaluate(op, shown)
            if results and all(map(is_constant, results)):
                return results
        constants = tuple([operand.constant for operand in operands if operand.constant])
        return self._evaluate(op, constants) if len(constants) == len(operands) and _runs_kernel(op) else None

    def _evaluate(self, op: ir.Operation, operands: Tensors) -> Tensors | None:
        node = self._inferrer.node(op, operands)
        results = self._inferrer.apply(node).results
        if not results or any(all_known(result.shape) is None for result in results):
            return None
        if small_values_of(op.name):
            results = tuple(evaluate(node, list(results)))
        return tuple([result if is_constant(result) else result._replace(value=None) for result in results])


def fold_to_splat(op: ir.Operation, operands: Sequence[Known], types: Sequence[ir.Type]) -> Tensors | None:
    """The result of an op that needs only one constant operand, once its type is static."""
    splat = _splat_result(op, operands)
    if not splat or not is_static(types[0]):
        return None
    result = tensor_of(types[0])
    count = tracked_count(result.shape, result.dtype)
    return (result._replace(value=None if count is None else splat * count),)


def splat_of(op: ir.Operation, operands: Sequence[Known], constant: Tensor | None) -> Element | None:
    """The one value of all the elements of a result that has folded to `constant`."""
    if constant is None:
        return None
    elements = constant.value or _splat_result(op, operands)
    attribute = op.attributes.get("value") if op.name in CONSTANTS else None
    if not elements and isinstance(attribute, ir.DenseAttr) and isinstance(attribute.type, ir.TensorType):
        data = attribute.stored
        if len(data) <= _WIDEST_NUMBER_BYTES:
            elements = data if isinstance(data, tuple) else decode(bytes(data), attribute.type.element)
    return elements[0] if elements and len(set(elements)) == 1 else None


def _splat_result(op: ir.Operation, operands: Sequence[Known]) -> tuple[Element] | None:
    """The value of every element, for the ops where one operand can decide it."""
    if op.name == "tf.Fill" and operands[1].splat is not None:
        return (operands[1].splat,)
    if op.name == "tf.Pow" and operands[1].splat == 0:
        return (1,)
    return (False,) if op.name == "tf.LogicalAnd" and any(each.splat is False for each in operands) else None


def _runs_kernel(op: ir.Operation) -> bool:
    signature = find_signature(op.name)
    if not signature or definition_of(op.name).effects.is_stateful or op.name in NEVER_FOLDED:
        return False
    required = signature.attributes.keys() - signature.defaults.keys()
    if not is_registered(op.name) and not (required.issubset(op.attributes) and small_values_of(op.name)):
        return False  # Nothing derives its attributes from its types, and many such ops have no kernel.
    if any(tensor_of(result.type).dtype in ("variant", "resource") for result in op.results):
        return False
    return is_within_policy(op)


_HELD_SHAPES = frozenset({"tf.TensorListElementShape", "tf.VariableShape"})


def _held_shape(op: ir.Operation) -> Tensors | None:
    held = subtypes(op.operands[0].type) if op.operands and len(op.results) == 1 else ()
    sizes = all_known(shape_of(held[0].shape)) if held else None
    return None if sizes is None else (Tensor((len(sizes),), tensor_of(op.results[0].type).dtype, sizes),)


def _types_alone(op: ir.Operation, operands: Sequence[Known]) -> Tensors | None:
    return tuple([tensor_of(operand.type) for operand in op.operands])


def _slice_of_shape(op: ir.Operation, operands: Sequence[Known]) -> Tensors | None:
    source, *bounds = operands
    if source.producer != "tf.Shape" or any(bound.producer not in CONSTANTS for bound in bounds):
        return None
    new_axes = op.attributes.get("new_axis_mask")
    if isinstance(new_axes, ir.IntegerAttr) and new_axes.value:
        return None
    sizes = tensor_of(op.operands[0].type)._replace(value=source.elements)
    return (sizes, *[bound.constant for bound in bounds if bound.constant])


_SHORTCUTS: dict[str, Callable[[ir.Operation, Sequence[Known]], Tensors | None]] = {
    "tf.Rank": _types_alone,
    "tf.Shape": _types_alone,
    "tf.Size": _types_alone,
    "tf.StridedSlice": _slice_of_shape,
}
"""For the ops that fold without constant operands: what their evaluator may see."""
