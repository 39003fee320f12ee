"""The custom form of a tensor's cast."""

from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.templates import template

SYNTAX = DialectSyntax(
    "tensor",
    [template("cast", " {operand}{attributes} : {operand_types} to {result_types}")],
    result_names={"tensor.cast": lambda op, is_old: [] if is_old else ["cast"]},
)
