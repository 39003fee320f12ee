"""What an op's rule and value function make of one set of operands."""

from typing import NamedTuple, cast

from irtool import ir
from irtool.analysis import Analysis
from irtool.opdefs.binding import Node, bind
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import apply_rule, evaluate, summarize
from irtool.opdefs.inferrer import Rule, Tensors
from irtool.opdefs.registry import definition_of
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Enforcer, Requirements, ShapeError, Tensor, element_count

from .declared import meet_declared

Types = tuple[ir.Type, ...]

_HANDLES = ("resource", "variant")
_INDEX_DTYPES = ("i32", "i64")
_MAX_SCANNED_INDICES = 2**22


class Failure(NamedTuple):
    """`is_of_declared_type` says that the rule gave results, and that their types contradict them."""

    message: str
    case: tuple[Rule, Node]
    is_of_declared_type: bool


class Derivation(NamedTuple):
    """`ranks` has the position and the rank of each unranked operand of which the rule requires one.

    `is_complete` says that recording the results is all there is to do. `reads_results` says that the results are not
    fully known, and that the rule would consult what became known of them.
    """

    results: Tensors
    is_complete: bool
    stated: Requirements | None = None
    ranks: tuple[tuple[int, int], ...] = ()
    reads_results: bool = False
    failure: Failure | None = None


class Case(NamedTuple):
    """An op with these operands. Its results have the `types`, and its rule is shown the types `known` of them."""

    op: ir.Operation
    operands: Tensors
    types: Types
    known: Types


def derive(analysis: Analysis, case: Case, runners: Enforcer) -> Derivation:
    op = analysis.bounds.source = case.op
    # A rule says which operand it wants a rank of by identity, so no two unranked ones may be one object.
    operands = tuple([Tensor(*each) if each.shape is None else each for each in case.operands])
    node = analysis.inferrer.node(op, operands)
    if any(type is not result.type for type, result in zip(case.known, op.results, strict=True)):
        node = node._replace(declared=[tensor_of(type) for type in case.known])
    definition = definition_of(op.name)
    rule, results = definition.infer, [tensor_of(type) for type in case.types]
    stated = Requirements(runners)
    with stated:
        if rule:
            inferred = None
            try:
                inferred = apply_rule(rule, node)
                results = [meet_declared(fact, type) for fact, type in zip(inferred, case.types, strict=True)]
            except ShapeError as error:
                return Derivation(tuple(results), False, failure=Failure(str(error), (rule, node), bool(inferred)))
            stated.data_decides |= rule is not unchanged and _hides_sizes(operands, results, stated)
        elif not definition.is_defined:
            stated.data_decides = True
        results = summarize(node, evaluate(node, results))
    if Trait.CONSTANT in definition.traits:
        results = [_with_element_range(result, op.attributes.get("value")) for result in results]
    ranks = _believed_ranks(operands, stated)
    needs_symbols = any(UNKNOWN in (result.shape or ()) for result in results)
    is_open = needs_symbols or any(result.shape is None for result in results)
    reads_results = is_open and rule is not None and "declared" in bind(op.name, rule).keywords
    is_complete = not (stated or ranks or needs_symbols or reads_results)
    return Derivation(tuple(results), is_complete, stated or None, ranks, reads_results)


def _hides_sizes(operands: Tensors, results: list[Tensor], stated: Requirements) -> bool:
    """Whether the op may have a requirement on a size that its rule could not see."""
    is_open = any(result.shape is None or UNKNOWN in result.shape for result in results)
    for operand in operands if is_open or stated.compares_unknown else ():
        if operand.shape is None and operand.dtype not in _HANDLES:
            return True
        if stated.compares_unknown and UNKNOWN in (operand.shape or ()):
            return True
        may_be_sizes = operand.dtype in _INDEX_DTYPES and len(operand.shape or ()) <= 2
        if is_open and may_be_sizes and UNKNOWN in (operand.elements() or ()):
            return True
    return False


def _with_element_range(constant: Tensor, value: ir.Attribute | None) -> Tensor:
    """Indices that are too many to track still have a least and a greatest."""
    count = element_count(constant.shape)
    may_be_indices = constant.value is None and constant.dtype in _INDEX_DTYPES
    if not may_be_indices or not isinstance(value, ir.ElementsAttr) or not isinstance(count, int):
        return constant
    elements = cast("tuple[int, ...] | None", value.elements()) if count <= _MAX_SCANNED_INDICES else None
    return constant._replace(element_range=(min(elements), max(elements))) if elements else constant


def _believed_ranks(operands: Tensors, stated: Requirements) -> tuple[tuple[int, int], ...]:
    """Kernels often take a scalar for a one-element vector and the reverse, so such ranks are left out."""
    if not stated.ranks:
        return ()
    return tuple(
        (position, rank)
        for position, (operand, rank) in enumerate(zip(operands, stated.ranks_of(operands), strict=True))
        if rank and operand.dtype not in _HANDLES and rank >= (2 if operand.dtype in INTEGER_DTYPES else 1)
    )
