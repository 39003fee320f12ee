"""Shardy's meshes and shardings, which JAX leaves in its modules."""

from irtool.opdefs.definition import Effects, Trait, alike
from irtool.opdefs.dialect import Dialect

ANNOTATIONS = "propagation_barrier reshard sharding_constraint"
"""Each gives its operand back, and says how it is spread over devices."""

DIALECT = Dialect(
    "sdy",
    alike(f"{ANNOTATIONS} mesh sharding_group", "sdy", traits=[Trait.ACCEPTS_REFINED_OPERANDS], effects=Effects.WRITES),
)
