"""`-symbol-dce`: remove the private symbols that nothing public leads to."""

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import has_trait, is_private


def run(module: ir.Module) -> bool:
    """Remove private symbols that are not used."""
    top = module.operation
    callees = CallGraph(top).callees
    # Ops outside a nested module may name those of its symbols that are not private.
    is_visible_outside = top.parent is not None and ir.symbol_name(top) is not None and not is_private(top)
    live: set[ir.Operation] = set()
    tables: list[ir.Operation] = []
    pending = [top]
    while pending:
        op = pending.pop()
        if op in live:
            continue
        live.add(op)
        pending += callees.get(op, ())
        if op is not top and op.parent:
            pending.append(op.parent)
        if has_trait(op, Trait.SYMBOL_TABLE):
            tables.append(op)
            pending += [inner for inner in op.body if _is_needed(inner, is_visible_outside)]
    dead = [op for table in tables for op in table.body if op not in live]
    for op in dead:
        op.detach()  # A symbol uses no value from outside itself, so no list of users changes.
    return bool(dead)


def _is_needed(op: ir.Operation, is_visible_outside: bool) -> bool:
    """An op that we do not know may have a `sym_name` and still matter when nothing names it."""
    return not has_trait(op, Trait.SYMBOL) or ir.is_public(op) or (is_visible_outside and not is_private(op))
