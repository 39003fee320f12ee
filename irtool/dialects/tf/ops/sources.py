"""Ops that make a tensor from attributes, sizes or another tensor's shape, and ops that pass one on."""

from irtool.dialects.tf.ops.checks import require_stretchable
from irtool.dialects.tf.ops.operands import checked_size, insert_dim, spelled_sizes
from irtool.opdefs.common_rules import fixed, scalar, scalars, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Enforcer,
    Shape,
    Tensor,
    element_count,
    equal,
    equals,
    is_true,
    merge,
    require,
    require_to_run,
    same,
)

rule("""
    CheckNumerics CheckNumericsV2 Copy CopyHost DebugGradientIdentity DebugGradientRefIdentity DebugIdentity
    DebugIdentityV2 DebugIdentityV3 DeepCopy GuaranteeConst Identity PreventGradient Print RefIdentity Snapshot
    StopGradient _EagerConst
""")(unchanged)
rule("Rank Size Timestamp ToBool")(scalar)
rule("PrintV2")(fixed("->"))


@rule("Assert")
def assertion(condition: Tensor, data: list[Tensor]) -> list[Shape]:
    texts = [each.value[0] for each in data if each.dtype == "string" and each.value]
    reason = f": {texts[0]!s:.200}" if texts else ""
    holds = is_true(condition.value[0]) if condition.value else None
    require_to_run(holds, f"Assertion failed{reason}", by=Enforcer.CPU_KERNEL)
    return []


@rule("Const HostConst")
def constant(*, value: Tensor) -> Shape:
    return value.shape


@rule("FakeParam ImmutableConst Placeholder PlaceholderV2 _ParallelConcatStart")
def declared(*, shape: Shape) -> Shape:
    return shape


@rule("PlaceholderWithDefault")
def placeholder_with_default(default: Tensor, *, shape: Shape = None) -> Shape:
    """What is fed need not have the shape of the default."""
    return shape


@rule("EnsureShape")
def ensure_shape(tensor: Tensor, *, shape: Shape) -> Tensor:
    return tensor._replace(shape=merge(tensor.shape, shape))


@rule("IdentityN _ArrayToList _ListToArray")
def identity_n(tensors: list[Tensor]) -> list[Tensor]:
    return tensors


@rule("Shape")
def shape_of(tensor: Tensor) -> Shape:
    return (UNKNOWN if tensor.shape is None else len(tensor.shape),)


@rule("ShapeN")
def shapes_of(tensors: list[Tensor]) -> list[Shape]:
    return [shape_of(tensor) for tensor in tensors]


@rule("Fill")
def fill(dims: Tensor, value: Tensor) -> Tensor:
    require(equals(element_count(value.at_most(1)), 1), "The value to fill with must be a scalar")
    return Tensor(spelled_sizes(dims), handle=value.handle)


@rule("Empty")
def empty(shape: Tensor) -> Shape:
    shape.dims(1)
    return spelled_sizes(shape)


@rule("BroadcastTo")
def broadcast_to(tensor: Tensor, shape: Tensor) -> Shape:
    target = spelled_sizes(shape)
    if target is None or (sizes := tensor.at_most(len(target))) is None:
        return target
    extra = len(target) - len(sizes)
    result = target[:extra] + tuple(
        same(wanted, size) if equal(size, 1) is False else wanted
        for size, wanted in zip(sizes, target[extra:], strict=True)
    )
    require_stretchable(sizes, result)
    return result


@rule("OneHot")
def one_hot(indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor, *, axis: int) -> Shape:
    require(axis >= -1, "axis must be >= -1")
    scalars(depth, on_value, off_value)
    size = checked_size(depth.scalar(), "depth")
    return None if indices.shape is None else insert_dim(indices.shape, axis, size)
