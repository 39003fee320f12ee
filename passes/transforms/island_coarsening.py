"""`-tf-executor-island-coarsening`: merge the islands of each graph into as few as its other nodes allow."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf_executor.islands import coarsen
from irtool.structure.queries import graphs_in


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> bool:
    """Merge islands."""
    graphs = [graph for function in functions for graph in graphs_in(function)]
    for graph in graphs:
        coarsen(graph)
    return bool(graphs)
