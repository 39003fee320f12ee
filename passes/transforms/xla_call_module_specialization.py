"""`-tf-xla-call-module-specialization`: specialize the StableHLO inside each op for the types of its operands."""

from irtool import ir
from irtool.dialects.tf.specializing.xla_calls import replace_module, replaceable_module
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.interfaces import Embedded, EmbeddedCall
from irtool.structure.queries import interface_of

from ..stablehlo import specialize


def run(module: ir.Module) -> bool:
    """Specialize the module inside each XlaCallModule."""
    return sum(_specialize(op) for op in module.walk() if isinstance(interface_of(op), EmbeddedCall)) > 0


def _specialize(op: ir.Operation) -> bool:
    """A module that cannot run with these sizes stays as it is, since its op may lie in a branch that is not taken."""
    embedded = replaceable_module(op)
    if embedded is None:
        return False
    try:
        specialize.run(embedded.module, input=";".join(_sizes(embedded)))
    except ir.Error:
        return False
    has_errors = any(each.severity == "error" for each in embedded.module.diagnostics)
    return not has_errors and replace_module(op, embedded)


def _sizes(embedded: Embedded) -> list[str]:
    shapes = [operand and tensor_of(operand.type).shape for operand in embedded.arguments]
    return [
        f"@main:{position}={','.join(str(size) if isinstance(size, int) else '?' for size in shape)}"
        for position, shape in enumerate(shapes)
        if shape
    ]
