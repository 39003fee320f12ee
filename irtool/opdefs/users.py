"""The decorators that users get from `irtool`. What they register displaces what is built in."""

from irtool.opdefs import parts

rule = parts.rule.override
op_values = parts.values.override
op_check = parts.verifier.override
