"""The ops that turn floats into a choice, as an ArgMax does. A few inputs seldom show a mistake through one."""

from itertools import starmap

from irtool.comparing.pairs import Graphs
from irtool.comparing.proof.nodes import Node
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.shapes import INTEGER_DTYPES
from irtool.structure.queries import interface_of, returns
from irtool.values.dtypes import is_inexact


def decisions_in(graphs: Graphs) -> list[tuple[Node, Node]]:
    """The new and the old node of each that a change leads to, if the function gives nothing but choices.

    One that now takes another op's floats is left out, since an ArgMax may well skip a Softmax.
    """
    matching, exits = graphs.matching, returns(graphs.pair.old_entry.function)
    if any(is_inexact(dtype_of_value(value)) for op in exits for value in op.operands):
        return []
    pairs = [(node, matching.partner.get(node)) for node in matching.new.nodes if _decides(node)]
    return [
        (node, old)
        for node, old in pairs
        if old and old.label == node.label and all(starmap(matching.corresponds, matching.aligned(node, old)))
    ]


def _decides(node: Node) -> bool:
    op = node.op
    return (
        op is not None
        and node.kind == "op"
        and interface_of(op) is None
        and Trait.READS_SHAPE not in definition_of(op.name).traits
        and any(is_inexact(dtype_of_value(value)) for value in op.operands)
        and any(dtype_of_value(value) in ("i1", *INTEGER_DTYPES) for value in op.results)
    )
