"""The checks that every op of `stablehlo` and `chlo` goes through, of its traits and its rule, and common others."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.stablehlo.ops.compatibility import dtype, expect_one_element, expect_valid_bounds, shapes_fit
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import plain_attributes, static_shape, tensor_of
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import rule, verifier
from irtool.rewrite.inference import known_tensor
from irtool.shapes import Shape, ShapeError, format_shape
from irtool.verifier.checks import Check, once_per_case, types_of


def check_rule(op: ir.Operation, reads_constants: bool = False, ignored: Sequence[str] = ()) -> None:
    """The op's own rule must accept the types of its operands, and give shapes that fit those of its results."""
    expect_shapes(op, inferred_shapes(op, reads_constants, ignored))


def check_rule_with_constants(op: ir.Operation) -> None:
    check_rule(op, reads_constants=True)


def inferred_shapes(op: ir.Operation, reads_constants: bool = False, ignored: Sequence[str] = ()) -> list[Shape]:
    """A plugin's rule has no say in what is valid, so this asks the built-in one."""
    function = rule.find(op.name) and rule.built_in.get(op.name)
    if function is None:
        return []
    operands = [known_tensor(operand) if reads_constants else tensor_of(operand.type) for operand in op.operands]
    declared = [tensor_of(result.type) for result in op.results]
    attributes = plain_attributes(op.attributes.updated(dict.fromkeys(ignored)) if ignored else op.attributes)
    node = Node(op.name, operands, attributes, [each.dtype for each in declared], declared)
    return [result.shape for result in apply_rule(function, node)]


def expect_shapes(op: ir.Operation, shapes: Sequence[Shape]) -> None:
    for result, shape in zip(op.results, shapes, strict=False):
        if not shapes_fit(ir.TensorType(static_shape(shape), ir.I1), result.type):
            problem = f"has the shape {format_shape(shape)}, but is declared as {result.type}"
            raise ShapeError(f"Result #{result.index} {problem}")


def _one_element_type(op: ir.Operation) -> None:
    expect_one_element("", "Operands and results", *map(dtype, (*op.operands, *op.results)))


def _pairwise_element_types(op: ir.Operation) -> None:
    if list(map(dtype, op.operands)) != list(map(dtype, op.results)):
        raise violation("", "Each operand must have a result of its element type")


def _pairwise_types(op: ir.Operation) -> None:
    if types_of(op.operands) != types_of(op.results):
        raise violation("C1", "Each operand must have a result of its type")


_TRAITS: dict[str, Check] = {
    "CompatibleOperandsAndResultElementType": _one_element_type,
    "CompatibleOperandsAndResultType": _one_element_type,
    "CompatibleOperandsElementType": lambda op: expect_one_element("C1", "Operands", *map(dtype, op.operands)),
    "PairwiseSameOperandAndResultElementType": _pairwise_element_types,
    "PairwiseSameOperandAndResultType": _pairwise_types,
    "SameOperandsElementType": lambda op: expect_one_element("C1", "Operands", *map(dtype, op.operands), exactly=True),
}


def verify(names: str, *own: Check, shapes: Check | None = check_rule, dialect: str = "stablehlo") -> None:
    """Registers the verifier of these ops: their traits, then `shapes`, then their own checks.

    `shapes` is None where StableHLO's own verifier accepts any sizes, so that only a run finds the fault.
    """
    for op in prefixed(dialect, names).split():
        verifier(op)(_in_turn(op, [shapes, *own] if shapes else own))


def _in_turn(name: str, own: Sequence[Check]) -> Check:
    def check(op: ir.Operation) -> None:
        declaration = declaration_of(name)
        assert declaration
        traits = [_TRAITS[trait] for trait, *_ in declaration.traits if trait in _TRAITS]
        try:
            for value in (*op.operands, *op.results):
                expect_valid_bounds(value.type)
            for each in (*traits, *own):
                each(op)
        except ShapeError as error:
            message = str(error)
            raise ShapeError(message[0].lower() + message[1:]) from None

    return check if name == "stablehlo.composite" else once_per_case(check)  # A composite also reads its callee.


def like_result(label: str, operands: slice, exactly: bool = False) -> Check:
    def check(op: ir.Operation) -> None:
        dtypes = map(dtype, (*op.operands[operands], *op.results))
        expect_one_element(label, "The result and its operands", *dtypes, exactly=exactly)

    return check


def gives(label: str, from_operand: Callable[[str], str]) -> Check:
    def check(op: ir.Operation) -> None:
        expected, found = from_operand(dtype(op.operands[0])), dtype(op.results[0])
        expect_one_element(label, "The result and what the operand gives", found, expected)

    return check


def one_type(label: str, what: str, operands: slice) -> Check:
    return lambda op: expect_one_element(label, what, *map(dtype, op.operands[operands]), exactly=True)
