"""Calls, branches and loops, with functions or with regions.

MLIR does not declare the `Stateless` ones, so no declaration has been checked when these verifiers run. They check the
whole structure, since passes rely on it.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, drop_yielded
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.parts import verifier
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of
from irtool.rewrite.rewriter import Replacement, without
from irtool.structure.queries import yielded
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
    """How two types must agree. The runtime is more lenient than MLIR about refs, subtypes and a loop's shapes."""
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
def verify_call(op: ir.Operation) -> None:
    # A TPU call's last operand picks the device.
    passed = op.operands[:-1] if op.name == "tf.TPUPartitionedCall" else op.operands
    prefix, noun = ("", "argument(s)") if op.name == "tf.LegacyCall" else ("@", "arguments")
    wanted = len(named_signature(op, "f", prefix).inputs)
    if len(passed) != wanted:
        name = expect_attribute(op, "f", ir.SymbolRefAttr).name
        problem = f"'args' has {len(passed)} {noun}, but '{prefix}{name}' expects {wanted}"
        raise InvalidOpError(op, f"argument count mismatch: {problem}")


@verifier("If StatelessIf")
def verify_if(op: ir.Operation) -> None:
    expect_operands(op, 1, or_more=True)
    names = ("then_branch", "else_branch")
    _check_branches(op, {f"'{name}'": expect_attribute(op, name, ir.SymbolRefAttr) for name in names})


@verifier("Case StatelessCase")
def verify_case(op: ir.Operation) -> None:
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
def verify_if_region(op: ir.Operation) -> None:
    for index, name in enumerate(("then_branch", "else_branch")):
        _, terminator = single_block(op, index, _YIELD, name)
        if len(terminator.operands) != len(op.results):
            found = f"has {len(terminator.operands)} operands, but region successor needs {len(op.results)} inputs"
            raise invalid(op, f"along control flow edge from Operation {_YIELD} to parent: region branch point {found}")
    _check_branch_regions(op, ["then", "else"])


@verifier("CaseRegion")
def verify_case_region(op: ir.Operation) -> None:
    expect(op, op.regions, "expects to have at least 1 region")
    _check_branch_index(op)
    _check_branch_regions(op, [f"branch #{index}" for index in range(len(op.regions))])


def _check_branch_regions(op: ir.Operation, labels: Sequence[str]) -> None:
    for index, label in enumerate(labels):
        block, terminator = single_block(op, index, _YIELD, "branches")
        expect(op, not block.arguments, f"region #{index} should have no arguments")
        _expect_matching(op, (f"{label} result", types_of(terminator.operands)), ("result", types_of(op.results)))


@verifier("While StatelessWhile")
def verify_while(op: ir.Operation) -> None:
    expect_regions(op, 0)
    condition, body = _loop_function(op, "cond"), _loop_function(op, "body")
    expect(op, len(condition.results) == 1, "requires cond function to have exactly one result")
    _check_loop(op, condition.inputs, body)


def _loop_function(op: ir.Operation, name: str) -> ir.FunctionType:
    reference = expect_attribute(op, name, ir.SymbolRefAttr)
    if (function := find_function(op, reference)) is None:
        raise invalid(op, f"{name} refers to an undefined function : {reference.name}")
    return signature_of(function)


@verifier("WhileRegion")
def verify_while_region(op: ir.Operation) -> None:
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
    """Compare the loop's lists of types in pairs, except its operands with its body's results, which may differ."""
    entering, leaving = ("input", types_of(op.operands)), ("result", types_of(op.results))
    inner: list[Labelled] = [("body result", body.results), ("condition input", tested), ("body input", body.inputs)]
    if "shape_invariant" not in op.attributes:
        _expect_matching(op, entering, leaving)
    for one, other in [(entering, inner[1]), (entering, inner[2]), *combinations([leaving, *inner], 2)]:
        _expect_matching(op, one, other)


@verifier("GeneratorDatasetRegion")
def verify_generator_region(op: ir.Operation) -> None:
    for index, name in enumerate(("init", "next", "finalize")):
        single_block(op, index, _YIELD, name)


@verifier("Yield")
def verify_yield(op: ir.Operation) -> None:
    parent = op.parent
    if parent is None or parent.name not in _YIELDED_TO:
        raise invalid(op, f"expects parent op to be one of '{', '.join(_YIELDED_TO)}'")


def chosen_branch(op: ir.Operation, selector: int, count: int) -> int:
    if op.name.endswith(("If", "IfRegion")):
        return 0 if selector else 1
    return selector if 0 <= selector < count else count - 1


def _constant_selector(op: ir.Operation) -> int | None:
    """A condition that is not a scalar is true if it has any element, whatever their values."""
    value, constant = splat_of(op.operands[0]), constant_of(op.operands[0])
    if not isinstance(value, int) or not isinstance(constant, ir.DenseAttr):
        return None
    return value if value or (isinstance(constant.type, ir.TensorType) and not constant.type.shape) else None


def call_branch(op: ir.Operation, selector: int, rewriter: Rewriter) -> ir.Operation:
    """The call that an `If` or a `Case` makes for this value of its first operand."""
    listed = op.attributes.get("branches")
    is_case = isinstance(listed, ir.ArrayAttr)
    branches = (
        listed.items if isinstance(listed, ir.ArrayAttr) else [op.attributes[f"{s}_branch"] for s in ("then", "else")]
    )
    callee = branches[chosen_branch(op, selector, len(branches))]
    callee = callee.symbol if isinstance(callee, ir.FuncAttr) else callee
    # TensorFlow makes every `Case` a call that may be pruned, even if it changes state.
    is_stateful = (
        rewriter.purities.callees_write(op, callee)
        if is_case
        else op.name == "tf.If" and not attribute(op, "is_stateless")
    )
    name = "tf.StatefulPartitionedCall" if is_stateful else "tf.PartitionedCall"
    return derived(rewriter, op, name, op.operands[1:], f=callee, config="", config_proto="", executor_type="")


@canonicalization("Case If")
def fold_constant_branch(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    selector = _constant_selector(op)
    return None if selector is None else call_branch(op, selector, rewriter)


@canonicalization("Case If")
def drop_attributes(op: ir.Operation, rewriter: Rewriter) -> None:
    if "output_shapes" in op.attributes:
        rewriter.set_attribute(op, "output_shapes", None)


def inline_branch(op: ir.Operation, selector: int, rewriter: Rewriter) -> list[ir.Value]:
    """Move the region that runs for this value of the first operand in front of its op."""
    region = op.regions[chosen_branch(op, selector, len(op.regions))]
    values = rewriter.inline(region.blocks[0], before=op)
    return [rewriter.cast(value, result.type) for value, result in zip(values, op.results, strict=True)]


@canonicalization("IfRegion")
def fold_constant_if_region(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    selector = _constant_selector(op)
    return None if selector is None else inline_branch(op, selector, rewriter)


@canonicalization("CaseRegion IfRegion")
def case_or_if_region_eliminate_pass_through(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Drop the results for which every branch yields the same value from outside the op.

    As in TensorFlow, none is dropped if the first branch yields an outside value that another branch does not.
    """
    first, *others = map(yielded, op.regions)
    block = op.regions[0].blocks[0]
    passed = {position: value for position, value in enumerate(first) if _block_of(value) is not block}
    if not passed or any(values[position] is not value for values in others for position, value in passed.items()):
        return None
    for region in op.regions:
        drop_yielded(region, set(passed), rewriter)
    types = without(ir.types_of(op.results), passed)
    smaller = rewriter.create(op.name, op.operands, op.attributes, types=types, regions=rewriter.take_regions(op))
    kept = iter(smaller.results)
    return [passed.get(position) or next(kept) for position in range(len(op.results))]


def _block_of(value: ir.Value) -> ir.Block | None:
    return value.owner.block if isinstance(value.owner, ir.Operation) else value.owner


@canonicalization("WhileRegion")
def while_region_explicit_cast(loop: ir.Operation, rewriter: Rewriter) -> None:
    """An operand can stand for its loop variable only if it has that type."""
    condition, body = (region.blocks[0] for region in loop.regions)
    operands = [
        rewriter.cast(operand, in_body.type) if in_body.type is in_condition.type else operand
        for operand, in_condition, in_body in zip(loop.operands, condition.arguments, body.arguments, strict=True)
    ]
    if operands != loop.operands:
        rewriter.set_operands(loop, operands)


@canonicalization("WhileRegion")
def while_region_eliminate_pass_through(loop: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    condition, body = (region.blocks[0] for region in loop.regions)
    idle = set()
    for position, (operand, result) in enumerate(zip(loop.operands, loop.results, strict=True)):
        variables = (body.arguments[position], condition.arguments[position], result)
        if _behind_identities(yielded(loop.regions[1])[position]) in (operand, variables[0]):
            for variable in variables:
                if variable.type is operand.type:
                    rewriter.replace_uses(variable, operand)
        if not any(variable.users for variable in variables):
            idle.add(position)
    if not idle:
        return None
    drop_yielded(loop.regions[0], {position + 1 for position in idle}, rewriter)
    drop_yielded(loop.regions[1], idle, rewriter)
    for block in (condition, body):
        rewriter.remove_arguments(block, idle)
    operands, types = without(loop.operands, idle), without(ir.types_of(loop.results), idle)
    smaller = rewriter.create(loop.name, operands, loop.attributes, types=types, regions=rewriter.take_regions(loop))
    kept = iter(smaller.results)
    return [None if position in idle else next(kept) for position in range(len(loop.results))]


def _behind_identities(value: ir.Value) -> ir.Value:
    while identity := producer(value, "tf.Identity", "tf.IdentityN"):
        value = identity.operands[value.index]
    return value
