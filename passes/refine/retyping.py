"""Writing facts back as types, and mending what needs two types to agree."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce

from irtool import ir
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.shapes import Tensor
from irtool.shapes.lattice import fits, join
from irtool.structure.call_graph import CALLEE_ATTRIBUTES, CallGraph
from irtool.structure.tasks import Worklist

from ..engine.casts import accepts_refined_operand, cast_for_users, make_cast
from .frame import Facts
from .regions import edges
from .strict_ops import STRICT_OPS, accepted_types
from .structure import BRANCHES, LOOPS, WRAPPERS, forwarded_from, forwarded_to, returns

_CASTS = ("tf.Cast", "tensor.cast")
_EXACT_CALLS = frozenset(name for name in CALLEE_ATTRIBUTES if not name.startswith("tf."))
_YIELDS = frozenset({"tf.Yield", "tf_device.return"})
_EXACT_WRAPPERS = WRAPPERS - {"tf_device.cluster", "tf_device.launch"}
_TYPED_BY_OPERAND = ("tf_executor.Exit", "tf_executor._SwitchN")
_CHOICES = BRANCHES | LOOPS | {"tf_executor.Merge"}


class Retyper:
    """`originals` holds the type that each value had in the input, for the users that need it back."""

    def __init__(self, call_graph: CallGraph) -> None:
        self.call_graph = call_graph
        self.originals: dict[ir.Value, ir.Type] = {}
        self.casts: set[ir.Operation] = set()
        self._changed: dict[ir.Value, ir.Type] = {}

    def write(
        self,
        facts: Facts,
        sources: Mapping[ir.Value, Iterable[ir.Value]],
        failed: Collection[ir.Operation],
    ) -> bool:
        """Says whether any type changed. `failed` ops keep their operands' old types, lest they stop verifying."""
        self._changed = {}
        types: dict[tuple[Tensor, ir.Type], ir.Type] = {}
        for value, fact in facts.items():
            type = types.get((fact, value.type))
            if type is None:
                type = types[fact, value.type] = type_of(fact, value.type)
            if type is not value.type:
                self._changed[value] = value.type
                value.type = type
        # More can be known of an outer value inside a wrapper than its own type says.
        for result in [value for value in self._changed if getattr(value.owner, "name", "") in _EXACT_WRAPPERS]:
            inner = forwarded_from(result)
            if inner and inner.type is not result.type:
                self._set(result, inner.type)
        for value, arriving in sources.items():
            self._admit(value, arriving)
        self.originals = self._changed | self.originals
        for function in self.call_graph.functions:
            _update_signature(function, failed)
        users = self._affected_ops()
        self._mend({user: needs for user in users if (needs := self._needs(user, user in failed, facts))})
        for call in [user for user in users if user.name in _EXACT_CALLS]:
            self._match_results(call)
        return any(value.type is not before for value, before in self._changed.items())

    def _affected_ops(self) -> dict[ir.Operation, None]:
        """The ops whose operands may no longer have the types that they need."""
        ops = [user for value in self._changed for user in value.users if user.name != "tf_executor.yield"]
        ops += [op for op in self.call_graph.holder if op.name in _EXACT_CALLS]
        ops += [exit for function in self.call_graph.functions for exit in returns(function)]
        owners = [value.owner for value in self._changed]
        producers = [owner for owner in owners if isinstance(owner, ir.Operation)]
        ops += [op for op in producers if op.name in STRICT_OPS or op.name.startswith("arith.")]
        regions = dict.fromkeys(owner.region for owner in owners if isinstance(owner, ir.Block))
        ops += [block.last for region in regions if region for block in region.blocks if block.last]
        return dict.fromkeys(ops)

    def _set(self, value: ir.Value, type: ir.Type) -> None:
        """Change a type, and with it those that the IR ties to it."""
        pending = Worklist([value])
        types = {value: type}
        for each in pending:
            if each.type is not types[each]:
                self._changed.setdefault(each, each.type)
                each.type = types[each]
                for tied in _tied_to(each):
                    types[tied] = type_of(tensor_of(each.type), tied.type)
                    pending.add(tied)

    def _admit(self, value: ir.Value, arriving: Iterable[ir.Value]) -> None:
        """A branch's or a loop's type must fit all that arrives, taken or not. A back edge's must be its sink's."""
        owner = value.owner
        if isinstance(owner, ir.Operation) and owner.name in _CHOICES:
            stated = tensor_of(value.type)
            misfits = [other for source in arriving if not fits(other := tensor_of(source.type), stated)]
            if misfits:
                self._set(value, type_of(reduce(join, misfits, stated), value.type))
        elif isinstance(owner, ir.Operation) and owner.name == "tf_executor.NextIteration.Source":
            for source in arriving:
                self._set(value, source.type)

    def _needs(self, user: ir.Operation, has_failed: bool, facts: Facts) -> Sequence[ir.Type]:
        """The types that the operands of `user` must have, or nothing if any will do."""
        parent = user.parent
        if user.name in _EXACT_CALLS and (callee := self._callee(user)):
            return ir.function_type(callee).inputs
        if user.name == "func.return" and parent:
            return ir.function_type(parent).results
        if user.name in ("cf.br", "cf.cond_br") and user.block:
            targets = [argument.type for target, _ in edges(user.block) for argument in target.arguments]
            return [*(operand.type for operand in user.operands[: len(user.operands) - len(targets)]), *targets]
        if user.name.startswith("arith.") and user.results:
            return [type_of(tensor_of(user.results[0].type), operand.type) for operand in user.operands]
        if user.name in STRICT_OPS and not has_failed:
            return accepted_types(user, facts)
        is_understood = user.name not in _YIELDS or (parent is not None and parent.name in WRAPPERS | BRANCHES | LOOPS)
        if user.name.startswith("tf_executor.") or (accepts_refined_operand(user) and is_understood and not has_failed):
            return ()
        return [self.originals.get(operand, operand.type) for operand in user.operands]

    def _callee(self, call: ir.Operation) -> ir.Operation | None:
        return self.call_graph.function(call, CALLEE_ATTRIBUTES[call.name])

    def _mend(self, needs: Mapping[ir.Operation, Sequence[ir.Type]]) -> None:
        casts: dict[tuple[ir.Value, ir.Type, ir.Block | None], ir.Value] = {}
        blocks = dict.fromkeys(user.block for user, types in needs.items() if _mismatches(user, types))
        for user in [op for block in blocks for op in block or () if op in needs]:
            for position, type in _mismatches(user, needs[user]):
                value = user.operands[position]
                if _is_cast_only_for(value, type, needs):
                    value.type = type
                    continue
                key = (value, type, user.block)
                if key not in casts:
                    cast = make_cast(value, type, user)
                    cast.insert_before(user)
                    self.casts.add(cast)
                    casts[key] = cast.results[0]
                user.set_operand(position, casts[key])

    def _match_results(self, call: ir.Operation) -> None:
        """These calls have their callee's result types, so what is known of one call alone goes into a cast."""
        callee = self._callee(call)
        for result, type in zip(call.results, ir.function_type(callee).results if callee else (), strict=False):
            if _needs_cast(result.type, type):
                own, result.type = result.type, type
                if not all(user.name in _CASTS for user in result.users):
                    self.casts.add(cast_for_users(result, own, result.users))


def _needs_cast(have: ir.Type, want: ir.Type) -> bool:
    """Types that differ in more than shape did so in the input too."""
    return have is not want and tensor_of(have).dtype == tensor_of(want).dtype != ""


def _mismatches(user: ir.Operation, types: Sequence[ir.Type]) -> list[tuple[int, ir.Type]]:
    pairs = enumerate(zip(user.operands, types, strict=False))
    return [(position, type) for position, (operand, type) in pairs if _needs_cast(operand.type, type)]


def _is_cast_only_for(value: ir.Value, type: ir.Type, needs: Mapping[ir.Operation, Sequence[ir.Type]]) -> bool:
    """Whether `value` is a cast whose every user needs `type`. It then takes that type, and needs no second cast."""
    return (
        isinstance(value.owner, ir.Operation)
        and value.owner.name in _CASTS
        and all(user in needs for user in value.users)
        and all(tuple(needs[user][position : position + 1]) == (type,) for user, position in value.uses)
    )


def _tied_to(value: ir.Value) -> list[ir.Value]:
    routes = [user for user in value.users if user.name in _TYPED_BY_OPERAND and user.operands[0] is value]
    return forwarded_to(value) + [result for route in routes for result in route.results[:-1]]


def _update_signature(function: ir.Operation, failed: Collection[ir.Operation]) -> None:
    if not ir.has_body(function):
        return
    before = ir.function_type(function)
    exits = [exit for exit in returns(function) if exit not in failed]
    columns = zip(*[[operand.type for operand in exit.operands] for exit in exits], strict=True)
    results = tuple(type_of(reduce(join, map(tensor_of, types)), types[0]) for types in columns)
    signature = ir.FunctionType(tuple(argument.type for argument in function.body.arguments), results or before.results)
    if signature is not before:
        ir.set_function_type(function, signature)
