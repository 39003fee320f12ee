"""How large a model is, and which of its sizes are open."""

import os
from glob import escape, glob

from irtool import ir
from irtool.analysis.inputs import inputs_of_function
from irtool.formats.registry import SAVED_MODEL_FILES
from irtool.interpreter import Program
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import EmbeddedCall, Wrapper
from irtool.opdefs.registry import definition_of
from irtool.reports.analyzing import analyze_verified
from irtool.reports.signature import signatures_in
from irtool.specializing.records import OpenSizes
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import entry_functions

_NOT_COMPUTING = frozenset({Trait.CONSTANT, Trait.FUNCTION, Trait.IDENTITY, Trait.INPUT, Trait.TERMINATOR})


def count_ops(module: ir.Module) -> int:
    """A function counts once for each op that names it, so inlining alone adds nothing."""
    return _count_under(Program(module), entry_functions(module))


def _count_under(program: Program, functions: list[ir.Operation]) -> int:
    counts: dict[ir.Operation, int] = {}
    for function in [each for group in program.calls.components for each in group]:  # Callees come first.
        own = sum(_counts(op) + _count_inside(program, op) for op in function.walk())
        counts[function] = own + sum(counts.get(callee, 0) for callee in program.calls.callees[function])
    return sum(counts[function] for function in functions)


def _count_inside(program: Program, op: ir.Operation) -> int:
    if not isinstance(definition_of(op.name).interface, EmbeddedCall):
        return 0
    try:
        inner, embedded = program.embedded(op)
    except ir.Error:  # The analysis has warned of it.
        return 0
    return _count_under(inner, [embedded.function])


def _counts(op: ir.Operation) -> bool:
    definition = definition_of(op.name)
    is_idle = not op.results and not definition.effects.writes
    return (
        not is_idle and _NOT_COMPUTING.isdisjoint(definition.traits) and not isinstance(definition.interface, Wrapper)
    )


def stored_bytes(module: ir.Module) -> int:
    """The bytes that the module's constants take."""
    values = {op.attributes.get("value") for op in module.walk()}
    return sum(len(each.stored) for each in values if isinstance(each, ir.DenseAttr))


def bytes_read(module: ir.Module) -> int | None:
    path = module.source.name
    if os.path.basename(path) in SAVED_MODEL_FILES:
        return bytes_at(os.path.dirname(path) or os.curdir)
    prefix = module.stored and module.stored.checkpoint
    beside = [*glob(f"{escape(prefix)}.index"), *glob(f"{escape(prefix)}.data-*")] if prefix else []
    size = bytes_at(path)
    return size and size + sum(bytes_at(each) or 0 for each in beside)


def bytes_at(path: str) -> int | None:
    if os.path.isdir(path):
        files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
        return sum(bytes_at(file) or 0 for file in files)
    return os.path.getsize(path) if path != "-" and os.path.isfile(path) else None


def open_sizes(module: ir.Module) -> list[OpenSizes]:
    calls, entries = CallGraph(module.operation), entry_functions(module)
    types = [each.value.type for function in entries for each in inputs_of_function(module, calls, function)]
    types += [type for function in entries for type in ir.function_type(function).results]
    if all(not isinstance(type, ir.TensorType) or type.is_static for type in types):
        return []
    return [
        OpenSizes(signature.name, ports is signature.inputs, port.name, port.shape)
        for signature in signatures_in(analyze_verified(module))
        for ports in (signature.inputs, signature.outputs)
        for port in ports
        if port.shape is None or not all(isinstance(size, int) for size in port.shape)
    ]
