"""The ops that hand code or data to XLA, or back to the host."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf.ops.handles import stated_shape
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.common_rules import scalar, unknown
from irtool.opdefs.parts import exact_dtypes, rule, values, verifier
from irtool.shapes import (
    Shape,
    Tensor,
)
from irtool.values import Array, Runtime
from irtool.verifier.checks import InvalidOpError, expect, find_function, once_per_case


@verifier("XlaCallModule")
def verify_call_module(op: ir.Operation) -> None:
    for reference in ir.symbol_references(op.attributes.get("function_list") or ir.UNIT):
        expect(op, find_function(op, reference), f"refers to an undefined function: @{reference.name}")


@verifier("_XlaHostComputeMlir")
@once_per_case
def verify_host_compute(op: ir.Operation) -> None:
    from irtool.syntax.reader import read  # Late, since few ops need these.
    from irtool.verifier import verify

    if not (text := attribute(op, "host_mlir_module")):
        return
    try:
        module = read(ir.Source("host_mlir_module", text))
        verify(module)
    except ir.Error as error:
        first = error.diagnostics[0]
        cause = f"could not parse MLIR module-:{first.line}:{first.column}: error: {first.message}"
        raise InvalidOpError(op, f"attribute 'host_mlir_module' can not be deserialized. {cause}") from None
    function = module.lookup("host_func")
    if function not in module.functions or function is None:
        problem = "does not contain 'host_func' function."
        raise InvalidOpError(op, f"serialized module in attribute 'host_mlir_module' {problem}")
    signature = ir.function_type(function)
    for theirs, their_name, ours, our_name, both in (
        (signature.inputs, "inputs", op.operands, "operands", "operands/inputs"),
        (signature.results, "results", op.results, "results", "results"),
    ):
        if len(theirs) != len(ours):
            found = f"'host_func' has {len(theirs)} {their_name} and '_XlaHostComputeMlir' has {len(ours)} {our_name}."
            raise InvalidOpError(op, f"{found}  Number of {both} should be the same.")


_STEPS_PER_TRIP = 100  # A trip counts as this many steps, so an endless loop is stopped as soon as any other.

rule("XlaCustomCall XlaRecv XlaRecvFromHost")(stated_shape)
rule("XlaReplicaId _XlaCompile")(scalar)
rule("""
    XlaIf XlaLaunch XlaLaunchV2 XlaWhile _XlaHostComputeMlir _XlaMerge _XlaRecvAtHost _XlaRecvAtHostV2 _XlaRun
""")(unknown)


@rule("XlaCustomCallV2")
def custom_call(operands: list[Tensor], *, result_shapes: Sequence[Shape]) -> list[Shape]:
    return list(result_shapes)


@rule("XlaCallModule")
def call_module(arguments: list[Tensor], *, Sout: Sequence[Shape], result_dtypes: list[str]) -> list[Shape] | None:
    """What the op declares. The passes refine this from its StableHLO module."""
    return list(Sout) if len(Sout) == len(result_dtypes) else None


@rule("XlaHostCompute")
def host_compute(inputs: list[Tensor], *, shapes: Sequence[Shape] = ()) -> list[Shape] | None:
    return list(shapes) or None


@values("XlaWhile")
@exact_dtypes
def loop(state: list[Array], *, cond: str, body: str, runtime: Runtime) -> list[Array]:
    goes_on, step = runtime.function(cond), runtime.function(body)
    while goes_on(*state)[0].item():
        runtime.count_steps(_STEPS_PER_TRIP)
        state = step(*state)
    return state
