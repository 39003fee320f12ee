"""`-print-op-stats`: count the ops of each name."""

import sys
from collections import Counter
from json import dumps

from irtool import ir
from irtool.ir.diagnostics import printable


def run(module: ir.Module, *, json: bool = False) -> bool:
    """Write the counts to standard error, laid out as MLIR does."""
    counts = dict(sorted(Counter(op.name for op in module.walk()).items()))
    rows = [(*printable(name).partition("."), count) for name, count in counts.items()]
    left, right = max(len(row[0]) for row in rows) + 2, max(len(row[2]) for row in rows)
    table = [f"{dialect:>{left}}{dot}{op:<{right}} , {count}" for dialect, dot, op, count in rows]
    print(
        dumps(counts, indent=2) if json else "\n".join(["Operations encountered:", "-" * 23, *table]), file=sys.stderr
    )
    return False
