"""Variables whose type leaves their shape open: a read has the shape of the assignments that can reach it."""

from collections.abc import Hashable
from functools import reduce
from typing import NamedTuple

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.inferrer import Tensors
from irtool.shapes import Handle, Tensor, all_known
from irtool.shapes.lattice import join, map_contents
from irtool.structure.call_graph import CallGraph

from .frame import Frame
from .structure import CONTROL_FLOW, forwarded_from, inputs_of

ASSIGN = "tf.AssignVariableOp"

# Pairs of accesses are compared, so a block with more than this is left to its declared types.
MAX_ACCESSES = 1000

_ASSIGNED = "assigned variable"
_READS = frozenset({"tf.ReadVariableOp", "tf.ResourceGather", "tf.ResourceGatherNd", "tf.VariableShape"})
_CALLS = CONTROL_FLOW - {"tf.IfRegion", "tf.CaseRegion"}
_KEEP_SHAPES = (
    *("tf.AssignAddVariableOp", "tf.AssignSubVariableOp", "tf.Resource", "tf.VarHandleOp", "tf.VarIsInitializedOp"),
    *("tf.Assert", "tf.PrintV2", "tf.Random", "tf.TruncatedNormal", "tf.IfRegion", "tf.CaseRegion", "tf.Yield"),
    *("tf_executor.", "tf_device.", "func.", "arith.", "tensor.", "cf.", *_READS, *_CALLS),
)
_ANONYMOUS = ("", "cd2c89b7-88b7-44c8-ad83-06c2a9158347")


class _Access(NamedTuple):
    """`earlier` has a bit for each step of the block that has finished by then; `bit` is this step's own."""

    op: ir.Operation
    bit: int
    earlier: int
    is_sure: bool


class Variables:
    def __init__(self, call_graph: CallGraph) -> None:
        self.writes: dict[ir.Operation, dict[int, list[ir.Value]]] = {}
        """For a read or a call, and the position of a handle among its operands, the values that it can hold."""
        self._call_graph = call_graph
        self._traced: set[ir.Block] = set()
        self._reshaping_functions: set[ir.Operation] | None = None

    def operands(self, frame: Frame, op: ir.Operation) -> Tensors:
        """The operands of `op`, each handle with what has been assigned through it."""
        facts = frame.read(op.operands)
        if op not in self.writes:
            return facts
        marked = list(facts)
        for position, values in self.writes[op].items():
            held = reduce(join, frame.read(values))._replace(value=None)
            marked[position] = holding(facts[position], held)
        return tuple(marked)

    @property
    def all_keep_their_shapes(self) -> bool:
        return not self._reshaping()

    def note_assignment(self, frame: Frame, assign: ir.Operation) -> None:
        subtypes = frame.facts[assign.operands[0]].subtypes if len(assign.operands) == 2 else None
        if subtypes is None or (subtypes and all_known(subtypes[0].shape) is not None):
            return
        parent = assign.parent
        block = parent.block if parent and _is_only_op_of_island(assign) else assign.block
        if block and block not in self._traced:
            self._traced.add(block)
            self._trace(self._accesses(block))

    def _accesses(self, block: ir.Block) -> list[_Access]:
        """Ops run in order, except in a graph, where only their inputs order them."""
        is_graph = block.parent is not None and block.parent.name == "tf_executor.graph"
        accesses: list[_Access] = []
        finished: dict[ir.Operation | ir.Block, int] = {}
        earlier = 0
        for node in block:
            if len(accesses) > MAX_ACCESSES or node.name == "tf_executor.Merge":
                return []
            if is_graph:
                earlier = reduce(int.__or__, [finished.get(value.owner, 0) for value in inputs_of(node)], 0)
            ops = [op for op in node.walk() if op.name in _READS or op.name in _CALLS or self._may_reshape(op)]
            bit = 1 << len(accesses) if ops else 0
            accesses += [
                _Access(op, bit, earlier, op is node or (op.parent is node and _is_only_op_of_island(op))) for op in ops
            ]
            earlier = finished[node] = earlier | bit
        return accesses

    def _trace(self, accesses: list[_Access]) -> None:
        writes = [(access, _variable(access.op)) for access in accesses if self._may_reshape(access.op)]
        for access in accesses:
            for position, handle in enumerate(access.op.operands if not self._may_reshape(access.op) else ()):
                if tensor_of(handle.type).dtype == "resource" and (values := _reaching(access, handle, writes)):
                    self.writes.setdefault(access.op, {})[position] = values

    def _may_reshape(self, op: ir.Operation) -> bool:
        """Whether `op` itself, or a function that it calls, can give a variable another shape."""
        if op.name in _CALLS and op in self._call_graph.holder:
            symbols = [self._call_graph.symbol(op, mention) for mention in ir.symbol_references(op.attributes)]
            return any(symbol is None or symbol in self._reshaping() for symbol in symbols)
        return _reshapes(op, self._call_graph)

    def _reshaping(self) -> set[ir.Operation]:
        if self._reshaping_functions is None:
            found = self._reshaping_functions = set()
            for group in self._call_graph.components:
                if any(
                    not ir.has_body(function)
                    or not found.isdisjoint(self._call_graph.callees[function])
                    or any(_reshapes(op, self._call_graph) for op in function.walk())
                    for function in group
                ):
                    found.update(group)
        return self._reshaping_functions


def _reshapes(op: ir.Operation, call_graph: CallGraph) -> bool:
    if op.name.startswith(_KEEP_SHAPES):
        return False
    signature = find_signature(op.name)
    return signature is None or signature.is_stateful or op in call_graph.holder or op.name.startswith("tf.PyFunc")


def _is_only_op_of_island(op: ir.Operation) -> bool:
    return op.previous is None and op.next is not None and op.next.name == "tf_executor.yield"


def _reaching(read: _Access, handle: ir.Value, writes: list[tuple[_Access, Hashable]]) -> list[ir.Value]:
    """The values that may have been assigned last, or nothing if that cannot be told."""
    variable = _identity(handle)
    sure = [write for write, written in writes if written == variable and write.is_sure and write.bit & read.earlier]
    if not sure:
        return []
    values = []
    for write, written in writes:
        is_overwritten, is_later = write.bit & sure[-1].earlier, read.bit & write.earlier
        are_distinct = isinstance(written, tuple) and isinstance(variable, tuple) and written != variable
        if is_overwritten or is_later or are_distinct:
            continue
        if written is None or not write.is_sure or not write.bit & read.earlier:
            return []
        if tensor_of(write.op.operands[1].type).dtype == tensor_of(sure[-1].op.operands[1].type).dtype:
            values.append(write.op.operands[1])
    return values


def _variable(write: ir.Operation) -> Hashable:
    return _identity(write.operands[0]) if write.name == ASSIGN and len(write.operands) == 2 else None


def _identity(handle: ir.Value) -> Hashable:
    """A tuple for a variable known by name, which no other tuple aliases; else the value that the handle comes from."""
    while True:
        owner = handle.owner
        if inner := forwarded_from(handle):
            handle = inner
        elif isinstance(owner, ir.Operation) and owner.name in ("tf.Identity", "tf.Cast") and owner.operands:
            handle = owner.operands[0]
        else:
            break
    if not isinstance(owner, ir.Operation) or owner.name != "tf.VarHandleOp":
        return handle
    container, name = (owner.attributes.get(key) or ir.StringAttr("") for key in ("container", "shared_name"))
    if isinstance(name, ir.StringAttr) and name.value in _ANONYMOUS:
        return (handle,) if name.value else handle
    return container, name


def holding(handle: Tensor, content: Tensor) -> Tensor:
    """A variable's handle that knows more of its content than its type may say."""
    return handle._replace(handle=Handle(handle.subtypes, _ASSIGNED, (content,)))


def as_read_by(op: ir.Operation, operands: Tensors) -> Tensors:
    """Rules know a variable by its subtype, so that is where a read is shown what was assigned."""
    handle = operands[0].handle if op.name in _READS and operands else None
    if handle is None or handle.kind != _ASSIGNED or handle.slots[0] is None:
        return operands
    return (operands[0]._replace(handle=Handle((handle.slots[0],))), *operands[1:])


def without_assignments(fact: Tensor) -> Tensor:
    """What was assigned is known only while the call that was given the handle runs."""
    if fact.handle is None:
        return fact
    if fact.handle.kind == _ASSIGNED:
        return fact._replace(handle=Handle(fact.subtypes))
    return fact._replace(handle=map_contents(fact.handle, without_assignments))
