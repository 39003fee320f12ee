"""The tf_device dialect: ops that place a region, or a function, on devices."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    expect_attribute,
    expect_operands,
    expect_regions,
    invalid,
    named_signature,
    single_block,
    types_of,
)

_RETURN = "tf_device.return"


@verifier("tf_device.cluster tf_device.launch")
def _wrapper(op: ir.Operation) -> None:
    expect_regions(op, 1)
    expect_operands(op, 0)
    single_block(op, 0, _RETURN)


@verifier("tf_device.parallel_execute")
def _parallel_execute(op: ir.Operation) -> None:
    expect_operands(op, 0)
    if not op.regions:
        raise invalid(op, "must have at least one region.")
    returned = [value for index in range(len(op.regions)) for value in single_block(op, index, _RETURN)[1].operands]
    if len(returned) != len(op.results):
        wanted = f"the total number of outputs from all regions ({len(returned)})"
        raise invalid(op, f"number of output types ({len(op.results)}) must match {wanted}.")
    if types_of(returned) != types_of(op.results):
        raise invalid(op, "output types must be a concatenated list of output types for each regions.")


@verifier("tf_device.replicate")
def _replicate(op: ir.Operation) -> None:
    expect_regions(op, 1)
    replicas = expect_attribute(op, "n", ir.IntegerAttr).value
    returned = len(single_block(op, 0, _RETURN)[1].operands)
    if len(op.results) != replicas * returned:
        wanted = f"'n' * number of terminator operands ({replicas} * {returned})"
        raise invalid(op, f"expects number of results ({len(op.results)}) to be equal to {wanted}")


@verifier("tf_device.launch_func")
def _launch_func(op: ir.Operation) -> None:
    expect_regions(op, 0)
    expect_attribute(op, "func", ir.SymbolRefAttr)


@verifier("tf_device.cluster_func")
def _cluster_func(op: ir.Operation) -> None:
    expect_regions(op, 0)
    named_signature(op, "func")
