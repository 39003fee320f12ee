"""Which ops may be executed: none that touches the network, a file or another process, or that can block."""

import re
from functools import cache

from tools.differential.samples import HANDLES, signature_of

# The only handles that the tester makes are its own variables and lists.
_ON_OWN_HANDLES = re.compile(
    r"Resource(Apply|SparseApply|Gather|Scatter|StridedSlice|CountUpTo).*|(Assign|Read).*VariableOp|VariableShape"
    r"|VarIsInitializedOp|(Empty)?TensorList.*"
)
_HARMLESS_STATE = re.compile(
    r"Random(Gamma|Poisson|PoissonV2|Shuffle|StandardNormal|Uniform|UniformInt|Crop)|.*TruncatedNormal|Multinomial"
    r"|.*CandidateSampler|SampleDistortedBoundingBox.*|CheckNumerics.*|DeepCopy|Empty|GuaranteeConst|Timestamp"
)
_REACHES_OUT = re.compile(
    r"File|Save|Restore|Checkpoint|Load|Vocab|ImmutableConst|Debug|Copy(Host|ToMesh.*)?$|Print|Abort|Py(Func|thon)|Rpc"
    r"|Proto$|ProtoV2|Send|Recv|Collective|Nccl|AllToAll|CrossReplica|TPU|feed|Reader|Writer"
    r"|Session|^Unbatch(Grad)?$|^Batch$|Relayout|Tpu|SparseCore|Worker|Distributed|DTensor|Ifrt|Remote|HostCompute"
    r"|DataService|RegisterDataset|Snapshot.|Record|(CSV|Sql|LMDB|TextLine|Cache)Dataset|DatasetFromGraph"
)
# These need a graph around them, or handles and attributes that a random search does not make.
_NOT_ALONE = re.compile(
    r"Xla|Dataset|Iterator|^_(?!Fused)|TensorArray|Aggregator|Deadline|^(Enter|Exit|Switch|Merge|NextIteration|LoopCond)$"
)
_ARBITRARY = re.compile(
    r"^(?!Stateless).*(Random|TruncatedNormal|Multinomial|CandidateSampler|SampleDistorted|Stateful(Uniform|Standard))"
    r"|^(Empty|Timestamp|NonDeterministicInts)$|Fractional(Avg|Max)Pool$|^Shuffle.*Dataset"
)
# Without oneDNN these kernels do nothing, and leave their results unset.
_STUBS = re.compile(r"Quantized(Conv2D|DepthwiseConv2D|MatMul)\w+|QuantizedDepthwiseConv2D|_FusedBatchNorm.*")
_NAMES_A_PLACE = re.compile(r"file|path|url|address|_dir")


def reaches_out(op: str) -> bool:
    """Whether running an op could touch anything outside its process."""
    return bool(_REACHES_OUT.search(op) or any(map(_NAMES_A_PLACE.search, signature_of(op).attributes)))


def has_stub_kernel(op: str) -> bool:
    return bool(_STUBS.fullmatch(op))


def gives_arbitrary_values(op: str) -> bool:
    return bool(_ARBITRARY.search(op))


@cache
def may_execute(op: str) -> bool:
    signature = signature_of(op)
    ports = (*signature.operands, *signature.results)
    if reaches_out(op) or _NOT_ALONE.search(op) or has_stub_kernel(op) or any(port.is_ref for port in ports):
        return False
    if {"func", "list(func)", "tensor"} & {*signature.attributes.values()}:
        return False
    if any(port.type in HANDLES for port in signature.operands):
        return bool(_ON_OWN_HANDLES.fullmatch(op))
    return not signature.is_stateful or bool(_HARMLESS_STATE.fullmatch(op))


def can_run_as_row(op: str) -> bool:
    """An example row can also make refs to numbers, and run what XLA alone has a kernel for."""
    signature = signature_of(op)
    makes_operands = not any(
        port.type in HANDLES or (port.is_ref and port.type == "string") for port in signature.operands
    )
    calls = {"func", "list(func)"} & {*signature.attributes.values()}
    return may_execute(op) or (makes_operands and not (signature.is_stateful or calls or reaches_out(op)))
