"""The tf dialect's calls, branches and loops, with functions or with regions."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    InvalidOpError,
    cast_compatible,
    dtypes_agree,
    expect_attribute,
    expect_operands,
    expect_regions,
    find_function,
    invalid,
    named_signature,
    signature_of,
    single_block,
    types_of,
)

MIXED_DTYPES = "_mixed_dtypes"
"""Marks an imported loop whose functions take other dtypes than it does. TensorFlow builds and saves such graphs."""

_YIELDED_TO = ("tf.CaseRegion", "tf.IfRegion", "tf.WhileRegion", "tf.GeneratorDatasetRegion")

Labelled = tuple[str, Sequence[ir.Type]]
Agreement = Callable[[ir.Type, ir.Type], bool]


def _expect_matching(op: ir.Operation, one: Labelled, other: Labelled, agree: Agreement = cast_compatible) -> None:
    (label, types), (other_label, other_types) = one, other
    if len(types) != len(other_types):
        wanted = f"the same number of values as {other_label}s (size = {len(other_types)})"
        raise invalid(op, f"{label}s (size = {len(types)}) should have {wanted}")
    for index, (a, b) in enumerate(zip(types, other_types, strict=True)):
        if not agree(a, b):
            raise invalid(op, f"{label} type {a} is incompatible with {other_label} type {b} at index {index}")


@verifier("LegacyCall PartitionedCall StatefulPartitionedCall TPUPartitionedCall")
def _call(op: ir.Operation) -> None:
    expect_regions(op, 0)
    # A TPU call's last operand picks the device.
    extra = int(op.name == "tf.TPUPartitionedCall")
    expect_operands(op, extra, or_more=True)
    wanted, found = len(named_signature(op, "f").inputs), len(op.operands) - extra
    if found != wanted:
        name = expect_attribute(op, "f", ir.SymbolRefAttr).name
        problem = f"'args' has {found} arguments, but '@{name}' expects {wanted}"
        raise InvalidOpError(op, f"argument count mismatch: {problem}")


@verifier("If StatelessIf")
def _if(op: ir.Operation) -> None:
    names = ("then_branch", "else_branch")
    _check_branches(op, {f"'{name}'": expect_attribute(op, name, ir.SymbolRefAttr) for name in names})


@verifier("Case StatelessCase")
def _case(op: ir.Operation) -> None:
    listed = expect_attribute(op, "branches", ir.ArrayAttr).items
    branches = {f"branch #{index}": item for index, item in enumerate(listed) if isinstance(item, ir.SymbolRefAttr)}
    if not listed or len(branches) < len(listed):
        constraint = "symbol ref array attribute with at least 1 elements"
        raise invalid(op, f"attribute 'branches' failed to satisfy constraint: {constraint}")
    _check_branches(op, branches)


def _check_branches(op: ir.Operation, branches: dict[str, ir.SymbolRefAttr]) -> None:
    expect_regions(op, 0)
    expect_operands(op, 1, or_more=True)
    for label, reference in branches.items():
        function = find_function(op, reference)
        if function is None:
            raise invalid(op, f"expects {label} (@{reference.name}) to point to a defined function")
        signature = signature_of(function)
        _expect_matching(op, (f"{label} input", signature.inputs), ("input", types_of(op.operands[1:])))
        _expect_matching(op, (f"{label} result", signature.results), ("result", types_of(op.results)))


@verifier("IfRegion")
def _if_region(op: ir.Operation) -> None:
    expect_regions(op, 2)
    _check_branch_regions(op, ["then", "else"])


@verifier("CaseRegion")
def _case_region(op: ir.Operation) -> None:
    if not op.regions:
        raise invalid(op, "expects to have at least 1 region")
    _check_branch_regions(op, [f"branch #{index}" for index in range(len(op.regions))])


def _check_branch_regions(op: ir.Operation, labels: Sequence[str]) -> None:
    expect_operands(op, 1)
    for index, label in enumerate(labels):
        block, terminator = single_block(op, index, "tf.Yield")
        if block.arguments:
            raise invalid(op, f"region #{index} should have no arguments")
        _expect_matching(op, (f"{label} result", types_of(terminator.operands)), ("result", types_of(op.results)))


@verifier("While StatelessWhile")
def _while(op: ir.Operation) -> None:
    expect_regions(op, 0)
    condition, body = _loop_function(op, "cond"), _loop_function(op, "body")
    if len(condition.results) != 1:
        raise invalid(op, "requires cond function to have exactly one result")
    _check_loop(op, condition.inputs, body)


def _loop_function(op: ir.Operation, attribute: str) -> ir.FunctionType:
    reference = expect_attribute(op, attribute, ir.SymbolRefAttr)
    if (function := find_function(op, reference)) is None:
        raise invalid(op, f"{attribute} refers to an undefined function : {reference.name}")
    return signature_of(function)


@verifier("WhileRegion")
def _while_region(op: ir.Operation) -> None:
    expect_regions(op, 2)
    (condition, verdict), (body, trip) = (single_block(op, index, "tf.Yield") for index in range(2))
    # After its verdict, the condition may yield the values for the body.
    if len(verdict.operands) not in (1, 1 + len(op.operands)):
        raise invalid(op, "condition should yield a tensor<i1> and forward the arguments")
    if not cast_compatible(verdict.operands[0].type, ir.TensorType((), ir.I1)):
        raise invalid(op, "condition should have a single tensor<i1> result")
    _check_loop(op, types_of(condition.arguments), ir.FunctionType(types_of(body.arguments), types_of(trip.operands)))


def _check_loop(op: ir.Operation, tested: Sequence[ir.Type], body: ir.FunctionType) -> None:
    agree = dtypes_agree if "shape_invariant" in op.attributes else cast_compatible
    entering, leaving = ("input", types_of(op.operands)), ("result", types_of(op.results))
    testing, taken, given = ("condition input", tested), ("body input", body.inputs), ("body result", body.results)
    pairs: list[tuple[Labelled, Labelled]] = [(entering, leaving), (entering, testing), (entering, taken)]
    pairs += [(leaving, testing), (leaving, given), (leaving, taken), (testing, given), (given, taken)]
    for one, other in pairs:
        _expect_matching(op, one, other, (lambda *_: True) if MIXED_DTYPES in op.attributes else agree)


@verifier("Yield")
def _yield(op: ir.Operation) -> None:
    parent = op.parent
    if parent is None or parent.name not in _YIELDED_TO:
        raise invalid(op, f"expects parent op to be one of '{', '.join(_YIELDED_TO)}'")
