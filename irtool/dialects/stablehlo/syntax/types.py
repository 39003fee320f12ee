"""The short ways in which StableHLO's forms spell an op's types."""

from irtool import ir
from irtool.dialects.stablehlo.elements import is_complex, real_part
from irtool.dialects.tensor.short_types import Types, only, results_alone, short_types


def _same(shown: Types, count: int) -> tuple[Types, Types]:
    return [only(shown)] * count, shown


def _select(shown: Types, count: int) -> tuple[Types, Types]:
    if len(shown) != 2:
        raise ValueError("expected functional type or list of two types")
    return [shown[0], shown[1], shown[1]], shown[1:]


def _complex(shown: Types, count: int) -> tuple[Types, Types]:
    type = only(shown)
    if not isinstance(type, ir.TensorType) or not is_complex(type.element.text):
        raise ValueError("expected tensor with complex element type")
    return [type.with_element(ir.NamedType(real_part(type.element.text)))] * 2, shown


def _tuple(shown: Types, count: int) -> tuple[Types, Types]:
    type = only(shown)
    if not isinstance(type, ir.TupleType):
        raise ValueError("expected tuple type")
    return type.items, shown


TYPE_FIELDS = {
    "same_type": short_types(results_alone, _same, or_signature=True, grammar="type"),
    "select_types": short_types(lambda operands, results: [*operands[:1], *results], _select, or_signature=True),
    "complex_type": short_types(results_alone, _complex, or_signature=True, grammar="type"),
    "tuple_type": short_types(results_alone, _tuple, grammar="type"),
}
