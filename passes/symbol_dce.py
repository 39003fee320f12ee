"""`-symbol-dce`: remove the private symbols that nothing public leads to."""

from irtool import ir
from irtool.structure.call_graph import CallGraph

# An op that we do not know may have a `sym_name` and still matter when nothing names it.
_SYMBOLS = frozenset({"func.func", "builtin.module", "tf_saved_model.asset"})


def run(module: ir.Module) -> None:
    """Remove private symbols that are not used."""
    callees = CallGraph(module.operation).callees
    live: set[ir.Operation] = set()
    tables: list[ir.Operation] = []
    pending = [module.operation]
    while pending:
        op = pending.pop()
        if op in live:
            continue
        live.add(op)
        pending += [*callees.get(op, ()), op.parent or op]
        if op.name == "builtin.module":
            tables.append(op)
            pending += [inner for inner in op.body if inner.name not in _SYMBOLS or ir.is_public(inner)]
    for table in tables:
        for op in table.body:
            if op not in live:
                # A symbol uses no value from outside itself, so there are no use lists to mend.
                op.detach()
