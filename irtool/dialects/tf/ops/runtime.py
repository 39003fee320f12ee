"""Ops that serve the runtime: dataflow outside `tf_executor`, batching, sessions, callbacks and self-tests."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.handles import any_of, stated_shape
from irtool.dialects.tf.ops.operands import rank_only
from irtool.dialects.tf.ops.variables import content
from irtool.opdefs.common_rules import fixed, scalar, unchanged, unknown
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, concat, subshape

rule("CheckPinned Enter Exit NextIteration RefEnter RefExit RefNextIteration RefSwitch Switch _SwitchN")(unchanged)
rule("""
    CompositeTensorVariantFromComponents DeviceIndex DevicePlacementOp DtypeWithDefaultOp Fact GetDeadline
    GetSessionHandle GetSessionHandleV2 GraphDefVersion IsResourceHandleRefCounting IsTensorFloat32Enabled KernelLabel
    KernelLabelRequired MakeWeakResourceHandle RequiresOlderGraphVersion ResourceInitializedOp RpcCall RpcCheckStatus
    RpcServer StubResourceHandleOp
""")(scalar)
rule("LoopCond")(fixed("[] -> []"))
rule("RpcClient")(fixed("-> [] *"))
rule("_ScopedAllocator")(stated_shape)
rule("""
    BatchFunction CompositeTensorVariantToComponents EagerPyFunc GetSessionTensor IfrtCall IfrtLoadVariable
    MlirPassthroughOp PyFunc PyFuncStateless RemoteCall RpcGetValue _Arg _DeviceArg _TfrtGetResource
""")(unknown)


@rule("SleepIdentityOp")
def sleep(seconds: Tensor, tensor: Tensor) -> Tensor:
    seconds.scalar()
    return tensor


@rule("Merge RefMerge")
def merge_inputs(inputs: list[Tensor]) -> list[Tensor]:
    return [any_of(inputs), Tensor(())]


@rule("SymbolicGradient")
def symbolic_gradient(inputs: list[Tensor], *, result_dtypes: list[str]) -> list[Shape]:
    """The leading operands are the function's arguments, and each result is the gradient of one."""
    return [content(argument).shape for argument in inputs[: len(result_dtypes)]]


def _any_rows(tensor: Tensor) -> Shape:
    return concat((UNKNOWN,), subshape(tensor.at_least(1), 1))


@rule("Batch")
def batch(tensors: list[Tensor]) -> list[Shape]:
    return [*map(_any_rows, tensors), (UNKNOWN, 3), ()]


@rule("Unbatch")
def unbatch(batched: Tensor, index: Tensor, id: Tensor) -> Shape:
    return _any_rows(batched)


@rule("UnbatchGrad")
def unbatch_gradient(original: Tensor, index: Tensor, gradient: Tensor, id: Tensor) -> Shape:
    return rank_only(gradient.shape)


@rule("CustomAggregator")
def custom_aggregator(tensor: Tensor, *, num_bins: int) -> list[Shape]:
    return [tensor.shape, (), (), (num_bins,)]


@rule("_ScopedAllocatorConcat")
def scoped_concat(backing: Tensor, inputs: list[Tensor], *, shape: Shape, reshape: bool) -> Shape:
    return shape if reshape else None


@rule("_ScopedAllocatorSplit")
def scoped_split(whole: Tensor, parts: list[Tensor], *, shapes: Sequence[Shape]) -> list[Shape]:
    return list(shapes)


@values("NoOp")
def nothing() -> None:
    return None
