"""Writing facts back as types, and casting where the IR needs two types to agree."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import cast

from irtool import ir
from irtool.analysis import Analysis
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Branch, Loop, RegionLoop, Wrapper
from irtool.opdefs.parts import accepted_shapes
from irtool.opdefs.registry import definition_of
from irtool.shapes import Tensor, relax
from irtool.shapes.lattice import compatible, fits, join
from irtool.structure.queries import (
    exits_of,
    forwarded_from,
    forwarded_to,
    has_trait,
    interface_of,
    loop_ties,
    returns,
    route_of,
)
from irtool.structure.tasks import Worklist

from ..engine.casts import Casts
from ..engine.write_back import (
    cast_operands,
    exact_callee,
    joined_results,
    keeps_signature,
    match_results,
    required_types,
    update_signature,
)
from .solver import Solution


def write_types(solution: Solution) -> None:
    analysis, failed, fixed, limits = solution
    facts: Mapping[ir.Value, Tensor] = analysis.facts
    if limits:
        facts = {
            **facts,
            **{value: facts[value]._replace(shape=relax(facts[value].shape, limits[value])) for value in limits},
        }
    kept = set(fixed)
    for embedded in analysis.embedded.values():
        for op in embedded.module.walk():
            kept.update(op.results, *[block.arguments for region in op.regions for block in region.blocks])
    kept.update(_with_fixed_types(analysis))
    if kept:
        facts = {value: fact for value, fact in facts.items() if value not in kept}
    _Retyper(analysis, failed).write(facts, [value for value in analysis.sources if value not in kept])


def _with_fixed_types(analysis: Analysis) -> Iterator[ir.Value]:
    """The arguments of a function that is used as a value, the results of calling one, and those that cannot change."""
    call_graph = analysis.call_graph
    fixed = [each for each in call_graph.functions if ir.has_body(each) and keeps_signature(call_graph, each)]
    for function in fixed:
        yield from function.body.arguments
    for value in analysis.facts:
        traits = definition_of(value.owner.name).traits if isinstance(value.owner, ir.Operation) else ()
        if Trait.FIXED_RESULTS in traits or (Trait.COMPATIBLE_RESULTS in traits and _would_clash(analysis, value)):
            yield value
        elif isinstance(value.type, ir.FunctionType):
            yield from (result for call in value.users for result in call.results if call.operands[0] is value)


def _would_clash(analysis: Analysis, result: ir.Value) -> bool:
    operands = cast(ir.Operation, result.owner).operands
    return not all(compatible(analysis[result].shape, analysis[operand].shape) for operand in operands)


def _changed_types(facts: Mapping[ir.Value, Tensor]) -> dict[ir.Value, ir.Type]:
    """The type that each fact spells, where it is not the one that its value has."""
    spelled: dict[tuple[Tensor, ir.Type], ir.Type] = {}
    changes = {}
    for value, fact in facts.items():
        type = spelled.get((fact, value.type))
        if type is None:
            type = spelled[fact, value.type] = type_of(fact, value.type)
        if type is not value.type:
            changes[value] = type
    return changes


class _Retyper:
    def __init__(self, analysis: Analysis, failed: Collection[ir.Operation]) -> None:
        self.analysis = analysis
        self.call_graph = analysis.call_graph
        self.failed = failed
        self._accepted_shapes = cache(accepted_shapes.find)
        self.originals: dict[ir.Value, ir.Type] = {}
        """The type that each changed value had, for the users that need it back."""

    def write(self, facts: Mapping[ir.Value, Tensor], targets: Sequence[ir.Value]) -> None:
        for value, type in _changed_types(facts).items():
            self.originals[value], value.type = value.type, type
        # More can be known of an outer value inside a wrapper than its own type says.
        for result in list(self.originals):
            owner = result.owner
            inner = forwarded_from(result) if isinstance(owner, ir.Operation) and owner.regions else None
            if inner and inner.type is not result.type and _has_exact_types(owner):
                self._set(result, inner.type)
        for value in targets:
            self._admit(value, self.analysis.sources[value])
        for loop in self._changed_region_loops():
            for tied, arriving in loop_ties(loop):
                self._tie(tied, arriving)
        for function in self.call_graph.functions:
            if ir.has_body(function) and not keeps_signature(self.call_graph, function):
                update_signature(function, joined_results(function, self.failed))
        users = self._affected_ops()
        casts = Casts(default_dialect="tf")
        cast_operands(casts, {user: needs for user in users if (needs := self._needs(user))})
        for call in self.call_graph.holder:
            if callee := exact_callee(self.call_graph, call):
                match_results(casts, call, callee)
        self.analysis.inserted_casts = casts.made
        has_changed = any(value.type is not before for value, before in self.originals.items())
        self.analysis.has_changed_types = has_changed or bool(casts.made)

    def _affected_ops(self) -> dict[ir.Operation, None]:
        """The ops whose operands may no longer have the types that they need."""
        ops = [user for value in self.originals for user in value.users]
        ops += [op for op in self.call_graph.holder if exact_callee(self.call_graph, op)]
        ops += [exit for function in self.call_graph.functions for exit in returns(function)]
        for owner in dict.fromkeys(value.owner for value in self.originals):
            if isinstance(owner, ir.Block):
                ops += [block.last for block in (owner.region.blocks if owner.region else ()) if block.last]
                continue
            definition = definition_of(owner.name)
            if self._accepted_shapes(owner.name) or Trait.SAME_SHAPES in definition.traits:
                ops.append(owner)
            elif isinstance(definition.interface, Branch | Loop) and definition.interface.exact_types:
                ops += [owner, *[block.last for region in owner.regions for block in region.blocks if block.last]]
        for loop in self._changed_region_loops():
            ops += [loop, *[exit for region in loop.regions for exit in exits_of(region)]]
        return dict.fromkeys(ops)

    def _changed_region_loops(self) -> list[ir.Operation]:
        owners = dict.fromkeys(value.owner for value in self.originals)
        ops = dict.fromkeys(owner.parent if isinstance(owner, ir.Block) else owner for owner in owners)
        return [op for op in ops if op and isinstance(interface_of(op), RegionLoop)]

    def _tie(self, tied: Sequence[ir.Value], arriving: Sequence[ir.Value]) -> None:
        """Give values one type, which also fits all that arrives."""
        stated = reduce(join, [tensor_of(each.type) for each in tied])
        misfits = [other for each in arriving if not fits(other := tensor_of(each.type), stated)]
        type = type_of(reduce(join, misfits, stated), self.originals.get(tied[0], tied[0].type))
        for each in tied:
            self._set(each, type)

    def _set(self, value: ir.Value, type: ir.Type) -> None:
        """Change a type, and with it those that the IR ties to it."""
        pending = Worklist([value])
        types = {value: type}
        for each in pending:
            if each.type is not types[each]:
                self.originals.setdefault(each, each.type)
                each.type = types[each]
                for tied in _tied_to(each):
                    types[tied] = type_of(tensor_of(each.type), tied.type)
                    pending.add(tied)

    def _admit(self, value: ir.Value, arriving: Iterable[ir.Value]) -> None:
        """A branch's or a loop's type must fit all that arrives, taken or not. A back edge's must be its sink's."""
        owner, interface = value.owner, interface_of(value.owner)
        if isinstance(interface, Branch | Loop) or route_of(owner) == "merge":
            stated = tensor_of(value.type)
            misfits = [other for source in arriving if not fits(other := tensor_of(source.type), stated)]
            if misfits:
                self._set(value, type_of(reduce(join, misfits, stated), value.type))
        if isinstance(interface, Loop) and interface.exact_types and isinstance(owner, ir.Operation):
            state = [value, *[region.blocks[0].arguments[value.index] for region in owner.regions]]
            type = type_of(
                reduce(join, [tensor_of(each.type) for each in state]), self.originals.get(value, value.type)
            )
            for each in state:
                self._set(each, type)
        elif route_of(owner) == "source" or (isinstance(owner, ir.Operation) and _spells_one_type(owner)):
            for source in arriving:
                self._set(value, source.type)

    def _needs(self, user: ir.Operation) -> Sequence[ir.Type]:
        """The types that the operands of `user` must have, or nothing if any will do."""
        definition, has_failed = definition_of(user.name), user in self.failed
        is_lenient = Trait.ACCEPTS_REFINED_OPERANDS in definition.traits
        if isinstance(definition.interface, RegionLoop):
            return _region_loop_needs(user, user)
        if Trait.TERMINATOR in definition.traits and (parent := user.parent) and not has_trait(parent, Trait.FUNCTION):
            around = interface_of(parent)
            if isinstance(around, RegionLoop):
                return _region_loop_needs(parent, user)
            is_verdict = isinstance(around, Loop) and user.block is parent.body
            if isinstance(around, Branch | Loop) and around.exact_types and not is_verdict:
                return [result.type for result in parent.results]
            is_lenient &= isinstance(around, Wrapper | Branch | Loop)
            if is_lenient and not has_failed:
                return ()
        if (required := required_types(self.call_graph, user)) is not None:
            return required
        if isinstance(definition.interface, Loop) and definition.interface.exact_types:
            return [result.type for result in user.results]
        if not has_failed and (accepted := self._accepted_shapes(user.name)):
            stated = [tensor_of(operand.type) for operand in user.operands]
            shapes = [each.shape for each in stated]
            needed = accepted(user, shapes, tensor_of(user.results[0].type).shape, self.analysis.facts)
            ports = zip(user.operands, stated, needed, strict=True) if needed != shapes else ()
            return [type_of(fact._replace(shape=shape), operand.type) for operand, fact, shape in ports]
        if route_of(user) or (is_lenient and not has_failed):
            return ()
        return [self.originals.get(operand, operand.type) for operand in user.operands]


def _region_loop_needs(loop: ir.Operation, user: ir.Operation) -> list[ir.Type]:
    """The types for the operands of the loop or of one of its terminators. Bounds and verdicts come first, and stay."""
    gives_results = len(loop.regions) == 1 or user.block is loop.body
    targets = loop.results if gives_results else loop.body.arguments
    return ir.types_of([*user.operands[: len(user.operands) - len(targets)], *targets])


def _has_exact_types(op: ir.Operation | ir.Block) -> bool:
    interface = interface_of(op)
    return isinstance(interface, Wrapper) and interface.exact_types


def _tied_to(value: ir.Value) -> list[ir.Value]:
    """The text of an Exit, and of a Switch on an index, has one type for the data and the outputs."""
    routes = [user for user in value.users if user.operands[0] is value and _spells_one_type(user)]
    return forwarded_to(value) + [result for route in routes for result in route.results[:-1]]


def _spells_one_type(op: ir.Operation) -> bool:
    return route_of(op) == "exit" or (route_of(op) == "switch" and tensor_of(op.operands[1].type).dtype != "i1")
