"""The numbered graph of an entry function, and whether two such graphs are the same."""

from collections.abc import Mapping
from itertools import chain

from irtool import ir
from irtool.comparing.proof.builder import Builder, Unprovable
from irtool.comparing.proof.memory import Start
from irtool.comparing.proof.nodes import Graph, Key, Kind, Label, Node, Ref
from irtool.comparing.proof.terms import Terms
from irtool.comparing.proof.unfolding import Unfolder
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.conversion import is_ref
from irtool.running.entries import EntryPoint
from irtool.structure.tasks import run_tasks

_MOST_CALLS = 100_000


def graph_of(
    entry: EntryPoint,
    terms: Terms,
    start: Start,
    input_numbers: Mapping[ir.Value, int],
    replaced: Mapping[ir.Operation, int],
) -> Graph:
    """`input_numbers` are those that paired inputs share. Raises `Unprovable`."""
    if _call_count(entry) > _MOST_CALLS:
        raise Unprovable(f"it makes over {_MOST_CALLS:,} calls")
    site, builder = entry.site, Builder(terms, start, entry.site)
    inputs = {}
    for each in entry.inputs:
        if dtype_of_value(each.value) == "resource":
            inputs[each.value] = builder.handle(("", each.names[0]), site, None)
        elif entry.needs(each) or each.value in input_numbers:
            number = input_numbers[each.value] if each.value in input_numbers else terms.fresh()
            inputs[each.value] = Ref(number, _titled(builder, "input", each.names[0], number, [], entry))
    arguments = [inputs.get(each) or _bound(builder, entry, each) for each in entry.function.body.arguments]
    unfolder = Unfolder(builder, inputs, replaced)
    results = run_tasks(unfolder.call(site, arguments))
    for position, type in enumerate(ir.function_type(entry.function).results):
        if is_ref(type):
            results[position] = unfolder.plain_ops.value_of_reference(site, entry.function, results[position])
    builder.escape(results)

    def end(kind: Kind, title: str, ref: Ref) -> Node:
        return _titled(builder, kind, title, terms.number(kind, ref.number), [ref], entry)

    outputs = [end("output", name, ref) for name, ref in zip(entry.output_names, results, strict=True)]
    state = {key: end("state", key[1], builder.contents(key, site)) for key in start.usage.changed}
    effects, executed = end("state", "", builder.world), builder.executed
    ops, assertions = frozenset(executed.ops), frozenset(executed.assertions)
    return Graph(builder.nodes, outputs, state, effects, ops, assertions, builder.accesses)


def _call_count(entry: EntryPoint) -> int:
    """Each call is followed in place, so functions that share callees may unfold to exponentially many."""
    calls = entry.program.calls
    counts: dict[ir.Operation, int] = {}
    for function in chain.from_iterable(calls.components):
        counts[function] = min(1 + sum(counts.get(each, 0) for each in calls.callees[function]), _MOST_CALLS + 1)
    return counts[entry.function]


def _titled(builder: Builder, kind: Kind, title: str, number: int, inputs: list[Ref], entry: EntryPoint) -> Node:
    node = builder.node(kind, Label(kind), number, inputs, entry.site)
    node.title = title
    return node


def _bound(builder: Builder, entry: EntryPoint, argument: ir.Value) -> Ref:
    symbol = entry.bound_symbol(argument)
    if symbol is None or dtype_of_value(argument) != "resource":
        return builder.leaf("given", entry.site, "asset", symbol and symbol.attributes.get("filename"))
    key: Key = ("", ir.symbol_name(symbol) or "")
    return builder.handle(key, entry.site, symbol)
