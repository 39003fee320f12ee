"""Folding constants while the model grows by little."""

from collections.abc import Hashable
from math import prod
from weakref import WeakValueDictionary

from irtool import ir
from irtool.dialects.tf.ops.folding import fold_constants
from irtool.dialects.tf.ops.replacing import element_of, static_sizes
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import constant_of
from irtool.rewrite.patterns import Folded
from irtool.values.dtypes import ITEM_SIZES

_ALWAYS_ALLOWED = 1 << 10
_SHARE_OF_ONE_OP = 16
# Converters look for these around weights, to keep the weights small or to learn their ranges.
_QUANTIZING = ("Quant", "Dequant")


class ConstantFolder:
    """`growth` is the number of bytes that all its folds may add, beyond a little for each."""

    def __init__(self, growth: int) -> None:
        self._left = growth
        self._most_for_one = growth // _SHARE_OF_ONE_OP
        # Signatures share weights, and must share what is made of them too, or it would be written once for each.
        self._made: WeakValueDictionary[Hashable, ir.Attribute] = WeakValueDictionary()

    def fold(self, op: ir.Operation) -> Folded:
        if not op.operands or constant_of(op.operands[0]) is None or len(op.results) != 1:
            return fold_constants(op, self._is_affordable)
        key = op.name, op.attributes, op.results[0].type, *map(constant_of, op.operands)
        if key in self._made:
            return self._made[key]
        folded = fold_constants(op, self._is_affordable)
        if isinstance(folded, list):
            self._made[key] = folded[0]
        return folded

    def _is_affordable(self, op: ir.Operation) -> bool:
        sizes = [static_sizes(result.type) for result in op.results]
        if any(word in op.name for word in _QUANTIZING):
            return False
        made = sum(
            prod(shape or ()) * ITEM_SIZES.get(dtype_of(element_of(result)), 1)
            for result, shape in zip(op.results, sizes, strict=True)
        )
        freed = sum(_stored_bytes(each) for each in {*op.operands} if all(user is op for user in each.users))
        if made - freed > max(_ALWAYS_ALLOWED, min(self._left, self._most_for_one)):
            return False
        self._left -= max(made - freed, 0)
        return True


def _stored_bytes(constant: ir.Value) -> int:
    attribute = constant_of(constant)
    return len(attribute.stored) if isinstance(attribute, ir.DenseAttr) else 0
