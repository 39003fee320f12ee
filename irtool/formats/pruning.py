"""Changing what functions return, and removing the code that their results then do not need."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Call
from irtool.opdefs.registry import definition_of
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import forwarded_to, has_trait, inputs_of, interface_of, is_wrapper, returns, route_of


def only_exit(holder: ir.Operation) -> ir.Operation | None:
    """The terminator of a function or a wrapper, if that is one block."""
    return holder.body.last if len(holder.regions) == 1 and len(holder.regions[0].blocks) == 1 else None


def prepend_results(module: ir.Module, values: Sequence[ir.Value], calls: Sequence[ir.Operation]) -> None:
    """Return `values` first from their function, and so on out through `calls`, of which the last is innermost."""
    references = CallGraph(module.operation).references
    remaining = list(calls)
    while values and (holder := values[0].owner.parent) and (exit := only_exit(holder)):
        if is_wrapper(holder) and all(forwarded := [forwarded_to(value) for value in values]):
            values = [results[0] for results in forwarded]
            continue
        types = [value.type for value in values]
        exit.set_operands([*values, *exit.operands])
        if is_wrapper(holder):
            values = _prepend(holder, types)
            continue
        _update_signature(holder)
        if not remaining:
            return
        if isinstance(listed := holder.attributes.get("res_attrs"), ir.ArrayAttr):
            holder.set_attribute("res_attrs", ir.ArrayAttr((*[ir.NO_ATTRIBUTES] * len(types), *listed.items)))
        values = {call: _prepend(call, types) for call in references[holder]}[remaining.pop()]


def _prepend(op: ir.Operation, types: Sequence[ir.Type]) -> list[ir.Value]:
    added = [ir.Value(type, op, 0) for type in types]
    _set_results(op, [*added, *op.results])
    return added


def _set_results(op: ir.Operation, results: list[ir.Value]) -> None:
    op.results = results
    for index, result in enumerate(results):
        result.index = index


def return_only(function: ir.Operation, positions: Sequence[int]) -> None:
    for exit in returns(function):
        exit.set_operands([exit.operands[position] for position in positions])
    _update_signature(function)


def _update_signature(function: ir.Operation) -> None:
    results = tuple(value.type for exit in returns(function)[:1] for value in exit.operands)
    ir.set_function_type(function, ir.FunctionType(ir.function_type(function).inputs, results))


def prune(module: ir.Module, entries: Sequence[ir.Operation]) -> None:
    """Keep what `entries` need. As in TensorFlow, a called function keeps its side effects."""
    call_graph = CallGraph(module.operation)
    live = set(entries)
    for component in reversed(call_graph.components):  # Callers come first.
        if live.isdisjoint(component) and not any(_users(call_graph, function) for function in component):
            for function in component:
                function.erase()
            continue
        for function in component:
            users = _users(call_graph, function)
            is_only_called = all(isinstance(interface_of(user), Call) for user in users)
            if (
                ir.has_body(function)
                and is_only_called
                and function not in live
                and function not in call_graph.recursive
            ):
                _drop_unused_results(function, users)
            if only_exit(function):
                _prune_block(function.body, keeps_controls=function not in live)


def _users(call_graph: CallGraph, function: ir.Operation) -> list[ir.Operation]:
    """The ops that name `function` and have not been erased."""
    return [op for op in call_graph.references.get(function, ()) if _is_in(op, function.parent)]


def _is_in(op: ir.Operation | None, table: ir.Operation | None) -> bool:
    while op and op is not table:
        op = op.parent
    return op is not None


def _drop_unused_results(function: ir.Operation, calls: Sequence[ir.Operation]) -> None:
    used = sorted({result.index for call in calls for result in call.results if result.users})
    return_only(function, used)
    if isinstance(listed := function.attributes.get("res_attrs"), ir.ArrayAttr):
        function.set_attribute("res_attrs", ir.ArrayAttr(tuple(listed.items[index] for index in used)))
    for call in calls:
        _set_results(call, [call.results[index] for index in used])


def _prune_block(block: ir.Block, keeps_controls: bool) -> None:
    for op in reversed(list(block)[:-1]):
        if is_wrapper(op) and only_exit(op):
            _prune_wrapper(op, keeps_controls)
        if not any(result.users for result in op.results) and not _has_effects(op):
            op.erase()


def _prune_wrapper(wrapper: ir.Operation, keeps_controls: bool) -> None:
    """Its results are those of the values that it yields, and then control. A graph may fetch control besides."""
    exit = only_exit(wrapper)
    if exit is None:
        return
    count = sum(value.type is not ir.CONTROL for value in exit.operands)
    used = [result for result in wrapper.results[:count] if result.users]
    controls = exit.operands[count:] if keeps_controls else []
    exit.set_operands([*(exit.operands[result.index] for result in used), *controls])
    _set_results(wrapper, [*used, *wrapper.results[count:]])
    if has_trait(wrapper, Trait.GRAPH):
        _prune_graph(wrapper.body, exit)


def _prune_graph(block: ir.Block, fetch: ir.Operation) -> None:
    """A node runs only if a fetch needs it, whatever its effects."""
    needed: set[ir.Operation] = set()
    pending = [fetch]
    while pending:
        node = pending.pop()
        if node not in needed and node.block is block:
            needed.add(node)
            pending += [value.owner for value in inputs_of(node) if isinstance(value.owner, ir.Operation)]
            if route_of(node) == "source":
                pending += node.results[1].users
    unneeded = [node for node in block if node not in needed]
    for op in [inner for node in unneeded for inner in node.walk()]:
        op.set_operands(())
    for node in unneeded:
        node.erase()
    for node in block:
        if is_wrapper(node) and any(isinstance(interface_of(op), Call) for op in node.walk()):
            _prune_wrapper(node, keeps_controls=True)


def _has_effects(op: ir.Operation) -> bool:
    """The effects of a call are not looked into."""
    return any(
        definition_of(inner.name).effects.writes or isinstance(interface_of(inner), Call)
        for inner in op.walk()
        if inner is op or inner.next
    )
