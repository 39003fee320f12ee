"""`-tf-region-control-flow-to-functional`."""

from irtool import ir
from irtool.dialects.tf.to_functions import convert_to_functions


def run(module: ir.Module) -> bool:
    """Make functions of the regions of branches and loops."""
    return convert_to_functions(module)
