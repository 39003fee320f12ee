"""What goes wrong only once a model is loaded and served. Each check is imported only if the model gives it work."""

from collections.abc import Iterator

from irtool import ir
from irtool.analysis import Analysis
from irtool.dialects.tf.serving import INDEX_SOURCES, INDEXING, LOOK_UP, PYTHON_CALLBACKS
from irtool.structure.compiled import compiled_functions


def serving_faults(analysis: Analysis) -> Iterator[ir.Diagnostic]:
    module, stored = analysis.module, analysis.module.stored
    names = {op.name for op in module.walk()}
    calls_python = names & PYTHON_CALLBACKS and "tf_saved_model.semantics" in module.operation.attributes
    is_compiled = compiled_functions(analysis.call_graph)
    has_indices = names & INDEX_SOURCES and names & (INDEXING | LOOK_UP)
    if not (calls_python or is_compiled or has_indices or (stored and stored.setup)):
        return
    from irtool.check.steps import Graphs

    graphs = Graphs(analysis)
    if calls_python or is_compiled:
        from irtool.check.unservable import python_callbacks, uncompilable_ops

        yield from python_callbacks(graphs) if calls_python else ()
        yield from uncompilable_ops(graphs) if is_compiled else ()
    tables = {}
    if stored and stored.setup:
        from irtool.check.vocabularies import Vocabularies, missing_assets
        from irtool.check.weights import Weights

        weights = Weights(graphs, stored)
        yield from weights.findings()
        yield from missing_assets(stored)
        if has_indices:
            tables = Vocabularies(graphs, weights, stored.folder).tables
    if has_indices and not analysis.has_errors:
        from irtool.check.indices import outrun_tables

        for graph in graphs.exported:
            yield from outrun_tables(analysis, graph, tables)
