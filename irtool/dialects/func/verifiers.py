"""The checks of functions, returns and calls."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.parts import verifier
from irtool.structure.queries import has_trait
from irtool.verifier.checks import (
    InvalidOpError,
    expect_attribute,
    expect_counts,
    expect_parent,
    expect_regions,
    find_function,
    first_difference,
    invalid,
    is_checked,
    signature_of,
    types_of,
)

_VISIBILITIES = ("public", "private", "nested")


@verifier("func.func")
def _function(op: ir.Operation) -> None:
    expect_counts(op, operands=0, results=0, regions=1)
    expect_attribute(op, "sym_name", ir.StringAttr)
    signature = signature_of(op)
    if "sym_visibility" in op.attributes:
        visibility = expect_attribute(op, "sym_visibility", ir.StringAttr).value
        if visibility not in _VISIBILITIES:
            choices = '["public", "private", "nested"]'
            raise invalid(op, f'visibility expected to be one of {choices}, but got "{visibility}"')
    _check_attribute_list(op, "arg_attrs", "argument", len(signature.inputs))
    _check_attribute_list(op, "res_attrs", "result", len(signature.results))
    if ir.has_body(op):
        _check_body(op, signature)
    elif ir.is_public(op):
        raise invalid(op, "symbol declaration cannot have public visibility")


def _check_attribute_list(function: ir.Operation, name: str, side: str, count: int) -> None:
    if name not in function.attributes:
        return
    items = expect_attribute(function, name, ir.ArrayAttr).items
    if not all(isinstance(item, ir.DictAttr) for item in items):
        raise invalid(function, f"attribute '{name}' failed to satisfy constraint: Array of dictionary attributes")
    if len(items) != count:
        wanted = f"to have the same number of elements as the number of function {side}s"
        raise invalid(function, f"expects {side} attribute array {wanted}, got {len(items)}, but expected {count}")


def _check_body(function: ir.Operation, signature: ir.FunctionType) -> None:
    arguments = types_of(function.body.arguments)
    if len(arguments) != len(signature.inputs):
        raise invalid(function, f"entry block must have {len(signature.inputs)} arguments to match function signature")
    if (index := first_difference(arguments, signature.inputs)) is not None:
        wanted = f"the type of the corresponding argument in function signature('{signature.inputs[index]}')"
        raise invalid(function, f"type of entry block argument #{index}('{arguments[index]}') must match {wanted}")
    for block in function.regions[0].blocks:
        last = block.last
        if last is None:
            raise InvalidOpError(function, "empty block: expect at least a terminator")
        if not has_trait(last, Trait.TERMINATOR) and is_checked(last):
            raise InvalidOpError(last, f"block with no terminator, has '{last.name}'")


@verifier("func.return")
def _return(op: ir.Operation) -> None:
    function = expect_parent(op, "func.func")
    found, wanted, name = types_of(op.operands), ir.function_type(function).results, ir.symbol_name(function)
    if len(found) != len(wanted):
        raise invalid(op, f"has {len(found)} operands, but enclosing function (@{name}) returns {len(wanted)}")
    if (index := first_difference(found, wanted)) is not None:
        problem = f"('{found[index]}') doesn't match function result type ('{wanted[index]}')"
        raise InvalidOpError(op, f"type of return operand {index} {problem} in function @{name}")


@verifier("func.call")
def _call(op: ir.Operation) -> None:
    expect_regions(op, 0)
    reference = expect_attribute(op, "callee", ir.SymbolRefAttr)
    callee = find_function(op, reference)
    if callee is None:
        raise invalid(op, f"'{reference.name}' does not reference a valid function")
    signature, operands, results = ir.function_type(callee), types_of(op.operands), types_of(op.results)
    if len(operands) != len(signature.inputs):
        raise invalid(op, "incorrect number of operands for callee")
    if (index := first_difference(operands, signature.inputs)) is not None:
        problem = f"expected operand type '{signature.inputs[index]}', but provided '{operands[index]}'"
        raise invalid(op, f"operand type mismatch: {problem} for operand number {index}")
    if len(results) != len(signature.results):
        raise invalid(op, "incorrect number of results for callee")
    if (index := first_difference(results, signature.results)) is not None:
        notes = [("      op", results), ("function", signature.results)]
        listed = [(op, f"{side} result types: " + ", ".join(f"'{type}'" for type in types)) for side, types in notes]
        raise invalid(op, f"result type mismatch at index {index}", *listed)
