"""What an op's rule and evaluator make of one set of operands."""

from typing import NamedTuple, cast

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.names import symbols_in
from irtool.opdefs.binding import Node
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.consulted import required_ranks
from irtool.opdefs.definition import Trait
from irtool.opdefs.inference import apply_rule, evaluate, summarize
from irtool.opdefs.inferrer import Rule, Tensors
from irtool.opdefs.registry import definition_of
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Enforcer, Requirements, ShapeError, Tensor, element_count

from .declared import meet_declared

_HANDLES = ("resource", "variant")
_INDEX_DTYPES = ("i32", "i64")
_MAX_SCANNED_INDICES = 2**22


class Failure(NamedTuple):
    """`is_of_declared_type` says that the rule gave results, and that their types contradict them."""

    message: str
    case: tuple[Rule, Node]
    is_of_declared_type: bool


class Derivation(NamedTuple):
    """`is_complete` says that recording the results is all there is to do. `ranks` are by operand position."""

    results: Tensors
    is_complete: bool
    stated: Requirements | None = None
    ranks: tuple[tuple[int, int], ...] = ()
    failure: Failure | None = None


def derive(analysis: Analysis, op: ir.Operation, operands: Tensors, runners: Enforcer) -> Derivation:
    derivation = _derive(analysis, op, operands, runners)
    if derivation.failure is None:
        return derivation
    # A message shows sizes by name, and symbols get their names only when they are shown.
    for operand in operands:
        for symbol in symbols_in((*(operand.shape or ()), *(operand.value or ()))):
            analysis.names(symbol)
    return _derive(analysis, op, operands, runners)


def _derive(analysis: Analysis, op: ir.Operation, operands: Tensors, runners: Enforcer) -> Derivation:
    analysis.bounds.source = op
    node = analysis.inferrer.node(op, operands)
    definition = definition_of(op.name)
    rule, results = definition.infer, list(node.declared)
    with Requirements(runners) as stated:
        if rule:
            inferred = None
            try:
                inferred = apply_rule(rule, node)
                results = [meet_declared(fact, result.type) for fact, result in zip(inferred, op.results, strict=True)]
            except ShapeError as error:
                return Derivation(tuple(results), False, failure=Failure(str(error), (rule, node), bool(inferred)))
        elif not definition.is_defined:
            stated.data_decides = True
        if rule and rule is not unchanged and _hides_sizes(operands, results, stated):
            stated.data_decides = True
        results = summarize(node, evaluate(node, results))
    if Trait.CONSTANT in definition.traits:
        results = [_with_element_range(result, op.attributes.get("value")) for result in results]
    ranks = _required_ranks(rule, node) if rule else ()
    is_open = UNKNOWN in [size for result in results for size in result.shape or ()]
    return Derivation(tuple(results), not (stated or ranks or is_open), stated or None, ranks)


def _hides_sizes(operands: Tensors, results: list[Tensor], stated: Requirements) -> bool:
    """Whether the op may have a requirement on a size that its rule could not see."""
    if any(operand.shape is None and operand.dtype not in _HANDLES for operand in operands):
        return any(result.shape is None or UNKNOWN in result.shape for result in results) or stated.compares_unknown
    return stated.compares_unknown and any(UNKNOWN in (operand.shape or ()) for operand in operands)


def _with_element_range(constant: Tensor, value: ir.Attribute | None) -> Tensor:
    """Indices that are too many to track still have a least and a greatest."""
    count = element_count(constant.shape)
    may_be_indices = constant.value is None and constant.dtype in _INDEX_DTYPES
    if not may_be_indices or not isinstance(value, ir.ElementsAttr) or not isinstance(count, int):
        return constant
    elements = cast("tuple[int, ...] | None", value.elements()) if count <= _MAX_SCANNED_INDICES else None
    return constant._replace(element_range=(min(elements), max(elements))) if elements else constant


def _required_ranks(rule: Rule, node: Node) -> tuple[tuple[int, int], ...]:
    """The ranks that unranked operands must have.

    Kernels often take a scalar for a one-element vector and the reverse, so those demands are not believed.
    """
    if not [operand for operand in node.operands if operand.shape is None and operand.dtype not in _HANDLES]:
        return ()
    ranks = required_ranks(rule, node)
    return tuple(
        (position, rank)
        for position, (operand, rank) in enumerate(zip(node.operands, ranks, strict=True))
        if operand.shape is None and rank and rank >= (2 if operand.dtype in INTEGER_DTYPES else 1)
    )
