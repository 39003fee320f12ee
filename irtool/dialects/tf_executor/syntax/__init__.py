"""The custom forms of TensorFlow's graphs."""

from irtool.dialects.tf_executor.syntax import islands, routing
from irtool.syntax.dialect import DialectSyntax

SYNTAX = DialectSyntax(
    "tf_executor",
    [*islands.FORMS, *routing.FORMS],
    grammar=islands.GRAMMAR + routing.GRAMMAR,
    builders=[*islands.BUILDERS, *routing.BUILDERS],
)
