"""The checks that an op's declaration implies."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise

from irtool import ir
from irtool.opdefs.declaration import AttributeConstraint, Declaration, PortConstraint, declaration_of
from irtool.verifier.checks import InvalidOpError, expect, expect_operands, expect_regions, expect_results, invalid
from irtool.verifier.types import (
    all_fit,
    broadcast_sizes,
    element,
    elements_fit,
    expect_inferred,
    expect_rank,
    merged,
    shape,
    shapes_agree,
    without_ref,
)

_SEGMENTS = {"operand": ["AttrSizedOperandSegments"], "result": ["AttrSizedResultSegments"]}


def check_structure(op: ir.Operation, declaration: Declaration) -> None:
    """Check that the op has all its parts. Passes rely on that, so even the nodes of a GraphDef must pass."""
    if declaration.regions is not None:
        expect_regions(op, declaration.regions)
    for values, ports, expect_count in (
        (op.results, declaration.results, expect_results),
        (op.operands, declaration.operands, expect_operands),
    ):
        if len(values) != len(ports):
            singles = sum(not port.is_variadic for port in ports)
            expect_count(op, singles, or_more=singles < len(ports))
    for side in ("operand", "result"):
        if _SEGMENTS[side] in declaration.traits:
            _sizes(op, side, declaration)
    for name in declaration.required:
        if name not in op.attributes:
            raise invalid(op, f"requires attribute '{name}'")


def expect_constraints(op: ir.Operation, constraints: Mapping[str, AttributeConstraint]) -> None:
    for name, attribute in op.attributes.entries:
        constraint = constraints.get(name)
        if constraint and not constraint.accepts(attribute):
            raise invalid(op, f"attribute '{name}' failed to satisfy constraint: {constraint.description}")


def check_constraints(op: ir.Operation, declaration: Declaration) -> None:
    expect_constraints(op, declaration.attributes)
    expect_ports(op, "operand", _port_of_each(op, "operand", declaration))
    expect_ports(op, "result", _port_of_each(op, "result", declaration))
    for trait, *arguments in declaration.traits:
        if trait in _TRAITS:
            _TRAITS[trait](op, *arguments)


def grouped(op: ir.Operation, side: str = "operand") -> list[list[ir.Value]]:
    """The operands, or the results, of each port."""
    declaration = declaration_of(op.name)
    assert declaration is not None
    values = op.operands if side == "operand" else op.results
    return [values[start:stop] for start, stop in pairwise(accumulate(_sizes(op, side, declaration), initial=0))]


def _port_of_each(op: ir.Operation, side: str, declaration: Declaration) -> Sequence[PortConstraint]:
    values, ports = (op.operands, declaration.operands) if side == "operand" else (op.results, declaration.results)
    if len(values) == len(ports) and _SEGMENTS[side] not in declaration.traits:
        return ports
    return [port for port, size in zip(ports, _sizes(op, side, declaration), strict=True) for _ in range(size)]


def _sizes(op: ir.Operation, side: str, declaration: Declaration) -> list[int]:
    """How many values each port has. Unless an attribute says, the variadic ones have equal shares."""
    values, ports = (op.operands, declaration.operands) if side == "operand" else (op.results, declaration.results)
    if _SEGMENTS[side] in declaration.traits:
        return _segment_sizes(op, side, len(ports), len(values))
    lists = sum(port.is_variadic for port in ports)
    share = (len(values) - len(ports) + lists) // (lists or 1)
    return [share if port.is_variadic else 1 for port in ports]


def _segment_sizes(op: ir.Operation, side: str, ports: int, count: int) -> list[int]:
    """MLIR drops an attribute of the wrong form, and the sizes are then zeros."""
    name = f"{side}SegmentSizes"
    stated = op.attributes.get(name) or op.attributes.get(f"{side}_segment_sizes")
    elements = stated.elements() if isinstance(stated, ir.DenseArrayAttr) and stated.element is ir.I32 else None
    sizes = [int(size.real) for size in elements] if elements and len(elements) == ports else [0] * ports
    expect(op, min(sizes) >= 0, f"'{name}' attribute cannot have negative elements")
    if sum(sizes) != count:
        total = f"the total size ({sum(sizes)}) specified in attribute '{name}'"
        raise invalid(op, f"{side} count ({count}) does not match with {total}")
    return sizes


def expect_ports(op: ir.Operation, side: str, ports: Sequence[PortConstraint]) -> None:
    """`ports` has a constraint for each operand, or for each result."""
    values = op.operands if side == "operand" else op.results
    for position, port in enumerate(ports):
        if not port.accepts(type := values[position].type):
            raise invalid(op, f"{side} #{position} must be {port.description}, but got '{type}'")


def _values(op: ir.Operation) -> list[ir.Value]:
    return [*op.operands, *op.results]


def _rank(op: ir.Operation, description: str, position: int, rank: int) -> None:
    expect_rank(op, _values(op)[position], rank, f"failed to verify that {description}")


def _cast_compatible(op: ir.Operation, description: str, *positions: int) -> None:
    types = [_values(op)[position].type for position in positions]
    expect(op, all_fit(types), f"failed to verify that {description}")


def _one_element_type(op: ir.Operation, description: str, *positions: int) -> None:
    elements = {element(_values(op)[position].type) for position in positions}
    expect(op, len(elements) == 1, f"failed to verify that {description}")


def _same_shape(op: ir.Operation) -> None:
    expect_operands(op, 1, or_more=True)
    expect(op, shapes_agree(*map(shape, _values(op))), "requires the same shape for all operands and results")


def _same_element(op: ir.Operation) -> None:
    elements = {element(value.type) for value in _values(op)}
    expect(op, len(elements) == 1, "requires the same element type for all operands and results")


def _same_element_but_for_refs(op: ir.Operation) -> None:
    elements = {element(without_ref(value.type)) for value in _values(op)}
    expect(op, len(elements) <= 1, "requires compatible element types for all operands and results")


def _same_type_but_for_refs(op: ir.Operation) -> None:
    """The result's type is also inferred, from the last operand that has a rank, and so may be a ref only with it."""
    _same_shape(op)
    _same_element_but_for_refs(op)
    ranked = [operand for operand in op.operands if shape(operand) is not None] or op.operands[:1]
    expect_inferred(op, [ir.TensorType(merged(*map(shape, ranked)), element(ranked[-1].type))])


def _same_as_result_or_ref(op: ir.Operation) -> None:
    _same_shape(op)
    operand, result = op.operands[0].type, op.results[0].type
    if not elements_fit(operand, result) and not elements_fit(without_ref(operand), result):
        raise InvalidOpError(op, "requires all operands and results to have compatible element types")


def expect_broadcast(op: ir.Operation) -> None:
    """A result may have more axes than its operands, in front."""
    inferred = broadcast_sizes(*[sizes for sizes in map(shape, op.operands) if sizes is not None])
    if inferred is None:
        raise invalid(op, "operands don't have broadcast-compatible shapes")
    for sizes in map(shape, op.results):
        if inferred and sizes is not None and not shapes_agree(sizes[-len(inferred) :], inferred):
            ours, theirs = ("x".join("?" if n is None else str(n) for n in each) for each in (sizes, inferred))
            problem = f"not broadcast compatible with broadcasted operands's shapes '{theirs}'"
            raise invalid(op, f"result type '{ours}' {problem}")


_TRAITS: dict[str, Callable[..., None]] = {
    "CastCompatible": _cast_compatible,
    "OperandsSameAsResultsTypeOrRef": _same_as_result_or_ref,
    "Rank": _rank,
    "ResultsBroadcastableShape": expect_broadcast,
    "SameElementType": _one_element_type,
    "SameOperandsAndResultElementType": _same_element,
    "SameOperandsAndResultElementTypeResolveRef": _same_element_but_for_refs,
    "SameOperandsAndResultShape": _same_shape,
    "SameOperandsAndResultTypeResolveRef": _same_type_but_for_refs,
}
