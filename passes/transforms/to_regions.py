"""`-tf-functional-control-flow-to-regions`."""

from irtool import ir
from irtool.dialects.tf.to_regions import convert_to_regions


def run(module: ir.Module, *, allow_passthrough_args: bool = False) -> bool:
    """Give branches and loops regions that call their functions."""
    return convert_to_regions(module.operation, forwards_arguments=allow_passthrough_args)
