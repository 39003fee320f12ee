"""Ops whose results follow from their own operands and attributes."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from irtool import ir
from irtool.opdefs.binding import MalformedOpError, Node, RuleCrashError, bind
from irtool.opdefs.conversion import static_shape, type_of
from irtool.opdefs.inferrer import Inferrer, Rule
from irtool.opdefs.parts import rule
from irtool.shapes import Tensor

from .combining import can_be_refined, conflict, merged, shape, subtypes, with_shape, with_subtypes
from .known import Known, shown_to_rule
from .op_sets import (
    CASTS,
    CONSTANTS,
    COPY_TYPE,
    FORWARD_CONSTANTS,
    NATIVE,
    PASS_THROUGH,
    READ_PARTIAL_SHAPES,
    REPORT_ERRORS,
    SAME_TYPE,
)
from .operand_ranks import has_accepted_ranks
from .quirks import quirk
from .quirks.folds.commuting import new_order
from .quirks.folds.folding import Folder, fold_to_splat, splat_of
from .quirks.folds.tracing import traced_elements


class Refinement(NamedTuple):
    """What visiting an op changes. Each change is a result's position, its new type, and what else is known of it.

    `order`, if given, is the new order of the operands. `is_unchecked` says that no rule has accepted them.
    """

    changes: list[tuple[int, ir.Type, Known | None]]
    order: list[int] | None = None
    error: str | None = None
    is_unchecked: bool = False


class _Inferred(NamedTuple):
    """`types` is None if the op stays as it is."""

    types: list[ir.Type] | None = None
    error: str | None = None


def choose_rule(name: str, attributes: Mapping[str, Any]) -> Rule | None:
    """A shape function fails when an attribute that it reads is omitted, unless it has a default of its own."""
    if name in rule.users:
        return rule.users[name]
    found = quirk.find(name) or rule.find(name)
    if found is None or name in NATIVE:
        return found
    binding = bind(name, found)
    return found if all(omitted in binding.optional for omitted in binding.defaulted(attributes)) else None


class PlainOps:
    def __init__(self) -> None:
        self._inferrer = Inferrer(choose_rule)
        self._folder = Folder()

    def refine(self, op: ir.Operation, operands: Sequence[Known]) -> Refinement:
        """The answer depends only on the op's name, attributes and types, and on `operands`."""
        if op.name in rule.users:
            return self._refine_by_users_rule(op, operands)
        if order := new_order(op, operands):
            return Refinement([], order)
        constants = self._folder.fold(op, operands)
        error, is_unchecked = None, False
        if constants and (op.name not in CONSTANTS or can_be_refined(op.results[0].type)):
            pairs = zip(op.results, constants, strict=True)
            types = [with_shape(result.type, static_shape(constant.shape)) for result, constant in pairs]
        else:
            inferred, error = self._result_types(op, operands)
            types = [result.type for result in op.results] if inferred is None else inferred
            is_unchecked = inferred is None and bool(operands)
            constants = constants or fold_to_splat(op, operands, types)
        changes = []
        for result, type in zip(op.results, types, strict=True):
            known = _known_of(op, operands, type, constants[result.index] if constants else None)
            if known or type is not result.type:
                changes.append((result.index, type, known))
        return Refinement(changes, None, error, is_unchecked)

    def _refine_by_users_rule(self, op: ir.Operation, operands: Sequence[Known]) -> Refinement:
        """The rule alone decides. What is built in may not hold of the op as the user sees it, values included."""
        current = [result.type for result in op.results]
        inferred, error = self._apply_rule(op, self._node(op, operands))
        types = map(merged, current, inferred or ())
        return Refinement([(position, type, None) for position, type in enumerate(types)], error=error)

    def _result_types(self, op: ir.Operation, operands: Sequence[Known]) -> _Inferred:
        current = [result.type for result in op.results]
        if op.name in CASTS or not any(map(can_be_refined, current)):
            return _Inferred()
        given = [operand.type for operand in op.operands]
        if op.name in PASS_THROUGH:
            return _Inferred([*map(merged, current, given), *current[len(given) :]])
        if op.name in SAME_TYPE and given:
            common = reduce(merged, given)
            if any(conflict(common, type) for type in given[1:]):
                return _Inferred()
            return _Inferred([merged(_retyped(type, common), type) for type in current])
        if op.name in COPY_TYPE and given:
            return _Inferred([_retyped(type, given[0]) for type in current])
        node = self._node(op, operands)
        if not has_accepted_ranks(node):
            return _Inferred()
        inferred, error = self._apply_rule(op, node)
        if inferred is None:
            return _Inferred(error=error)
        return _Inferred(list(map(merged, inferred, current) if op.name in NATIVE else map(merged, current, inferred)))

    def _node(self, op: ir.Operation, operands: Sequence[Known]) -> Node:
        partial = op.name in READ_PARTIAL_SHAPES
        pairs = zip(op.operands, operands, strict=True)
        return self._inferrer.node(op, tuple([shown_to_rule(value.type, known, partial) for value, known in pairs]))

    def _apply_rule(self, op: ir.Operation, node: Node) -> _Inferred:
        """Most failures are silent, as in TensorFlow."""
        inference = self._inferrer.apply(node)
        if inference.results is not None:
            return _Inferred(list(map(type_of, inference.results, [result.type for result in op.results])))
        error = inference.error
        is_contradiction = error is not None and not isinstance(error, MalformedOpError)
        is_reported = isinstance(error, RuleCrashError) or (is_contradiction and op.name in REPORT_ERRORS)
        return _Inferred(error=f"'{op.name}' op {error}" if is_reported else None)


def _known_of(op: ir.Operation, operands: Sequence[Known], type: ir.Type, constant: Tensor | None) -> Known | None:
    if op.name in FORWARD_CONSTANTS and operands:
        return operands[0].passed_on
    elements = traced_elements(op, operands, type, constant)
    if not constant and not elements:
        return None
    producer = op.name if elements or op.name in CONSTANTS else ""
    return Known(constant, splat_of(op, operands, constant), elements, producer)


def _retyped(result: ir.Type, operand: ir.Type) -> ir.Type:
    """The type of `operand`, which may be a ref, with the dtype of `result`."""
    return with_subtypes(with_shape(result, shape(operand)), subtypes(operand))
