"""XLA's own dialect, from which StableHLO was drawn. It has StableHLO's ops, and a few more."""

from functools import partial

from irtool.dialects.stablehlo import bounds, building, make_cast, make_constant
from irtool.dialects.stablehlo.definitions import definitions
from irtool.dialects.stablehlo.targets import unknown_custom_call
from irtool.opdefs.definition import Effects, Trait, alike
from irtool.opdefs.dialect import BoundsEncoding, Dialect

UNARY = "acos acosh asin asinh atanh cosh erf sinh"

DIALECT = Dialect(
    "mhlo",
    [
        *definitions("mhlo"),
        *alike(f"{UNARY} mulhi topk", "mhlo", traits=[Trait.ACCEPTS_REFINED_OPERANDS], effects=Effects.NONE),
        *alike("bitcast copy minimum_broadcast_shapes stochastic_convert", "mhlo", effects=Effects.NONE),
    ],
    cast=partial(make_cast, dialect="mhlo"),
    constant=partial(make_constant, dialect="mhlo"),
    bounds=BoundsEncoding(bounds.read, partial(bounds.spell, dialect="mhlo")),
    is_compiled=True,
    unchecked=unknown_custom_call,
    attribute_readings=partial(building.attribute_readings, "mhlo"),
    result_dtypes=building.result_dtypes,
)
