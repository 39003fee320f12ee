"""Ops whose results follow from their own operands and attributes."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from irtool import ir
from irtool.opdefs.binding import MalformedOpError, RuleCrashError, bind
from irtool.opdefs.conversion import static_shape, type_of
from irtool.opdefs.inferrer import Inferrer, Rule
from irtool.opdefs.parts import rule

from .combining import can_be_refined, merged, shape, subtypes, with_shape, with_subtypes
from .commuting import new_order
from .folding import Folder, fold_to_splat, splat_of
from .known import Known, shown_to_rule
from .op_sets import CASTS, CONSTANTS, NATIVE, PASS_THROUGH, READ_PARTIAL_SHAPES, REPORT_ERRORS, SAME_TYPE
from .operand_ranks import has_accepted_ranks
from .quirks import quirk
from .tracing import traced_elements


class Outcome(NamedTuple):
    """A change is a result's position, its type and what else is known. With an `order`, the operands move first."""

    changes: list[tuple[int, ir.Type, Known | None]]
    order: list[int] | None
    error: str | None


def choose_rule(name: str, attributes: Mapping[str, Any]) -> Rule | None:
    """A shape function fails when an attribute that it reads is omitted, unless it has a default of its own."""
    found = rule.users.get(name) or quirk.find(name) or rule.find(name)
    if found is None or name in NATIVE:
        return found
    binding = bind(name, found)
    return found if all(omitted in binding.optional for omitted in binding.defaulted(attributes)) else None


class PlainOps:
    def __init__(self) -> None:
        self._inferrer = Inferrer(choose_rule)
        self._folder = Folder()

    def outcome(self, op: ir.Operation, operands: Sequence[Known]) -> Outcome:
        """It depends only on the op's name, attributes and types, and on `operands`."""
        if order := new_order(op, operands):
            return Outcome([], order, None)
        constants = self._folder.fold(op, operands)
        error = None
        if constants and (op.name not in CONSTANTS or can_be_refined(op.results[0].type)):
            pairs = zip(op.results, constants, strict=True)
            types = [with_shape(result.type, static_shape(constant.shape)) for result, constant in pairs]
        else:
            types, error = self._result_types(op, operands)
            constants = constants or fold_to_splat(op, operands, types)
        changes = []
        for result, type in zip(op.results, types, strict=True):
            constant = constants[result.index] if constants else None
            elements = traced_elements(op, operands, type, constant)
            known: Known | None = None
            if op.name == "tf.Identity" and operands:
                known = operands[0].passed_on
            elif constant or elements:
                producer = op.name if elements or op.name in CONSTANTS else ""
                known = Known(constant, splat_of(op, operands, constant), elements, producer)
            if known or type is not result.type:
                changes.append((result.index, type, known))
        return Outcome(changes, None, error)

    def _result_types(self, op: ir.Operation, operands: Sequence[Known]) -> tuple[list[ir.Type], str | None]:
        current = [result.type for result in op.results]
        if op.name in CASTS or not any(map(can_be_refined, current)):
            return current, None
        given = [operand.type for operand in op.operands]
        if op.name in PASS_THROUGH:
            return [*map(merged, current, given), *current[len(given) :]], None
        if op.name in SAME_TYPE and given:
            return [merged(_retyped(type, reduce(merged, given)), type) for type in current], None
        if op.name == "tf.ZerosLike" and given:
            return [_retyped(type, given[0]) for type in current], None
        partial = op.name in READ_PARTIAL_SHAPES
        shown = tuple([shown_to_rule(type, known, partial) for type, known in zip(given, operands, strict=True)])
        node = self._inferrer.node(op, shown)
        if not has_accepted_ranks(node):
            return current, None
        inference = self._inferrer.apply(node)
        if inference.results is None:
            reported = op.name in REPORT_ERRORS and inference.error and type(inference.error) is not MalformedOpError
            reported = reported or type(inference.error) is RuleCrashError
            return current, f"'{op.name}' op {inference.error}" if reported else None
        inferred = list(map(type_of, inference.results, current))
        return list(map(merged, inferred, current) if op.name in NATIVE else map(merged, current, inferred)), None


def _retyped(result: ir.Type, operand: ir.Type) -> ir.Type:
    """The type of `operand`, which may be a ref, with the dtype of `result`."""
    return with_subtypes(with_shape(result, shape(operand)), subtypes(operand))
