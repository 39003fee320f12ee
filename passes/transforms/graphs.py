"""Finding executor graphs."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.queries import has_trait, is_wrapper


def graphs_in(root: ir.Operation) -> list[ir.Operation]:
    return [op for op in root.walk() if op.regions and has_trait(op, Trait.GRAPH) and is_wrapper(op)]
