"""Finding the values that are less resolved than `--require` asks."""

from collections.abc import Iterator
from functools import reduce
from typing import Literal, cast

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.inputs import argument_names
from irtool.check.checkpoint_code import checkpoint_code
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.shapes.lattice import join
from irtool.structure.marks import FETCH_ANY
from irtool.structure.queries import is_wrapper, returns, unwrapped

Requirement = Literal["ranked", "static"]


_Typed = tuple[str, ir.Value, ir.Type]
"""A label (none if the value is named after its op), the value, and its inferred type."""


def unresolved(analysis: Analysis, requirement: Requirement, results_only: bool) -> Iterator[ir.Diagnostic]:
    functions = [function for function in analysis.call_graph.functions if ir.has_body(function)]
    entries = [function for function in functions if ir.is_public(function)] or functions
    whole_graphs = [function for function in entries if FETCH_ANY in function.attributes]
    exempt = {op for function in whole_graphs for op in checkpoint_code(function, analysis.call_graph)}
    for stage in analysis.module.stored.setup if analysis.module.stored else ():
        if stage.restores and (restoring := analysis.module.lookup(stage.function)):
            exempt.update(restoring.walk())
    for function in entries if results_only else _with_callees(analysis, entries, exempt):
        for subject, value, type in _results(analysis, function) if results_only else _values(analysis, function):
            if value.owner not in exempt and not _meets(type, requirement):
                message = f"{subject or _name(analysis, value)} of @{ir.symbol_name(function)} is not {requirement}"
                yield ir.diagnose(analysis.module.source, _position(value, function), "error", f"{message}: {type}")


def _meets(type: ir.Type, requirement: Requirement) -> bool:
    if not isinstance(type, ir.TensorType) or tensor_of(type).dtype in ("resource", "variant"):
        return True
    return type.is_static if requirement == "static" else type.shape is not None


def _with_callees(analysis: Analysis, entries: list[ir.Operation], exempt: set[ir.Operation]) -> list[ir.Operation]:
    """These functions and all that they call, leaving out the calls made by `exempt` ops."""
    call_graph = analysis.call_graph
    reached, seen = list(entries), set(entries)
    for function in reached:
        for callee in call_graph.callees.get(function, ()):
            if callee not in seen and ir.has_body(callee) and not exempt.issuperset(call_graph.references[callee]):
                seen.add(callee)
                reached.append(callee)
    return reached


def _values(analysis: Analysis, function: ir.Operation) -> Iterator[_Typed]:
    for argument, names in zip(function.body.arguments, argument_names(function), strict=True):
        yield f"argument '{names[0]}'", argument, type_of(analysis[argument], argument.type)
    for op in function.walk():
        for result in () if is_wrapper(op) else op.results:
            yield "", result, type_of(analysis[result], result.type)


def _results(analysis: Analysis, function: ir.Operation) -> Iterator[_Typed]:
    for port, column in enumerate(zip(*[exit.operands for exit in returns(function)], strict=True)):
        fact = reduce(join, [analysis[value] for value in column])
        yield f"result {port}", unwrapped(column[0]), type_of(fact, column[0].type)


def _position(value: ir.Value, function: ir.Operation) -> int:
    if isinstance(value.owner, ir.Operation):
        return value.owner.position
    locations = value.owner.argument_locations
    return locations[value.index][0] if locations and locations[value.index][0] >= 0 else function.position


def _name(analysis: Analysis, result: ir.Value) -> str:
    op = cast(ir.Operation, result.owner)
    node = analysis.node_name(op)
    return f"'{node}:{result.index}' ({op.name})" if node else f"result {result.index} of '{op.name}' in the body"
