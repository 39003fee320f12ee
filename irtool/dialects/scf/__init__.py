"""Structured control flow: counted loops, while loops and conditionals, whose regions see the values around them."""

from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect
from irtool.opdefs.interfaces import Branch, RegionLoop

DIALECT = Dialect(
    "scf",
    [
        OpDef("scf.for", interface=RegionLoop(is_counted=True)),
        OpDef("scf.while", interface=RegionLoop(is_counted=False)),
        OpDef("scf.if", effects=Effects.NONE, interface=Branch(is_boolean=True, exact_types=True)),
        *alike("condition yield", "scf", traits=[Trait.TERMINATOR], effects=Effects.NONE),
    ],
)
