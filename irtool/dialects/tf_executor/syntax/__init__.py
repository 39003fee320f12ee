"""The custom forms of TensorFlow's graphs."""

from irtool import ir
from irtool.dialects.tf_executor.syntax import islands, routing
from irtool.syntax.context import Reader
from irtool.syntax.dialect import DialectSyntax


def read_type(reader: Reader, text: str) -> ir.Type:
    for type in ir.CONTROL, ir.TOKEN:
        if text == type.text:
            return type
    raise ValueError(f"unknown tf_executor type: {text.removeprefix('!tf_executor.')[:40]}")


SYNTAX = DialectSyntax(
    "tf_executor",
    [*islands.FORMS, *routing.FORMS],
    grammar=islands.GRAMMAR + routing.GRAMMAR,
    builders=[*islands.BUILDERS, *routing.BUILDERS],
    read_type=read_type,
)
