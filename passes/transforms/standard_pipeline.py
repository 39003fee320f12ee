"""`-tf-standard-pipeline`: what TensorFlow runs on a graph after importing it."""

from irtool import ir
from irtool.dialects.tf.passthrough import materialize_passthrough_ops

from .. import compat
from . import cse, graph_pruning, island_coarsening, optimize, symbol_dce
from .simplifiers import canonicalizer


def run(
    module: ir.Module,
    *,
    enable_inliner: bool = False,
    form_clusters: bool = False,
    enable_stablehlo_shape_propagation: bool = False,
) -> None:
    """Flatten graphs, simplify, infer shapes, and remove what is dead or repeated."""
    graph_pruning.run(module, module.functions)
    island_coarsening.run(module, module.functions)
    materialize_passthrough_ops(module.functions)
    if form_clusters:
        from irtool.dialects.tf_device.clusters import form_device_clusters

        form_device_clusters(module.functions)
    canonicalizer().run(module.functions)
    compat.run(module, enable_stablehlo_propagation=enable_stablehlo_shape_propagation)
    if enable_inliner:
        from . import inline

        inline.run(module)
    symbol_dce.run(module)
    optimize.run(module, module.functions)
    cse.run(module, module.functions)
