"""`-tf-standard-pipeline`: what TensorFlow runs on a graph after importing it."""

from irtool import ir


def run(
    module: ir.Module,
    *,
    enable_inliner: bool = False,
    form_clusters: bool = False,
    enable_stablehlo_shape_propagation: bool = False,
) -> str:
    """Flatten graphs, simplify, infer shapes, and remove what is dead or repeated."""
    passes = [
        "tf-executor-graph-pruning",
        "tf-executor-island-coarsening",
        "tf-materialize-passthrough-op",
        "tf-device-cluster-formation" if form_clusters else "",
        "func.func(canonicalize)",
        "tf-shape-inference" + ("{enable-stablehlo-propagation}" if enable_stablehlo_shape_propagation else ""),
        "inline" if enable_inliner else "",
        "symbol-dce",
        "tf-optimize",
        "func.func(cse)",
    ]
    return ",".join(filter(None, passes))
