"""Variables whose type leaves their shape open: a read has the shape of the assignments that can reach it."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.inferrer import Tensors
from irtool.opdefs.interfaces import Branch, Call, Loop, VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.shapes import Handle, Tensor, all_known
from irtool.shapes.lattice import join, map_contents
from irtool.structure.aliases import shared_name, variable_role
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import has_trait, inputs_of, interface_of, is_control_flow, route_of, underlying

# Pairs of accesses are compared, so a block with more than this is left to its declared types.
MAX_ACCESSES = 1000
MAX_REACHING_VALUES = 32

_TOUCHING = (VariableAccess, Call, Branch, Loop)
_ASSIGNED = "assigned variable"
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's name for a variable that no other op shares."""


class _Access(NamedTuple):
    """`earlier` has a bit for each op of the block that has finished by then; `bit` is the one of its own."""

    op: ir.Operation
    bit: int
    earlier: int
    is_sure: bool


class _Write(NamedTuple):
    """`variable` is None for an op that may assign any."""

    access: _Access
    variable: Hashable


class Variables:
    def __init__(self, call_graph: CallGraph) -> None:
        self.writes: dict[ir.Operation, dict[int, tuple[ir.Value, ...]]] = {}
        """For a read or a call, and the position of a handle among its operands, the values that it can hold."""
        self._call_graph = call_graph
        self._traced: set[ir.Block] = set()
        self._reshaping_functions: set[ir.Operation] | None = None

    def with_assignments(
        self, op: ir.Operation, operands: Tensors, read: Callable[[list[ir.Value]], Tensors]
    ) -> Tensors:
        """The operands of an op in `writes`, each handle with what has been assigned through it."""
        facts = list(operands)
        for position, values in self.writes[op].items():
            facts[position] = holding(
                facts[position], reduce(join, read([*values]))._replace(value=None, element_range=None)
            )
        return tuple(facts)

    @property
    def all_keep_their_shapes(self) -> bool:
        return not self._reshaping()

    def note_assignment(self, assign: ir.Operation, handle: Tensor) -> None:
        if not _assigns_resource(assign) or (handle.subtypes and all_known(handle.subtypes[0].shape) is not None):
            return
        parent = assign.parent
        block = parent.block if parent and _is_only_op_of_island(assign) else assign.block
        if block and block not in self._traced:
            self._traced.add(block)
            self._trace(self._accesses(block))

    def _accesses(self, block: ir.Block) -> list[_Access]:
        """Ops run in order, except in a graph, where only their inputs order them."""
        is_graph = has_trait(block.parent, Trait.GRAPH)
        accesses: list[_Access] = []
        finished: dict[ir.Operation | ir.Block, int] = {}
        earlier = 0
        for node in block:
            if len(accesses) > MAX_ACCESSES or route_of(node) == "merge":
                return []
            if is_graph:
                earlier = reduce(int.__or__, [finished.get(value.owner, 0) for value in inputs_of(node)], 0)
            ops = [op for op in node.walk() if _may_touch_variables(op.name) and self._is_access(op)]
            bit = 1 << len(accesses) if ops else 0
            accesses += [
                _Access(op, bit, earlier, op is node or (op.parent is node and _is_only_op_of_island(op))) for op in ops
            ]
            earlier = finished[node] = earlier | bit
        return accesses

    def _is_access(self, op: ir.Operation) -> bool:
        return variable_role(op) == "read" or _passes_on(op) or self._may_reshape(op)

    def _trace(self, accesses: list[_Access]) -> None:
        reshaping = {access.op for access in accesses if self._may_reshape(access.op)}
        writes = [_Write(access, _assigned_variable(access.op)) for access in accesses if access.op in reshaping]
        write_bits = reduce(int.__or__, [write.access.bit for write in writes], 0)
        # Reads that stand between the same writes see the same values.
        answers: dict[tuple[int, int], dict[Hashable, tuple[ir.Value, ...]]] = {}
        for read in accesses:
            if read.op in reshaping:
                continue
            unordered = [write for write in writes if not read.bit & write.access.earlier]
            unordered_bits = reduce(int.__or__, [write.access.bit for write in unordered], 0)
            reaching = answers.setdefault((read.earlier & write_bits, unordered_bits), {})
            for position, handle in enumerate(read.op.operands):
                if tensor_of(handle.type).dtype == "resource":
                    variable = _identity(handle)
                    if variable not in reaching:
                        reaching[variable] = _reaching(read, variable, unordered)
                    if reaching[variable]:
                        self.writes.setdefault(read.op, {})[position] = reaching[variable]

    def _may_reshape(self, op: ir.Operation) -> bool:
        """Whether `op` itself, or a function that it calls, can give a resource variable another shape."""
        if _passes_on(op) and op in self._call_graph.holder:
            symbols = [self._call_graph.symbol(op, mention) for mention in ir.symbol_references(op.attributes)]
            return any(symbol is None or symbol in self._reshaping() for symbol in symbols)
        return _reshapes(op)

    def _reshaping(self) -> set[ir.Operation]:
        if self._reshaping_functions is None:
            found = self._reshaping_functions = set()
            for group in self._call_graph.components:
                if any(
                    not ir.has_body(function)
                    or not found.isdisjoint(self._call_graph.callees[function])
                    or any(map(_reshapes, function.walk()))
                    for function in group
                ):
                    found.update(group)
        return self._reshaping_functions


def _may_touch_variables(op: str) -> bool:
    definition = definition_of(op)
    return definition.effects.reshapes_variables or isinstance(definition.interface, _TOUCHING)


def _assigns_resource(op: ir.Operation) -> bool:
    is_assignment = variable_role(op) == "assign" and len(op.operands) == 2
    return is_assignment and tensor_of(op.operands[0].type).dtype == "resource"


def _reshapes(op: ir.Operation) -> bool:
    if variable_role(op) == "assign":
        return _assigns_resource(op)
    return definition_of(op.name).effects.reshapes_variables and not is_control_flow(op)


def _passes_on(op: ir.Operation) -> bool:
    """Whether it hands its operands to other code. The regions of a branch take no arguments."""
    return is_control_flow(op) and not (op.regions and isinstance(interface_of(op), Branch))


def _is_only_op_of_island(op: ir.Operation) -> bool:
    is_alone = op.previous is None and op.next is not None and op.next.next is None
    return is_alone and op.parent is not None and has_trait(op.parent.parent, Trait.GRAPH)


def _reaching(read: _Access, variable: Hashable, writes: list[_Write]) -> tuple[ir.Value, ...]:
    """The values that may have been assigned last, or nothing if that cannot be told. No write follows the read."""
    sure = [each for each, written in writes if written == variable and each.is_sure and each.bit & read.earlier]
    if not sure:
        return ()
    dtype = tensor_of(sure[-1].op.operands[1].type).dtype
    values: dict[ir.Value, None] = {}
    for write, written in writes:
        is_overwritten = write.bit & sure[-1].earlier
        are_distinct = isinstance(written, tuple) and isinstance(variable, tuple) and written != variable
        if is_overwritten or are_distinct:
            continue
        if written is None or not write.is_sure or not write.bit & read.earlier or len(values) > MAX_REACHING_VALUES:
            return ()
        if tensor_of(write.op.operands[1].type).dtype == dtype:
            values[write.op.operands[1]] = None
    return tuple(values)


def _assigned_variable(write: ir.Operation) -> Hashable:
    return _identity(write.operands[0]) if _assigns_resource(write) else None


def _identity(handle: ir.Value) -> Hashable:
    """A tuple for a variable known by name, which no other tuple aliases; else the value that the handle comes from."""
    handle = underlying(handle, through_casts=True)
    owner = handle.owner
    if not isinstance(owner, ir.Operation) or variable_role(owner) != "create":
        return handle
    container, name = shared_name(owner)
    if name == _ANONYMOUS:
        return (handle,)
    return (container, name) if name else handle


def holding(handle: Tensor, content: Tensor) -> Tensor:
    """A variable's handle that knows more of its content than its type may say."""
    return handle._replace(handle=Handle(handle.subtypes, _ASSIGNED, (content,)))


def as_read_by(op: ir.Operation, operands: Tensors) -> Tensors:
    """Rules know a variable by its subtype, so that is where a read is shown what was assigned."""
    handle = operands[0].handle if operands else None
    if handle is None or handle.kind != _ASSIGNED or handle.slots[0] is None or variable_role(op) != "read":
        return operands
    return (operands[0]._replace(handle=Handle((handle.slots[0],))), *operands[1:])


def without_assignments(fact: Tensor) -> Tensor:
    """What was assigned is known only while the call that was given the handle runs."""
    if fact.handle is None:
        return fact
    if fact.handle.kind == _ASSIGNED:
        return fact._replace(handle=Handle(fact.subtypes))
    return fact._replace(handle=map_contents(fact.handle, without_assignments))
