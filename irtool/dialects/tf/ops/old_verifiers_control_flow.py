"""Calls, branches and loops, with functions or with regions.

MLIR does not declare the `Stateless` ones, but the passes rely on their structure, so these checks take nothing for
granted.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    MIXED_DTYPES,
    InvalidOpError,
    cast_compatible,
    dtypes_agree,
    expect,
    expect_attribute,
    expect_operands,
    expect_regions,
    find_function,
    invalid,
    is_checked,
    is_graph_node,
    named_signature,
    signature_of,
    single_block,
    types_of,
)
from irtool.verifier.types import all_fit, expect_rank, fits

_YIELD = "tf.Yield"
_YIELDED_TO = ("tf.CaseRegion", "tf.IfRegion", "tf.WhileRegion", "tf.GeneratorDatasetRegion")

Labelled = tuple[str, Sequence[ir.Type]]
Agreement = Callable[[ir.Type, ir.Type], bool]


def _is_judged_by_runtime(op: ir.Operation) -> bool:
    return is_graph_node(op) or not is_checked(op)


def _agreement(op: ir.Operation) -> Agreement:
    """The runtime cares less than MLIR does for refs, for what handles hold, and for the shapes in a loop."""
    if MIXED_DTYPES in op.attributes:
        return lambda a, b: True
    if not _is_judged_by_runtime(op):
        return fits
    return dtypes_agree if "shape_invariant" in op.attributes else cast_compatible


def _expect_matching(op: ir.Operation, one: Labelled, other: Labelled) -> None:
    (label, types), (other_label, other_types) = one, other
    if len(types) != len(other_types):
        wanted = f"the same number of values as {other_label}s (size = {len(other_types)})"
        raise invalid(op, f"{label}s (size = {len(types)}) should have {wanted}")
    agree = _agreement(op)
    for index, (a, b) in enumerate(zip(types, other_types, strict=True)):
        if a is not b and not agree(a, b):
            raise invalid(op, f"{label} type {a} is incompatible with {other_label} type {b} at index {index}")


@verifier("LegacyCall PartitionedCall StatefulPartitionedCall TPUPartitionedCall")
def _call(op: ir.Operation) -> None:
    # A TPU call's last operand picks the device.
    passed = op.operands[:-1] if op.name == "tf.TPUPartitionedCall" else op.operands
    prefix, noun = ("", "argument(s)") if op.name == "tf.LegacyCall" else ("@", "arguments")
    wanted = len(named_signature(op, "f", prefix).inputs)
    if len(passed) != wanted:
        name = expect_attribute(op, "f", ir.SymbolRefAttr).name
        problem = f"'args' has {len(passed)} {noun}, but '{prefix}{name}' expects {wanted}"
        raise InvalidOpError(op, f"argument count mismatch: {problem}")


@verifier("BatchFunction")
def _batch_function(op: ir.Operation) -> None:
    named_signature(op, "f")


@verifier("If StatelessIf")
def _if(op: ir.Operation) -> None:
    expect_operands(op, 1, or_more=True)
    names = ("then_branch", "else_branch")
    _check_branches(op, {f"'{name}'": expect_attribute(op, name, ir.SymbolRefAttr) for name in names})


@verifier("Case StatelessCase")
def _case(op: ir.Operation) -> None:
    expect_operands(op, 1, or_more=True)
    listed = expect_attribute(op, "branches", ir.ArrayAttr).items
    branches = {f"branch #{index}": item for index, item in enumerate(listed) if isinstance(item, ir.SymbolRefAttr)}
    if not listed or len(branches) < len(listed):
        constraint = "symbol ref array attribute with at least 1 elements"
        raise invalid(op, f"attribute 'branches' failed to satisfy constraint: {constraint}")
    _check_branch_index(op)
    _check_branches(op, branches)


def _check_branch_index(op: ir.Operation) -> None:
    if not _is_judged_by_runtime(op):
        index = op.operands[0]
        expect_rank(op, index, 0, f"expects 'branch_index' to be a scalar, but got '{index.type}'")


def _check_branches(op: ir.Operation, branches: dict[str, ir.SymbolRefAttr]) -> None:
    expect_regions(op, 0)
    inputs = []
    for label, reference in branches.items():
        function = find_function(op, reference)
        if function is None:
            raise invalid(op, f"expects {label} (@{reference.name}) to point to a defined function")
        signature = signature_of(function)
        _expect_matching(op, (f"{label} input", signature.inputs), ("input", types_of(op.operands[1:])))
        _expect_matching(op, (f"{label} result", signature.results), ("result", types_of(op.results)))
        inputs.append(signature.inputs)
    for index, types in enumerate(zip(*inputs, strict=True)):
        if not all_fit(types) and not _is_judged_by_runtime(op):
            found = ", ".join(map(str, types))
            raise invalid(op, f"expects all branch input type(s) ({found}) at index {index} to be cast compatible")


@verifier("IfRegion")
def _if_region(op: ir.Operation) -> None:
    for index, name in enumerate(("then_branch", "else_branch")):
        _, terminator = single_block(op, index, _YIELD, name)
        if len(terminator.operands) != len(op.results):
            found = f"has {len(terminator.operands)} operands, but region successor needs {len(op.results)} inputs"
            raise invalid(op, f"along control flow edge from Operation {_YIELD} to parent: region branch point {found}")
    _check_branch_regions(op, ["then", "else"])


@verifier("CaseRegion")
def _case_region(op: ir.Operation) -> None:
    expect(op, op.regions, "expects to have at least 1 region")
    _check_branch_index(op)
    _check_branch_regions(op, [f"branch #{index}" for index in range(len(op.regions))])


def _check_branch_regions(op: ir.Operation, labels: Sequence[str]) -> None:
    for index, label in enumerate(labels):
        block, terminator = single_block(op, index, _YIELD, "branches")
        expect(op, not block.arguments, f"region #{index} should have no arguments")
        _expect_matching(op, (f"{label} result", types_of(terminator.operands)), ("result", types_of(op.results)))


@verifier("While StatelessWhile")
def _while(op: ir.Operation) -> None:
    expect_regions(op, 0)
    condition, body = _loop_function(op, "cond"), _loop_function(op, "body")
    expect(op, len(condition.results) == 1, "requires cond function to have exactly one result")
    _check_loop(op, condition.inputs, body)


def _loop_function(op: ir.Operation, attribute: str) -> ir.FunctionType:
    reference = expect_attribute(op, attribute, ir.SymbolRefAttr)
    if (function := find_function(op, reference)) is None:
        raise invalid(op, f"{attribute} refers to an undefined function : {reference.name}")
    return signature_of(function)


@verifier("WhileRegion")
def _while_region(op: ir.Operation) -> None:
    condition, verdict = single_block(op, 0, _YIELD, "cond")
    body, next_values = single_block(op, 1, _YIELD, "body")
    # After its verdict, the condition may yield its arguments for the body.
    if len(verdict.operands) not in (1, 1 + len(condition.arguments)):
        raise invalid(op, "condition should yield a tensor<i1> and forward the arguments")
    if verdict.operands[0].type is not ir.TensorType((), ir.I1):
        raise invalid(op, "condition should have a single tensor<i1> result")
    iteration = ir.FunctionType(types_of(body.arguments), types_of(next_values.operands))
    _check_loop(op, types_of(condition.arguments), iteration)
    if len(verdict.operands) > 1 and verdict.operands[1:] != condition.arguments:
        raise invalid(op, "arguments on condition block aren't forwarded to yield")


def _check_loop(op: ir.Operation, tested: Sequence[ir.Type], body: ir.FunctionType) -> None:
    """What enters the loop never meets what its body gives, so those two need not fit."""
    entering, leaving = ("input", types_of(op.operands)), ("result", types_of(op.results))
    inner: list[Labelled] = [("body result", body.results), ("condition input", tested), ("body input", body.inputs)]
    if "shape_invariant" not in op.attributes:
        _expect_matching(op, entering, leaving)
    for one, other in [(entering, inner[1]), (entering, inner[2]), *combinations([leaving, *inner], 2)]:
        _expect_matching(op, one, other)


@verifier("GeneratorDatasetRegion")
def _generator_region(op: ir.Operation) -> None:
    for index, name in enumerate(("init", "next", "finalize")):
        single_block(op, index, _YIELD, name)


@verifier("Yield")
def _yield(op: ir.Operation) -> None:
    parent = op.parent
    if parent is None or parent.name not in _YIELDED_TO:
        raise invalid(op, f"expects parent op to be one of '{', '.join(_YIELDED_TO)}'")
