"""StableHLO, the ops that JAX and other front ends of XLA emit."""

from functools import partial

from irtool import ir
from irtool.dialects.stablehlo import bounds, building
from irtool.dialects.stablehlo.definitions import definitions
from irtool.dialects.stablehlo.targets import unknown_custom_call
from irtool.opdefs.dialect import BoundsEncoding, Dialect


def make_cast(value: ir.Value, type: ir.Type, dialect: str = "stablehlo") -> ir.Operation | None:
    if not isinstance(type, ir.TensorType) or type.shape is None or not _can_convert(type.element.text):
        return None
    if not isinstance(value.type, ir.TensorType) or value.type.shape is None:
        return None
    return ir.Operation(f"{dialect}.convert", [value], [type])


def make_constant(value: ir.Attribute, type: ir.Type, dialect: str = "stablehlo") -> ir.Operation | None:
    if not isinstance(value, ir.ElementsAttr) or value.type is not type:
        return None
    return ir.Operation(f"{dialect}.constant", [], [type], ir.DictAttr.of({"value": value}))


def _can_convert(element: str) -> bool:
    return element.startswith(("!quant.", "complex", "bf", "f", "ui", "i")) and element != "index"


DIALECT = Dialect(
    "stablehlo",
    definitions("stablehlo"),
    cast=make_cast,
    constant=make_constant,
    bounds=BoundsEncoding(bounds.read, bounds.spell),
    is_compiled=True,
    unchecked=unknown_custom_call,
    is_complete=True,
    attribute_readings=partial(building.attribute_readings, "stablehlo"),
    result_dtypes=building.result_dtypes,
)
