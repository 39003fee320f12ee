"""The checks of functions, returns and calls."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    InvalidOpError,
    expect,
    expect_attribute,
    expect_counts,
    expect_operands,
    expect_parent,
    expect_regions,
    find_function,
    first_difference,
    invalid,
    signature_of,
    types_of,
)
from irtool.verifier.dialect_attributes import check_port_attributes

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
    check_port_attributes(op)
    if ir.has_body(op):
        _check_body(op, signature)
    elif ir.is_public(op):
        raise invalid(op, "symbol declaration cannot have public visibility")


def _check_body(function: ir.Operation, signature: ir.FunctionType) -> None:
    arguments = types_of(function.body.arguments)
    if len(arguments) != len(signature.inputs):
        raise invalid(function, f"entry block must have {len(signature.inputs)} arguments to match function signature")
    if (index := first_difference(arguments, signature.inputs)) is not None:
        wanted = f"the type of the corresponding argument in function signature('{signature.inputs[index]}')"
        raise invalid(function, f"type of entry block argument #{index}('{arguments[index]}') must match {wanted}")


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


@verifier("func.constant")
def _constant(op: ir.Operation) -> None:
    expect_counts(op, operands=0, results=1)
    reference = expect_attribute(op, "value", ir.SymbolRefAttr)
    function = find_function(op, reference)
    if function is None:
        raise invalid(op, f"reference to undefined function '{reference.name}'")
    expect(op, signature_of(function) is op.results[0].type, "reference to function with mismatched type")


@verifier("func.call_indirect")
def _call_indirect(op: ir.Operation) -> None:
    expect_regions(op, 0)
    expect_operands(op, 1, or_more=True)
    callee, *arguments = types_of(op.operands)
    if not isinstance(callee, ir.FunctionType):
        raise invalid(op, f"operand #0 must be function type, but got '{callee}'")
    expect(op, callee.inputs == tuple(arguments), "failed to verify that callee input types match argument types")
    expect(op, callee.results == types_of(op.results), "failed to verify that callee result types match result types")
