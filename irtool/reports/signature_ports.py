"""The results of an entry function, and their names."""

from functools import reduce

from irtool import ir
from irtool.analysis import Entry
from irtool.reports.ports import output_keys, tensor_name
from irtool.shapes import Tensor
from irtool.shapes.lattice import join
from irtool.structure.queries import returns


def result_facts(entry: Entry) -> list[Tensor]:
    activation = entry.activation()
    columns = zip(*[exit.operands for exit in returns(entry.function)], strict=True)
    return [reduce(join, map(activation.fact, column)) for column in columns]


def output_names(module: ir.Module, function: ir.Operation) -> list[str]:
    """The key of each result, or else its node, or else its position."""
    returned = next((exit.operands for exit in returns(function)), [])
    pairs = enumerate(zip(output_keys(function), returned, strict=False))
    return [key or tensor_name(module, value) or f"result{position}" for position, (key, value) in pairs]
