"""StableHLO's text."""

from irtool import ir
from irtool.dialects.stablehlo.elements import is_integer
from irtool.dialects.stablehlo.syntax import fields, irregular
from irtool.dialects.stablehlo.syntax.attributes import read_attribute
from irtool.dialects.stablehlo.syntax.regular import own_forms, shared_forms
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax

GRAMMAR = fields.GRAMMAR + irregular.CONSTANT_GRAMMAR + irregular.GRAMMAR + "members: maybe_separated{type}\n"


def _name_constant(op: ir.Operation, is_old: bool) -> list[str]:
    type = op.results[0].type if op.results else None
    return ["c" if isinstance(type, ir.TensorType) and is_integer(type.element.text) else "cst"]


def _read_type(reader: Reader, text: str) -> ir.Type | None:
    """The members of a future may be aliases, which the printed module would lack."""
    if not text.startswith("!stablehlo.future<"):
        return None
    members = reader.parse_text(SYNTAX, "members", text.removeprefix("!stablehlo.future<")[:-1])
    return ir.NamedType(f"!stablehlo.future<{', '.join(map(str, members))}>")


SYNTAX: DialectSyntax = DialectSyntax(
    "stablehlo",
    [*shared_forms("stablehlo"), *own_forms(), *irregular.FORMS],
    grammar=GRAMMAR,
    builders=irregular.BUILDERS,
    result_names={"stablehlo.constant": _name_constant},
    read_attribute=read_attribute,
    read_type=_read_type,
    starts=["members"],
    lists_booleans=True,
)
