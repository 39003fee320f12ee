"""`-tf-xla-call-module-extraction`: replace a frozen model that only calls a StableHLO module by that module."""

from irtool import ir
from irtool.analysis.inputs import inputs_of_function
from irtool.dialects.tf.specializing.xla_calls import standalone_module
from irtool.formats.format import CannotWrite, file_error
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import entry_functions


def run(module: ir.Module) -> None:
    """Make the module inside the only XlaCallModule the whole module, with the weights as constants."""
    entries = entry_functions(module)
    if len(entries) != 1:
        problem = f"StableHLO has one entry function, and the model has {len(entries)}: pick one with --function"
        raise CannotWrite(file_error(module.source.name, problem).diagnostics)
    inputs = inputs_of_function(module, CallGraph(module.operation), entries[0])
    alone = standalone_module(module, entries[0], {each.value: each.names[0] for each in inputs})
    alone.source = ir.Source(module.source.name, "")
    alone.diagnostics = module.diagnostics
    vars(module).update(vars(alone))
