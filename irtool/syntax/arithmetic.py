"""What the short forms of the standard ops leave unsaid. The reader fills it in, and the printer checks it."""

from collections.abc import Sequence

from irtool import ir
from irtool.syntax.op_forms import CASTS, FLAGS, PREDICATES
from irtool.syntax.scalars import Scalar

Signature = tuple[list[ir.Type], list[ir.Type]]


def elementwise_types(name: str, types: Sequence[ir.Type], target: ir.Type | None) -> Signature | None:
    """The operand and result types of an op written with `: types [to target]`, or None if these do not suit it."""
    type = types[-1]
    if name in CASTS:
        return ([type], [target]) if target and len(types) == 1 else None
    if target:
        return None
    if name == "arith.select":
        return ([types[0] if len(types) == 2 else ir.I1, type, type], [type]) if len(types) <= 2 else None
    if name == "arith.addui_extended":
        return ([types[0]] * 2, [*types]) if len(types) == 2 else None
    if len(types) != 1:
        return None
    if name in PREDICATES:
        return [type] * 2, [_boolean_like(type)]
    return [type] * (1 if name == "arith.negf" else 2), [type] * (2 if name.endswith("_extended") else 1)


def _boolean_like(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.ShapedType):
        return ir.ShapedType(type.name.replace(f"{type.element}>", "i1>"), type.shape, ir.I1)
    return type.with_element(ir.I1) if isinstance(type, ir.TensorType) else ir.I1


def flags_attribute(keyword: str, written: Sequence[str]) -> ir.Attribute:
    """`#arith.fastmath<…>` or `#arith.overflow<…>`, in MLIR's order. Raises ValueError for an unknown flag."""
    _, separator, known = FLAGS[keyword]
    every = ["fast"] if keyword == "fastmath" else []
    if not set(written) <= {"none", *every, *known}:
        raise ValueError(f"expected {keyword} flags out of: {', '.join(['none', *known, *every])}")
    flags = [flag for flag in known if flag in written or "fast" in written]
    return ir.OpaqueAttr(f"#arith.{keyword}<{separator.join((flags == known and every) or flags) or 'none'}>")


def i32_array(numbers: Sequence[int]) -> ir.DenseArrayAttr:
    return ir.DenseArrayAttr(ir.I32, Scalar(32).encode(list(map(str, numbers))))
