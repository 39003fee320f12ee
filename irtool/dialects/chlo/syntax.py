"""`chlo`'s text."""

from irtool.dialects.chlo import BINARY, BROADCASTING, UNARY
from irtool.dialects.stablehlo.syntax import irregular, scan
from irtool.dialects.stablehlo.syntax.attributes import read_attribute
from irtool.syntax.dialect import DialectSyntax, Form
from irtool.syntax.templates import template

SYNTAX = DialectSyntax(
    "chlo",
    [
        template(f"{BINARY} {UNARY}", " {operands}{attributes} : {operand_types} -> {result_types}"),
        template(f"{BROADCASTING} broadcast_select", " {operands}{attributes} : {signature}"),
        template("top_k", "({operand}, k = {k:integer}){attributes} : {operand_types} -> ({result_types})"),
        Form("CONSTANT", "constant", irregular.print_constant),
        scan.FORM,
    ],
    grammar=irregular.CONSTANT_GRAMMAR + scan.GRAMMAR,
    builders=[irregular.constant, irregular.unquoted_generic, scan.scan],
    read_attribute=read_attribute,
)
