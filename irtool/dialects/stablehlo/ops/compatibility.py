"""Which types StableHLO takes for one another."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.stablehlo import bounds
from irtool.dialects.stablehlo.elements import bit_width, is_complex, is_float, is_integer
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.values.quantized_types import quantized
from irtool.verifier.types import element

Types = Sequence[ir.Type]


def dtype(value: ir.Value) -> str:
    return element(value.type).text


def baseline(dtype: str) -> object:
    """Quantized types that differ only in their scales and zero points have one baseline."""
    stored = quantized(dtype)
    return (stored.storage, stored.expressed, stored.axis is None) if stored else dtype


def is_promotable(narrow: str, wide: str) -> bool:
    """Whether a reduction may accumulate elements of one type in the other."""
    ours, theirs = quantized(narrow), quantized(wide)
    if ours or theirs:
        is_alike = ours is not None and theirs is not None and ours.expressed == theirs.expressed
    else:
        is_alike = any(is_kind(narrow) and is_kind(wide) for is_kind in (is_integer, is_float, is_complex))
    return is_alike and (bit_width(narrow) or 0) <= (bit_width(wide) or 0)


def _limits(type: ir.TensorType) -> bounds.Bounds:
    return bounds.read(type.encoding or "") or (None,) * len(type.shape or ())


def shapes_fit(a: ir.Type, b: ir.Type) -> bool:
    if not isinstance(a, ir.TensorType) or not isinstance(b, ir.TensorType) or a.shape is None or b.shape is None:
        return True
    if len(a.shape) != len(b.shape):
        return False
    return all(
        size is None or (size == other if other is not None else limit is None or size <= limit)
        for one, another in ((a, b), (b, a))
        for size, other, limit in zip(one.shape or (), another.shape or (), _limits(another), strict=False)
    )


def fits(a: ir.Type, b: ir.Type) -> bool:
    """Whether one value could have both types."""
    if isinstance(a, ir.TupleType) and isinstance(b, ir.TupleType):
        return all_fit(a.items, b.items)
    if isinstance(a, ir.TensorType) and isinstance(b, ir.TensorType):
        return baseline(a.element.text) == baseline(b.element.text) and shapes_fit(a, b)
    return a is b


def all_fit(a: Types, b: Types) -> bool:
    return len(a) == len(b) and all(map(fits, a, b))


def spelled(types: Types) -> str:
    return f"({', '.join(map(str, types))})"


def expect_fit(label: str, what: str, a: Types, b: Types) -> None:
    if not all_fit(a, b):
        raise violation(label, f"{what} must have compatible types, but have {spelled(a)} and {spelled(b)}")


def expect_one_element(label: str, what: str, *dtypes: str, exactly: bool = False) -> None:
    if len(set(dtypes if exactly else map(baseline, dtypes))) > 1:
        raise violation(label, f"{what} must have one element type, but have {', '.join(dtypes)}")


def expect_valid_bounds(type: ir.Type) -> None:
    limits = bounds.read(type.encoding) if isinstance(type, ir.TensorType) and type.encoding else None
    if limits is None or not isinstance(type, ir.TensorType):
        return
    if len(limits) != len(type.shape or ()):
        raise violation("", f"{type} must have an entry in its bounds for each axis")
    if any(None not in pair for pair in zip(type.shape or (), limits, strict=True)):
        raise violation("", f"{type} has a bound on a static size")
