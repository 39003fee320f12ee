"""Shardy's meshes and shardings, which JAX leaves in its modules."""

from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect

ANNOTATIONS = """
    all_gather all_reduce all_slice all_to_all collective_permute data_flow_edge func_data_flow_edge
    propagation_barrier reduce_scatter replicated_to_unreduced reshard sharded_to_unreduced sharding_constraint
"""
"""Each gives a tensor of its operand's shape, which is the whole tensor's, and says how it is spread over devices."""

COMPUTATIONS = "manual_computation named_computation"
"""Each runs its region. That of a manual computation sees only one device's part of each tensor."""

DIALECT = Dialect(
    "sdy",
    [
        *alike(
            f"{ANNOTATIONS} mesh sharding_group", "sdy", traits=[Trait.ACCEPTS_REFINED_OPERANDS], effects=Effects.WRITES
        ),
        *alike(COMPUTATIONS, "sdy", traits=[Trait.FIXED_RESULTS, Trait.ISOLATED], effects=Effects.WRITES),
        OpDef("sdy.constant", traits=[Trait.CONSTANT], effects=Effects.NONE),
        OpDef("sdy.return", traits=[Trait.TERMINATOR], effects=Effects.NONE),
    ],
)
