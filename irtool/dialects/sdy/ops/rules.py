"""The shapes of Shardy's annotations."""

from irtool.dialects.sdy import ANNOTATIONS
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule

rule(prefixed("sdy", f"{ANNOTATIONS} sharding_group"))(unchanged)
