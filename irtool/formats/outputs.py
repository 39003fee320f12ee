"""Cutting a verified module down to named outputs: results by their keys, or nodes, also inside called functions."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from irtool import ir
from irtool.formats.format import UnknownOutput, file_error
from irtool.formats.pruning import only_exit, prepend_results, prune, return_only
from irtool.opdefs.interfaces import Call
from irtool.structure.call_graph import CallGraph
from irtool.structure.marks import FETCH_ANY, OUTPUT_NAMES
from irtool.structure.queries import entry_tensors, interface_of, is_wrapper
from irtool.syntax.locations import node_name

_INDEX_PATH = "tf_saved_model.index_path"
_ENTRY = "tf.entry_function"


class _Output(NamedTuple):
    """The result at `position`, or else the `values` of a node, with the `calls` that lead to its function."""

    name: str
    position: int | None
    values: Sequence[ir.Value] = ()
    calls: Sequence[ir.Operation] = ()


def keep_outputs(module: ir.Module, names: Sequence[str]) -> None:
    """Each entry function returns those of the outputs that it has. One that has none is removed."""
    bodies = [function for function in module.functions if ir.has_body(function)]
    references = CallGraph(module.operation).references
    entries = [each for each in bodies if ir.is_public(each)] or [each for each in bodies if each not in references]
    found = {entry: [*_outputs_in(module, entry, names)] for entry in entries}
    for name in names:
        if not any(output.name == name for outputs in found.values() for output in outputs):
            raise UnknownOutput(module.source.name, name, _hint(module, entries, name))
    for entry, outputs in found.items():
        if outputs:
            _return(module, entry, outputs)
    kept = [entry for entry in entries if found[entry]]
    prune(module, kept)
    references = CallGraph(module.operation).references
    for entry in kept:
        if entry in references:
            complaint = f"@{ir.symbol_name(entry)} has one of the outputs, but a caller needs the results that it has"
            raise file_error(module.source.name, complaint)


def _outputs_in(module: ir.Module, entry: ir.Operation, names: Sequence[str]) -> Iterator[_Output]:
    keys = _result_names(entry)
    paths = _paths_to_nodes(module, entry)
    for name in names:
        if positions := [position for position, each in enumerate(keys) if name in each]:
            yield _Output(name, positions[0])
            continue
        node, port = match.groups() if (match := re.fullmatch(r"(.*):([0-9]+)", name)) else (name, None)
        candidates = paths.get(node, [])
        nearest = [path for path in candidates if len(path) == len(candidates[0])]
        if len({tuple(path[:-1]) for path in nearest}) > 1:
            raise file_error(module.source.name, f"several nodes are named '{node}': write NODE@FUNCTION")
        for *calls, op in nearest[-1:]:  # Of several ops made from one node, the last gives its value.
            values = [each for each in op.results if each.type is not ir.CONTROL and port in (None, str(each.index))]
            if values:
                yield _Output(name, None, values, calls)


def _result_names(function: ir.Operation) -> list[list[str]]:
    """For each result, its key in a signature and the tensor that it was fetched as."""
    names: list[list[str]] = [[] for _ in ir.function_type(function).results]
    for own, attributes in zip(names, _result_attributes(function), strict=False):
        path = attributes.get(_INDEX_PATH) if isinstance(attributes, ir.DictAttr) else None
        if isinstance(path, ir.ArrayAttr) and path.items and isinstance(path.items[-1], ir.StringAttr):
            own.append(path.items[-1].value)
    for own, tensor in zip(names, entry_tensors(function, "outputs"), strict=False):
        own.append(tensor)
    return names


def _result_attributes(function: ir.Operation) -> Sequence[ir.Attribute]:
    listed = function.attributes.get("res_attrs")
    return listed.items if isinstance(listed, ir.ArrayAttr) else ()


def _paths_to_nodes(module: ir.Module, entry: ir.Operation) -> dict[str, list[list[ir.Operation]]]:
    """The nodes that run exactly once, nearest first. What is in a branch or a loop cannot be fetched.

    A path has the calls that lead to the node's op, and then that op.
    """
    call_graph = CallGraph(module.operation)
    paths: dict[str, list[list[ir.Operation]]] = {}
    pending: list[tuple[ir.Operation, list[ir.Operation]]] = [(entry, [])]
    visited = {entry}
    for function, calls in pending:
        callers: dict[ir.Operation | None, list[ir.Operation]] = {}
        for op in _plain_ops(function) if only_exit(function) else ():
            if name := node_name(module, op):
                for key in (name, f"{name}@{ir.symbol_name(function)}"):
                    paths.setdefault(key, []).append([*calls, op])
            if isinstance(interface := interface_of(op), Call):
                callers.setdefault(call_graph.function(op, interface.callee), []).append(op)
        for callee, sites in callers.items():
            is_only_called = callee and all(isinstance(interface_of(op), Call) for op in call_graph.references[callee])
            if callee and is_only_called and len(sites) == 1 and callee not in visited and not ir.is_public(callee):
                visited.add(callee)
                pending.append((callee, [*calls, *sites]))
    return paths


def _plain_ops(holder: ir.Operation) -> Iterator[ir.Operation]:
    for op in holder.body:
        if is_wrapper(op) and only_exit(op):
            yield from _plain_ops(op)
        elif op.next:
            yield op


def _return(module: ir.Module, entry: ir.Operation, outputs: Sequence[_Output]) -> None:
    """Make `entry` return just `outputs`, and say so in its attributes."""
    attributes, tensors = _result_attributes(entry), entry_tensors(entry, "outputs")
    old_count = len(ir.function_type(entry).results)
    # Positions count from the end, since nodes are added as the first results.
    results: list[tuple[int, str, ir.Attribute]] = []
    for name, index, values, calls in outputs:
        if index is not None:
            own = attributes[index] if attributes else ir.NO_ATTRIBUTES
            results.append((index - old_count, tensors[index] if index < len(tensors) else name, own))
            continue
        labels = [name] if len(values) == 1 else [f"{name}:{port}" for port in range(len(values))]
        prepend_results(module, values, calls)
        count = len(ir.function_type(entry).results)
        for position, label in enumerate(labels):
            key = ir.DictAttr.of({_INDEX_PATH: ir.ArrayAttr((ir.StringAttr(label),))})
            results.append((position - count, label, key))
    return_only(entry, [position for position, _, _ in results])
    entry.set_attribute("res_attrs", ir.ArrayAttr(tuple(each for _, _, each in results)) if attributes else None)
    entry.set_attribute(FETCH_ANY, None)
    if OUTPUT_NAMES in entry.attributes:
        entry.set_attribute(OUTPUT_NAMES, [label for _, label, _ in results])
    if isinstance(described := entry.attributes.get(_ENTRY), ir.DictAttr):
        listed = {"outputs": ",".join(label for _, label, _ in results), "control_outputs": ""}
        entry.set_attribute(_ENTRY, described.updated({key: ir.StringAttr(text) for key, text in listed.items()}))


def _hint(module: ir.Module, entries: Sequence[ir.Operation], name: str) -> str:
    nodes = {node for op in module.walk() if (node := node_name(module, op))}
    if name in nodes:
        return " that can be fetched: it has no result, or is in a branch, a loop or a function that runs twice"
    keys = list(dict.fromkeys(names[0] for entry in entries for names in _result_names(entry) if names))
    if close := get_close_matches(name, [*keys, *sorted(nodes)], 1):
        return f"; did you mean '{close[0]}'?"
    return f"; the outputs are: {', '.join(keys)}" if keys else ""
