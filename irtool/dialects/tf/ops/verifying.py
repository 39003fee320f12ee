"""What the families' verifiers share. They run once an op's declaration holds, so attributes are of their kinds."""

from typing import Any

from irtool import ir
from irtool.opdefs.conversion import is_ref, plain_value
from irtool.opdefs.registry import definition_of
from irtool.structure.queries import constant_of
from irtool.syntax.attribute_printer import print_attribute
from irtool.verifier.checks import expect
from irtool.verifier.types import known_shape


def attribute(op: ir.Operation, name: str) -> Any:
    """The plain value, or the registry's default."""
    if name in op.attributes:
        return plain_value(op.attributes[name])
    signature = definition_of(op.name).signature
    return signature.defaults.get(name) if signature else None


def constant_text(value: ir.Value) -> str:
    return print_attribute(constant_of(value) or ir.UNIT)


def expect_floats(op: ir.Operation, value: ir.Value, rank: int, message: str) -> None:
    """An unranked value passes. A ranked one may not be a ref."""
    sizes = known_shape(value)
    expect(op, sizes is None or (len(sizes) == rank and not is_ref(value.type)), message)
