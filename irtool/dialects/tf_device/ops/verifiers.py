"""The checks of the ops that place a region, or a function, on devices."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    InvalidOpError,
    expect,
    expect_attribute,
    invalid,
    named_signature,
    single_block,
    types_of,
)
from irtool.verifier.declared import grouped
from irtool.verifier.types import element, shape, shapes_agree

_RETURN = "tf_device.return"


@verifier("tf_device.cluster tf_device.launch")
def _wrapper(op: ir.Operation) -> None:
    single_block(op, 0, _RETURN, "body")


@verifier("tf_device.cluster_func")
def _cluster_func(op: ir.Operation) -> None:
    named_signature(op, "func")


@verifier("tf_device.parallel_execute")
def _parallel_execute(op: ir.Operation) -> None:
    expect(op, op.regions, "must have at least one region.")
    terminators = [single_block(op, index, _RETURN, "regions")[1] for index in range(len(op.regions))]
    returned = types_of([value for terminator in terminators for value in terminator.operands])
    if any(ours is not result.type for ours, result in zip(returned, op.results, strict=False)):
        raise invalid(op, "output types must be a concatenated list of output types for each regions.")
    if len(returned) != len(op.results):
        wanted = f"the total number of outputs from all regions ({len(returned)})"
        raise invalid(op, f"number of output types ({len(op.results)}) must match {wanted}.")


@verifier("tf_device.replicate")
def _replicate(op: ir.Operation) -> None:
    block, terminator = single_block(op, 0, _RETURN, "body")
    replicas = expect_attribute(op, "n", ir.IntegerAttr).value
    _check_devices(op, replicas)
    _check_replicated_operands(op, block, replicas)
    returned = terminator.operands
    if len(op.results) != replicas * len(returned):
        wanted = f"'n' * number of terminator operands ({replicas} * {len(returned)})"
        raise invalid(op, f"expects number of results ({len(op.results)}) to be equal to {wanted}")
    for result in op.results:
        position = result.index // replicas
        if not _are_compatible(result, returned[position]):
            raise invalid(op, f"incompatible types for result {result.index} and terminator operand {position}")


def _are_compatible(a: ir.Value, b: ir.Value) -> bool:
    return element(a.type) is element(b.type) and shapes_agree(shape(a), shape(b))


def _check_devices(op: ir.Operation, replicas: int) -> None:
    devices = op.attributes.get("devices")
    for _, names in devices.entries if isinstance(devices, ir.DictAttr) else ():
        if not isinstance(names, ir.ArrayAttr):
            raise InvalidOpError(op, "expects 'devices' to be a map alias and device name list.")
        if not all(isinstance(name, ir.StringAttr) for name in names.items):
            raise invalid(op, "expects 'devices' to be a consists of string list as values.")
        if len(names.items) != replicas:
            raise invalid(op, f"expects number of devices ({len(names.items)}) to be equal to 'n' ({replicas})")


def _check_replicated_operands(op: ir.Operation, block: ir.Block, replicas: int) -> None:
    """Each replicated argument has an operand for each replica, and each packed one a single operand."""
    replicated, packed = grouped(op, "operand")
    shared, rest = divmod(len(replicated), replicas)
    inputs = f"number of replicated inputs ({len(replicated)})"
    expect(op, not rest, f"expects {inputs} to be evenly divisible by 'n' ({replicas})")
    if len(block.arguments) != shared + len(packed):
        wanted = f"{inputs} / 'n' ({replicas}) + number of packed inputs ({len(packed)})"
        raise invalid(op, f"expects number of block arguments ({len(block.arguments)}) to be equal to {wanted}")
    receivers = [argument for argument in block.arguments[:shared] for _ in range(replicas)] + block.arguments[shared:]
    for position, (operand, argument) in enumerate(zip(op.operands, receivers, strict=True)):
        if not _are_compatible(operand, argument):
            pair = f"operand {position} ('{operand.type}') and block argument {argument.index} ('{argument.type}')"
            raise invalid(op, f"expects {pair} to have compatible types")
