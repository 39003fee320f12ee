"""The tf_device dialect: ops that place a region, or a function, on devices."""

from irtool import ir
from irtool.verifier.checks import (
    Check,
    Symbols,
    expect_attribute,
    expect_operands,
    expect_regions,
    expect_terminator,
    invalid,
    named_signature,
    single_block,
    types_of,
)

_RETURN = "tf_device.return"


def _wrapper(op: ir.Operation, _: Symbols) -> None:
    expect_regions(op, 1)
    expect_operands(op, 0)
    single_block(op, 0, _RETURN)


def _parallel_execute(op: ir.Operation, _: Symbols) -> None:
    expect_operands(op, 0)
    if not op.regions:
        raise invalid(op, "must have at least one region.")
    returned = [value for index in range(len(op.regions)) for value in single_block(op, index, _RETURN)[1].operands]
    if len(returned) != len(op.results):
        wanted = f"the total number of outputs from all regions ({len(returned)})"
        raise invalid(op, f"number of output types ({len(op.results)}) must match {wanted}.")
    if types_of(returned) != types_of(op.results):
        raise invalid(op, "output types must be a concatenated list of output types for each regions.")


def _replicate(op: ir.Operation, _: Symbols) -> None:
    expect_regions(op, 1)
    replicas = expect_attribute(op, "n", ir.IntegerAttr).value
    returned = len(single_block(op, 0, _RETURN)[1].operands)
    if len(op.results) != replicas * returned:
        wanted = f"'n' * number of terminator operands ({replicas} * {returned})"
        raise invalid(op, f"expects number of results ({len(op.results)}) to be equal to {wanted}")


def _launch_func(op: ir.Operation, _: Symbols) -> None:
    expect_regions(op, 0)
    expect_attribute(op, "func", ir.SymbolRefAttr)


def _cluster_func(op: ir.Operation, symbols: Symbols) -> None:
    expect_regions(op, 0)
    named_signature(op, symbols, "func")


def _return(op: ir.Operation, _: Symbols) -> None:
    expect_terminator(op)


CHECKS: dict[str, Check] = {
    "tf_device.cluster": _wrapper,
    "tf_device.launch": _wrapper,
    "tf_device.parallel_execute": _parallel_execute,
    "tf_device.replicate": _replicate,
    "tf_device.cluster_func": _cluster_func,
    "tf_device.launch_func": _launch_func,
    _RETURN: _return,
}
