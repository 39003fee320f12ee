"""`mhlo`'s text. It has some of StableHLO's forms, and holds as tensors the lists that those show."""

from irtool import ir
from irtool.dialects.mhlo import UNARY
from irtool.dialects.stablehlo.syntax import GRAMMAR, irregular, scan
from irtool.dialects.stablehlo.syntax.attributes import read_attribute
from irtool.dialects.stablehlo.syntax.regular import ELEMENTWISE, PLAIN, forms, shared_forms
from irtool.dialects.tensor.short_types import implied_result
from irtool.syntax.dialect import DialectSyntax
from irtool.syntax.templates import template

_OWN = {
    f"{UNARY} copy mulhi": ELEMENTWISE,
    "add_dependency bitcast": PLAIN,
    "minimum_broadcast_shapes": " {operands}{attributes} : {operand_types} -> {result_types}",
    "topk": "({operand}, k = {k:integer}(?, largest = {largest:boolean}?)){attributes} : {operand_types}"
    " -> ({result_types})",
    "trace": " {operand}, {tag:string}{attributes} : {operand_types}",
}
_RNG_STATE = template(
    "xla.rng_get_and_update_state",
    "{attributes}{state}",
    {"state": implied_result(ir.TensorType((2,), ir.NamedType("ui64")))},
)

SYNTAX = DialectSyntax(
    "mhlo",
    [*shared_forms("mhlo"), *forms("mhlo", _OWN), _RNG_STATE, *irregular.FORMS, scan.FORM],
    grammar=GRAMMAR + scan.GRAMMAR,
    builders=[*irregular.BUILDERS, scan.scan],
    read_attribute=read_attribute,
)
