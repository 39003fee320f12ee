"""The forms of Shardy's mesh and annotations, which show an attribute without its name."""

from irtool import ir
from irtool.dialects.stablehlo.syntax.fields import SYMBOL_NAME
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.op_printer import Printer
from irtool.syntax.template_fields import Kind
from irtool.syntax.templates import template


def _body_of(prefix: str) -> Kind:
    def write(printer: Printer, attribute: ir.Attribute) -> str | None:
        text = attribute.text if isinstance(attribute, ir.OpaqueAttr) else ""
        return text.removeprefix(prefix) if text.startswith(f"{prefix}<") else None

    return Kind("body", lambda reader, body: ir.OpaqueAttr(prefix + body), write)


_KINDS = {"mesh": _body_of("#sdy.mesh"), "name": SYMBOL_NAME, "sharding": _body_of("#sdy.sharding")}
_TEMPLATES = {
    "mesh": " {sym_name:name} = {mesh:mesh}{attributes}",
    "reshard sharding_constraint": " {operand} {sharding:sharding}{attributes} : {type}",
    "sharding_group": " {operand} group_id={group_id:integer}{attributes} : {operand_types}",
}

SYNTAX = DialectSyntax("sdy", [template(ops, text, kinds=_KINDS) for ops, text in _TEMPLATES.items()])
