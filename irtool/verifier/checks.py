"""What the checks of all dialects share. The messages are MLIR's, since users' tests match them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from irtool import ir
from irtool.opdefs.conversion import dtype_of, tensor_of
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.shapes.lattice import compatible
from irtool.structure.queries import has_trait, symbol_table_around

Check = Callable[[ir.Operation], None]
Note = tuple[ir.Operation, str]
Kind = TypeVar("Kind", bound=ir.Attribute)

_CONSTRAINTS: dict[type, str] = {
    ir.ArrayAttr: "array attribute",
    ir.IntegerAttr: "integer attribute",
    ir.StringAttr: "string attribute",
    ir.SymbolRefAttr: "symbol reference attribute",
    ir.TypeAttr: "type attribute",
}

MIXED_DTYPES = "_mixed_dtypes"
"""Marks an imported loop whose functions take other dtypes than it does. TensorFlow builds and saves such graphs."""

GRAPH_VERSIONS = "tf.versions"
"""The attribute of a module that was a GraphDef."""

CHECKS_OF_CASES: set[Check] = set()


class Verification(NamedTuple):
    """`tables` has the symbols of each symbol table, and `searches` what `any_op_has` has found."""

    module: ir.Module
    tables: dict[ir.Operation, dict[str, ir.Operation]]
    searches: dict[str, bool]


_VERIFICATION: ContextVar[Verification] = ContextVar("the verification under way")


@contextmanager
def verifying(module: ir.Module) -> Iterator[None]:
    """A context in which checks, which take only an op, can find its module and its symbols."""
    token = _VERIFICATION.set(Verification(module, {}, {}))
    try:
        yield
    finally:
        _VERIFICATION.reset(token)


class InvalidOpError(Exception):
    """For some faults MLIR reports a second error, the `sequel`."""

    def __init__(self, op: ir.Operation, message: str, *notes: Note, sequel: str = "") -> None:
        self.op, self.message, self.notes, self.sequel = op, message, notes, sequel


def invalid(op: ir.Operation, message: str, *notes: Note, sequel: str = "") -> InvalidOpError:
    """A fault whose message starts with the op's name."""
    return InvalidOpError(op, f"'{op.name}' op {message}", *notes, sequel=sequel)


def expect(op: ir.Operation, condition: object, message: str) -> None:
    if not condition:
        raise invalid(op, message)


def once_per_case(check: Check) -> Check:
    """Marks a check that reads only an op's name, attributes, types, constant operands and its regions' signatures.

    Ops that are alike in those share one run.
    """
    CHECKS_OF_CASES.add(check)
    return check


def is_checked(op: ir.Operation) -> bool:
    """Whether the verifier knows the op. Of the ops with a signature, MLIR knows only those that it declares."""
    definition = definition_of(op.name)
    return definition.is_defined and (definition.signature is None or declaration_of(op.name) is not None)


def is_graph_node(op: ir.Operation) -> bool:
    """Whether the op comes from a GraphDef. Importers give each node a device, which outlasts its island."""
    parent = op.parent
    if parent is None or GRAPH_VERSIONS not in _VERIFICATION.get().module.operation.attributes:
        return False
    is_in_graph = has_trait(parent, Trait.GRAPH) or has_trait(parent.parent, Trait.GRAPH)
    return is_in_graph or "device" in op.attributes or op.location is not None


def module_memos() -> dict[object, Any]:
    return _VERIFICATION.get().module.memos


def any_op_has(attribute: str) -> bool:
    module, _, searches = _VERIFICATION.get()
    if attribute not in searches:
        searches[attribute] = any(attribute in op.attributes for op in module.walk())
    return searches[attribute]


def first_difference(found: Sequence[ir.Type], wanted: Sequence[ir.Type]) -> int | None:
    return next((index for index, type in enumerate(found) if type is not wanted[index]), None)


def types_of(values: Sequence[ir.Value]) -> tuple[ir.Type, ...]:
    return tuple([value.type for value in values])


def expect_operands(op: ir.Operation, count: int, *, or_more: bool = False) -> None:
    found = len(op.operands)
    if or_more and found < count:
        raise invalid(op, f"expected {count} or more operands, but found {found}")
    if not or_more and found != count:
        few = {0: "requires zero operands", 1: "requires a single operand"}
        raise invalid(op, few.get(count, f"expected {count} operands, but found {found}"))


def expect_results(op: ir.Operation, count: int, *, or_more: bool = False) -> None:
    if or_more and len(op.results) < count:
        raise invalid(op, f"expected {count} or more results")
    if not or_more and len(op.results) != count:
        few = {0: "requires zero results", 1: "requires one result"}
        raise invalid(op, few.get(count, f"expected {count} results"))


def expect_regions(op: ir.Operation, count: int) -> None:
    if len(op.regions) != count:
        few = {0: "requires zero regions", 1: "requires one region"}
        raise invalid(op, few.get(count, f"expected {count} regions"))


def expect_counts(op: ir.Operation, operands: int, results: int, regions: int = 0) -> None:
    expect_regions(op, regions)
    expect_results(op, results)
    expect_operands(op, operands)


def expect_attribute(op: ir.Operation, name: str, kind: type[Kind]) -> Kind:
    attribute = op.attributes.get(name)
    if attribute is None:
        raise invalid(op, f"requires attribute '{name}'")
    if not isinstance(attribute, kind):
        raise invalid(op, f"attribute '{name}' failed to satisfy constraint: {_CONSTRAINTS[kind]}")
    return attribute


def expect_parent(op: ir.Operation, name: str) -> ir.Operation:
    region = op.block.region if op.block else None
    parent = region.parent if region else None
    if parent is None or parent.name != name:
        raise invalid(op, f"expects parent op '{name}'")
    return parent


def single_block(
    op: ir.Operation, index: int, terminator: str | None = None, name: str = ""
) -> tuple[ir.Block, ir.Operation]:
    """The only block of a region, and the op that ends it. `name` is what MLIR calls the region."""
    blocks = op.regions[index].blocks
    if len(blocks) > 1:
        raise invalid(op, f"expects region #{index} to have 0 or 1 blocks")
    if not blocks:
        region = f"region #{index} ('{name}')" if name else f"region #{index}"
        raise invalid(op, f"{region} failed to verify constraint: region with 1 blocks")
    last = blocks[0].last
    if last is None:
        raise invalid(op, "expects a non-empty block")
    if terminator and last.name != terminator:
        expect_to_end_block(last)
        if has_trait(last, Trait.TERMINATOR) and (check := definition_of(last.name).verify):
            check(last)  # MLIR reports the misplaced terminator's own fault first.
        note = (op, f"in custom textual format, the absence of terminator implies '{terminator}'")
        raise invalid(op, f"expects regions to end with '{terminator}', found '{last.name}'", note)
    return blocks[0], last


def expect_to_end_block(last: ir.Operation) -> None:
    if not has_trait(last, Trait.TERMINATOR) and is_checked(last):
        raise InvalidOpError(last, f"block with no terminator, has '{last.name}'")


def symbols_around(op: ir.Operation) -> dict[str, ir.Operation]:
    """The symbols of the nearest symbol table that holds `op`."""
    table = symbol_table_around(op)
    if table is None:
        return {}
    tables = _VERIFICATION.get().tables
    if table not in tables:
        tables[table] = ir.symbol_table(table)
    return tables[table]


def find_function(op: ir.Operation, reference: ir.Attribute) -> ir.Operation | None:
    """The function that `reference` names. Its signature is checked here, as it may stand later in the text."""
    function = ir.resolve(symbols_around(op), reference)
    if function is None or not has_trait(function, Trait.FUNCTION):
        return None
    signature_of(function)
    return function


def named_signature(op: ir.Operation, attribute: str, prefix: str = "") -> ir.FunctionType:
    """`prefix` stands before the function's name in the message."""
    reference = expect_attribute(op, attribute, ir.SymbolRefAttr)
    function = find_function(op, reference)
    if function is None:
        raise InvalidOpError(op, f"'{attribute}' attribute refers to an undefined function: {prefix}{reference.name}")
    return signature_of(function)


def signature_of(function: ir.Operation) -> ir.FunctionType:
    signature = expect_attribute(function, "function_type", ir.TypeAttr).value
    if not isinstance(signature, ir.FunctionType):
        problem = "failed to satisfy constraint: type attribute of function type"
        raise invalid(function, f"attribute 'function_type' {problem}")
    return signature


def dtypes_agree(a: ir.Type, b: ir.Type) -> bool:
    """Refs and the subtypes of handles make no difference."""
    if not isinstance(a, ir.TensorType) or not isinstance(b, ir.TensorType):
        return a is b
    return dtype_of(a.element) == dtype_of(b.element)


@lru_cache(maxsize=4096)
def cast_compatible(a: ir.Type, b: ir.Type) -> bool:
    """Whether one value could have both types, whatever their refs and subtypes."""
    return dtypes_agree(a, b) and compatible(tensor_of(a).shape, tensor_of(b).shape)
