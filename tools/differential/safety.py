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
    r"|Proto$|ProtoV2|Send|Recv|Collective|Nccl|AllToAll|CrossReplica|TPU|Xla|feed|Dataset|Iterator|Reader|Writer"
    r"|Session|Unbatch|^Batch$|Relayout|Tpu|SparseCore|Worker|Distributed|DTensor|Ifrt|^_"
    r"|TensorArray|Aggregator|Deadline|^(Enter|Exit|Switch|Merge|NextIteration|LoopCond)$"
)
# Without oneDNN these kernels do nothing, and leave their results unset.
_STUBS = re.compile(r"Quantized(Conv2D|DepthwiseConv2D|MatMul)\w+|QuantizedDepthwiseConv2D")
_NAMES_A_PLACE = re.compile(r"file|path|url|address|_dir")


@cache
def may_execute(op: str) -> bool:
    signature = signature_of(op)
    ports = (*signature.operands, *signature.results)
    if _REACHES_OUT.search(op) or _STUBS.fullmatch(op) or any(port.is_ref for port in ports):
        return False
    kinds = signature.attributes
    if {"func", "list(func)", "tensor"} & {*kinds.values()} or any(map(_NAMES_A_PLACE.search, kinds)):
        return False
    if any(port.type in HANDLES for port in signature.operands):
        return bool(_ON_OWN_HANDLES.fullmatch(op))
    return not signature.is_stateful or bool(_HARMLESS_STATE.fullmatch(op))
