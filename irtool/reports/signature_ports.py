"""The results of an entry function, and their names."""

from functools import reduce

from irtool import ir
from irtool.analysis import Entry
from irtool.reports.ports import output_keys
from irtool.shapes import Tensor
from irtool.shapes.lattice import join
from irtool.structure.queries import forwarded_from, returns
from irtool.syntax.locations import node_name


def result_facts(entry: Entry) -> list[Tensor]:
    activation = entry.activation()
    columns = zip(*[exit.operands for exit in returns(entry.function)], strict=True)
    return [reduce(join, map(activation.fact, column)) for column in columns]


def output_names(module: ir.Module, function: ir.Operation) -> list[str]:
    """The key of each result, or else its node, or else its position."""
    returned = next((exit.operands for exit in returns(function)), [])
    pairs = enumerate(zip(output_keys(function), returned, strict=False))
    return [key or _node_of(module, value) or f"result{position}" for position, (key, value) in pairs]


def _node_of(module: ir.Module, value: ir.Value) -> str | None:
    while (inner := forwarded_from(value)) is not None:
        value = inner
    name = node_name(module, value.owner) if isinstance(value.owner, ir.Operation) else None
    return f"{name}:{value.index}" if name and value.index else name
