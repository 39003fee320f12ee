"""Ops that place a region, or a function, on devices."""

from irtool.dialects.tf import make_cast, make_constant
from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Call, Wrapper

_LENIENT = Trait.ACCEPTS_REFINED_OPERANDS

DIALECT = Dialect(
    "tf_device",
    [
        *alike("cluster launch", "tf_device", traits=[_LENIENT], effects=Effects.NONE, interface=Wrapper(False)),
        OpDef("tf_device.parallel_execute", effects=Effects.NONE, interface=Wrapper()),
        *alike("cluster_func launch_func", "tf_device", effects=Effects.NONE, interface=Call("func", exact_types=True)),
        OpDef("tf_device.return", traits=[Trait.TERMINATOR, _LENIENT], effects=Effects.NONE),
        *alike("receive replicate send", "tf_device", effects=Effects.WRITES),
        OpDef("tf_device.remote_run", effects=Effects.ANY),
    ],
    cast=make_cast,
    constant=make_constant,
)
