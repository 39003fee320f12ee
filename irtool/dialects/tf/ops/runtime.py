"""Ops that serve the runtime: dataflow outside `tf_executor`, batching, sessions, callbacks and self-tests."""

from collections.abc import Sequence
from itertools import pairwise

from irtool import ir
from irtool.dialects.tf.ops.handles import is_resource, stated_shape
from irtool.dialects.tf.ops.operands import any_rows, rank_only
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import fixed, scalar, unchanged, unknown
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import UNKNOWN, Shape, Tensor, content
from irtool.shapes.lattice import join_all
from irtool.structure.queries import function_around
from irtool.values import Array, NoValues, Runtime, fail_unless, np
from irtool.verifier.checks import (
    InvalidOpError,
    expect,
    invalid,
    named_signature,
    once_per_case,
)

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
    return [join_all(inputs), Tensor(())]


@rule("SymbolicGradient")
def symbolic_gradient(inputs: list[Tensor], *, result_dtypes: list[str]) -> list[Shape]:
    """The leading operands are the function's arguments, and each result is the gradient of one."""
    return [content(argument).shape for argument in inputs[: len(result_dtypes)]]


@rule("Batch")
def batch(tensors: list[Tensor]) -> list[Shape]:
    return [*map(any_rows, tensors), (UNKNOWN, 3), ()]


@rule("Unbatch")
def unbatch(batched: Tensor, index: Tensor, id: Tensor) -> Shape:
    return any_rows(batched)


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


@verifier("BatchFunction")
def verify_batch_function(op: ir.Operation) -> None:
    named_signature(op, "f")


@values("BatchFunction")
def batch_function_values(
    inputs: list[Array], captured: list[Array], *, f: str, allowed_batch_sizes: Sequence[int], runtime: Runtime
) -> list[Array]:
    """One request is a batch of its own. It is padded to an allowed size with its first row."""
    fail_unless(all(x.ndim and len(x) == len(inputs[0]) for x in inputs), "The inputs must have the same first size")
    count = len(inputs[0])
    size = next((size for size in allowed_batch_sizes if size >= count), count)
    if not 0 < count <= attribute(runtime.op, "max_batch_size"):
        raise NoValues("with a request that is empty, or larger than a batch")
    rows = np.arange(size) * (np.arange(size) < count)
    outputs = runtime.function(f)(*[x[rows] for x in inputs], *captured)
    fail_unless(all(x.shape[:1] == (size,) for x in outputs), "Each output must have a row for each input row")
    return [x[:count] for x in outputs]


@verifier("_TfrtGetResource")
@once_per_case
def verify_get_resource(op: ir.Operation) -> None:
    lengths = {name: len(attribute(op, name)) for name in ("indices", "shared_name", "container")}
    if len({*lengths.values()}) > 1:
        found = ", ".join(f"{name} = {length}" for name, length in lengths.items())
        raise InvalidOpError(op, f"length of attribute arrays do not match. {found}")


@verifier("PwStreamResults")
@once_per_case
def verify_stream_results(op: ir.Operation) -> None:
    values, names = len(op.operands), len(attribute(op, "names"))
    if values != names:
        raise invalid(op, f"has a mismatch between the number of arguments and their names ({values} vs. {names})")


@verifier("IfrtCall")
def verify_ifrt_call(op: ir.Operation) -> None:
    function = function_around(op)
    if function and "tfrt_ifrt_serving.program_id" in function.attributes:
        raise invalid(op, "cannot be nested inside an IFRT program")
    expect(op, not any(map(is_resource, op.operands)), "does not support passing '!tf.resource' values as arguments")
    expect(op, not any(map(is_resource, op.results)), "does not support returning '!tf.resource' values as results")
    for before, index in pairwise((-1, *attribute(op, "variable_arg_indices"))):
        expect(op, index >= 0, "variable_arg_indices must be positive")
        expect(op, index > before, "variable_arg_indices must be sorted in ascending order")
