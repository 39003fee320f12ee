"""Where values come from: constants, the shapes of tensors, and ops that pass a value on."""

from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import partial_values
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dims, Tensor, as_size, product
from irtool.values.indexing import Elements, broadcast_to, elements_of, sizes_of
from irtool.values.numbers import exact_sum, stored


@partial_values("Const HostConst")
def constant(*, value: Tensor) -> Elements | None:
    return value.value


@partial_values("""
    CheckNumerics CheckNumericsV2 DebugGradientIdentity DeepCopy EnsureShape ExpandDims GuaranteeConst Identity
    PreventGradient Print Reshape Snapshot Squeeze StopGradient _EagerConst
""")
def same_elements(tensor: Tensor, *others: Operand) -> Elements | None:
    return tensor.value


@partial_values("IdentityN")
def identity_n(tensors: list[Tensor]) -> list[Elements | None]:
    return [tensor.value for tensor in tensors]


@partial_values("Shape")
def shape(tensor: Tensor) -> Dims | None:
    return None if tensor.shape is None else tuple(map(as_size, tensor.shape))


@partial_values("ShapeN")
def shapes(tensors: list[Tensor]) -> list[Dims | None]:
    return list(map(shape, tensors))


@partial_values("Size")
def size(tensor: Tensor, *, result_dtypes: list[str]) -> Elements | None:
    """The kernel fails on a count that its type cannot hold."""
    count = product(shape(tensor) or ()) if tensor.shape is not None else UNKNOWN
    return (stored(count, result_dtypes[0] or "i64") if isinstance(count, int) else count,)


@partial_values("Rank")
def rank(tensor: Tensor) -> Elements | None:
    return None if tensor.shape is None else (len(tensor.shape),)


@partial_values("Fill")
def fill(dims: Tensor, value: Tensor, *, results: list[Tensor]) -> Elements:
    return elements_of(value) * len(elements_of(results[0]))


@partial_values("ZerosLike")
def zeros_like(tensor: Tensor, *, results: list[Tensor]) -> Elements:
    return (stored(0, tensor.dtype),) * len(elements_of(results[0]))


@partial_values("OnesLike")
def ones_like(tensor: Tensor, *, results: list[Tensor]) -> Elements:
    return (stored(1, tensor.dtype),) * len(elements_of(results[0]))


@partial_values("BroadcastTo")
def broadcast(tensor: Tensor, shape: Tensor, *, results: list[Tensor]) -> Elements:
    return broadcast_to(tensor, results[0])


@partial_values("Range")
def range_(start: Tensor, limit: Tensor, delta: Tensor, *, results: list[Tensor]) -> Elements:
    (count,), dtype = sizes_of(results[0]), results[0].dtype
    if dtype in INTEGER_DTYPES:
        return tuple([stored(start.scalar() + index * delta.scalar(), dtype) for index in range(count)])
    (first,), (step,) = elements_of(start), elements_of(delta)
    return tuple(exact_sum((first, *[step] * index), dtype) for index in range(count))
