"""MLIR's own dialects: builtin, func, cf, arith and tensor."""

from collections.abc import Sequence

from irtool import ir
from irtool.syntax.op_forms import is_registered
from irtool.verifier.checks import (
    Check,
    InvalidOpError,
    Symbols,
    cast_compatible,
    expect_attribute,
    expect_operands,
    expect_parent,
    expect_regions,
    expect_results,
    expect_terminator,
    find_function,
    invalid,
    signature_of,
    types_of,
)

_TERMINATORS = frozenset({"func.return", "cf.br", "cf.cond_br", "cf.switch", "tf_device.return"})
_VISIBILITIES = ("public", "private", "nested")
_BINARY_ARITHMETIC = (
    *("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"),
    *("addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"),
    *("andi", "ori", "xori", "shli", "shrsi", "shrui", "maxsi", "maxui", "minsi", "minui"),
)


def _expect_counts(op: ir.Operation, operands: int, results: int, regions: int = 0) -> None:
    expect_regions(op, regions)
    expect_results(op, results)
    expect_operands(op, operands)


def check_module(op: ir.Operation, _: Symbols) -> None:
    _expect_counts(op, operands=0, results=0, regions=1)
    if len(op.regions[0].blocks) != 1:
        raise invalid(op, "Operations with a 'SymbolTable' must have exactly one block")
    if op.body.arguments:
        raise invalid(op, "region should have no arguments")
    seen: Symbols = {}
    for symbol in op.body:
        name = ir.symbol_name(symbol)
        if name is not None and seen.setdefault(name, symbol) is not symbol:
            note = (seen[name], "see existing symbol definition here")
            raise InvalidOpError(symbol, f"redefinition of symbol named '{name}'", note)


def _function(op: ir.Operation, _: Symbols) -> None:
    _expect_counts(op, operands=0, results=0, regions=1)
    expect_attribute(op, "sym_name", ir.StringAttr)
    signature = signature_of(op)
    if (parent := op.parent) and (parent.name == "func.func" or parent.name.startswith(("tf.", "tf_"))):
        raise invalid(op, "symbol's parent must have the SymbolTable trait")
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
    if (index := _first_difference(arguments, signature.inputs)) is not None:
        wanted = f"the type of the corresponding argument in function signature('{signature.inputs[index]}')"
        raise invalid(function, f"type of entry block argument #{index}('{arguments[index]}') must match {wanted}")
    for block in function.regions[0].blocks:
        last = block.last
        if last is None:
            raise InvalidOpError(function, "empty block: expect at least a terminator")
        if last.name not in _TERMINATORS and is_registered(last.name):
            raise InvalidOpError(last, f"block with no terminator, has '{last.name}'")


def _first_difference(found: Sequence[ir.Type], wanted: Sequence[ir.Type]) -> int | None:
    return next((index for index, type in enumerate(found) if type is not wanted[index]), None)


def _return(op: ir.Operation, _: Symbols) -> None:
    expect_terminator(op)
    function = expect_parent(op, "func.func")
    found, wanted, name = types_of(op.operands), ir.function_type(function).results, ir.symbol_name(function)
    if len(found) != len(wanted):
        raise invalid(op, f"has {len(found)} operands, but enclosing function (@{name}) returns {len(wanted)}")
    if (index := _first_difference(found, wanted)) is not None:
        problem = f"('{found[index]}') doesn't match function result type ('{wanted[index]}')"
        raise InvalidOpError(op, f"type of return operand {index} {problem} in function @{name}")


def _call(op: ir.Operation, symbols: Symbols) -> None:
    expect_regions(op, 0)
    reference = expect_attribute(op, "callee", ir.SymbolRefAttr)
    callee = find_function(symbols, reference)
    if callee is None:
        raise invalid(op, f"'{reference.name}' does not reference a valid function")
    signature, operands, results = ir.function_type(callee), types_of(op.operands), types_of(op.results)
    if len(operands) != len(signature.inputs):
        raise invalid(op, "incorrect number of operands for callee")
    if (index := _first_difference(operands, signature.inputs)) is not None:
        problem = f"expected operand type '{signature.inputs[index]}', but provided '{operands[index]}'"
        raise invalid(op, f"operand type mismatch: {problem} for operand number {index}")
    if len(results) != len(signature.results):
        raise invalid(op, "incorrect number of results for callee")
    if (index := _first_difference(results, signature.results)) is not None:
        notes = [("      op", results), ("function", signature.results)]
        listed = [(op, f"{side} result types: " + ", ".join(f"'{type}'" for type in types)) for side, types in notes]
        raise invalid(op, f"result type mismatch at index {index}", *listed)


def _branch(op: ir.Operation, _: Symbols) -> None:
    _check_edges(op, [op.operands])


def _conditional_branch(op: ir.Operation, _: Symbols) -> None:
    expect_operands(op, 1, or_more=True)
    if op.operands[0].type is not ir.I1:
        raise invalid(op, f"operand #0 must be 1-bit signless integer, but got '{op.operands[0].type}'")
    segments = op.attributes.get("operandSegmentSizes")
    sizes = segments.elements() if isinstance(segments, ir.DenseArrayAttr) else None
    first = sizes[1] if sizes and len(sizes) == 3 else len(op.successors[0].arguments) if op.successors else 0
    end = 1 + int(first.real)
    _check_edges(op, [op.operands[1:end], op.operands[end:]])


def _check_edges(op: ir.Operation, passed: Sequence[Sequence[ir.Value]]) -> None:
    expect_terminator(op)
    if len(op.successors) != len(passed):
        raise invalid(op, f"requires {len(passed)} successors but found {len(op.successors)}")
    for number, (target, values) in enumerate(zip(op.successors, passed, strict=True)):
        if len(values) != len(target.arguments):
            problem = f"for successor #{number}, but target block has {len(target.arguments)}"
            raise InvalidOpError(op, f"branch has {len(values)} operands {problem}")
        if (index := _first_difference(types_of(values), types_of(target.arguments))) is not None:
            raise InvalidOpError(op, f"type mismatch for bb argument #{index} of successor #{number}")


def _constant(op: ir.Operation, _: Symbols) -> None:
    _expect_counts(op, operands=0, results=1)
    value = expect_attribute(op, "value", ir.Attribute)
    if isinstance(value, ir.ElementsAttr | ir.IntegerAttr | ir.FloatAttr) and value.type is not op.results[0].type:
        raise invalid(op, "failed to verify that all of {value, result} have same type")


def _binary_arithmetic(op: ir.Operation, _: Symbols) -> None:
    _expect_counts(op, operands=2, results=1)
    if not all(cast_compatible(operand.type, op.results[0].type) for operand in op.operands):
        raise invalid(op, "requires the same type for all operands and results")


def _tensor_cast(op: ir.Operation, _: Symbols) -> None:
    _expect_counts(op, operands=1, results=1)
    source, target = op.operands[0].type, op.results[0].type
    if not isinstance(source, ir.TensorType) or not cast_compatible(source, target):
        raise invalid(op, f"operand type '{source}' and result type '{target}' are cast incompatible")


CHECKS: dict[str, Check] = {
    "builtin.module": check_module,
    "func.func": _function,
    "func.return": _return,
    "func.call": _call,
    "cf.br": _branch,
    "cf.cond_br": _conditional_branch,
    "arith.constant": _constant,
    **{f"arith.{name}": _binary_arithmetic for name in _BINARY_ARITHMETIC},
    "tensor.cast": _tensor_cast,
}
