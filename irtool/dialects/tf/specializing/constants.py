"""Folding constants while the model grows by little."""

from collections.abc import Hashable
from math import prod
from weakref import WeakValueDictionary

from irtool import ir
from irtool.dialects.tf.ops.folding import fold_constants
from irtool.rewrite import constant_of
from irtool.rewrite.evaluation import computed, computed_on_arrays, node_of, static_results
from irtool.rewrite.inference import known_tensor
from irtool.rewrite.patterns import Folded
from irtool.shapes import Tensor, all_known
from irtool.values.dtypes import ITEM_SIZES

_ALWAYS_ALLOWED = 1 << 10
_SHARE_OF_ONE_OP = 16
# Converters look for these around weights, to keep the weights small or to learn their ranges.
_QUANTIZING = ("Quant", "Dequant")
# Elements decide the sizes of their results, which are at most a few times those of their operands.
_SELECTING = ("tf.DynamicPartition", "tf.ListDiff", "tf.Unique", "tf.UniqueV2", "tf.UniqueWithCounts", "tf.Where")


class ConstantFolder:
    """`growth` is the number of bytes that all its folds may add, beyond a little for each."""

    def __init__(self, growth: int) -> None:
        self._left = growth
        self._most_for_one = growth // _SHARE_OF_ONE_OP
        # Signatures share weights, and must share what is made of them too, or it would be written once for each.
        self._made: WeakValueDictionary[Hashable, ir.Attribute] = WeakValueDictionary()

    def fold(self, op: ir.Operation) -> Folded:
        return fold_constants(op, self._computed)

    def _computed(self, op: ir.Operation) -> Folded:
        constants = [each for each in map(constant_of, op.operands) if isinstance(each, ir.DenseAttr)]
        if len(constants) < len(op.operands) or any(word in op.name for word in _QUANTIZING):
            return None
        key = op.name, op.attributes, *ir.types_of(op.results), *constants
        if key in self._made:
            return self._made[key]
        node = node_of(op, [known_tensor(operand) for operand in op.operands])
        if op.name in _SELECTING:
            folded = computed_on_arrays(node, constants, [Tensor(None, dtype) for dtype in node.result_dtypes])
            is_kept = folded and self._spend(op, sum(map(_stored_bytes, folded)))
            return folded if is_kept else None
        results = static_results(node)
        if results is None or not self._spend(op, sum(map(_full_bytes, results))):
            return None
        folded = computed(op)
        if folded and len(folded) == 1:
            self._made[key] = folded[0]
        return folded

    def _spend(self, op: ir.Operation, made: int) -> bool:
        """The operands that no other op needs make room."""
        own = [each for each in {*op.operands} if all(user is op for user in each.users)]
        growth = made - sum(_stored_bytes(constant_of(each)) for each in own)
        if growth > max(_ALWAYS_ALLOWED, min(self._left, self._most_for_one)):
            return False
        self._left -= max(growth, 0)
        return True


def _full_bytes(result: Tensor) -> int:
    return prod(all_known(result.shape) or ()) * ITEM_SIZES.get(result.dtype, 1)


def _stored_bytes(constant: ir.Attribute | None) -> int:
    return len(constant.stored) if isinstance(constant, ir.DenseAttr) else 0
