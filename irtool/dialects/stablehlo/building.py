"""What the builder needs to make StableHLO's ops from plain values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from irtool import ir
from irtool.dialects.stablehlo import attributes as own

_GIVE_BOOLEANS = ("compare", "broadcast_compare", "is_finite", "is_inf", "is_neg_inf", "is_pos_inf")
# Nothing but the caller knows their dtypes, or how many results they have.
_NEED_TYPES = """
    bitcast_convert convert uniform_quantize uniform_dequantize fft custom_call composite if case tuple map rng
    get_tuple_element rng_bit_generator top_k batch_norm_training batch_norm_grad
"""


def attribute_readings(dialect: str, value: Any) -> Iterator[ir.Attribute]:
    """A case of an enumeration by its name, a struct as a dictionary, a convolution's layouts as text, or a list."""
    if isinstance(value, str):
        yield from (own.make_enum(dialect, mnemonic, value) for mnemonic, cases in own.ENUMS.items() if value in cases)
        if "->" in value:
            yield ir.OpaqueAttr(f"#{dialect}.conv<{own.spell_convolution(own.read_convolution(value))}>")
    elif isinstance(value, Mapping):
        for mnemonic, fields in own.STRUCTS.items():
            if value.keys() <= fields.keys():
                yield ir.OpaqueAttr(own.spell_struct(dialect, mnemonic, {**fields, **value}))
    elif isinstance(value, list | tuple):
        yield from map(ir.ArrayAttr, zip(*[attribute_readings(dialect, item) for item in value], strict=False))


def result_dtypes(op: str, operands: Sequence[str]) -> Sequence[str]:
    """Nothing, if the operands' dtypes do not say."""
    name = op.partition(".")[2]
    if name in _NEED_TYPES.split() or not operands:
        return []
    if name in _GIVE_BOOLEANS:
        return ["i1"]
    if name in ("select", "broadcast_select"):
        return operands[1:2]
    if name in ("abs", "real", "imag"):
        return [operands[0].removeprefix("complex<").removesuffix(">")]
    if name in ("complex", "broadcast_complex"):
        return [f"complex<{operands[0]}>"]
    if name in ("reduce", "reduce_window", "scatter"):
        return operands[: len(operands) // 2]
    if name in ("sort", "while", "optimization_barrier"):
        return operands
    return ["i32"] if name == "get_dimension_size" else operands[:1]
