"""Write docs/ops.md, which says which ops have a shape rule, and which have values."""

import textwrap
from pathlib import Path

from irtool.dialects.tf.signatures import SIGNATURES, find_signature
from irtool.interpreter.programs import has_values
from irtool.opdefs.common_rules import unknown
from irtool.opdefs.interfaces import Branch, Call, Loop
from irtool.opdefs.parts import rule, values
from irtool.opdefs.registry import definition_of, find_dialect

PAGE = Path(__file__).absolute().parents[1] / "docs" / "ops.md"
OTHER_DIALECTS = ("stablehlo", "chlo", "mhlo", "arith", "shape", "tensor", "check")

GROUPS = {
    "Shapes and values": "Every command handles these.",
    "Shapes only": "They are checked, but cannot be run.",
    "Values only": "They run, but only a run decides their shapes.",
    "Only a run decides the shapes": "They keep their declared types, and have no values.",
    "No results": "They have no values, and their operands' shapes are not checked.",
    "Neither": "They keep their declared types, and `irtool check` warns of them.",
}

INTRODUCTION = """\
# Ops

An op needs a shape rule to be checked, and *values* for `irtool run` and `irtool diff` to compute it.
Some ops with values [decline a few cases](run.md#where-a-run-differs). You can [add either](writing-a-rule.md).
`python -m tools.generate_op_status` writes this page, which has all {count:,} ops that TensorFlow 2.21 registers.
"""


def group_of(op: str) -> str:
    signature, found = find_signature(op), rule.find(op)
    has_results = bool(signature and signature.results)
    has_shapes = found not in (None, unknown) or isinstance(definition_of(op).interface, Branch | Call | Loop)
    if has_values(op):
        return "Shapes and values" if has_shapes or not has_results else "Values only"
    if has_shapes:
        return "Shapes only"
    if not has_results:
        return "No results"
    return "Only a run decides the shapes" if found else "Neither"


def listing(ops: list[str]) -> str:
    return ", ".join(f"`{op.partition('.')[2]}`" for op in ops)


def dialect_row(name: str) -> str:
    dialect = find_dialect(name)
    assert dialect is not None
    ops = sorted({*dialect.ops, *dialect.other_names(), *rule.ops(name), *values.ops(name)})
    return f"| `{name}` | {len(ops)} | {listing([op for op in ops if not has_values(op)]) or 'None'} |\n"


def page_text() -> str:
    members: dict[str, list[str]] = {group: [] for group in GROUPS}
    for op in SIGNATURES.ops():
        members[group_of(op)].append(op)
    parts = [
        INTRODUCTION.format(count=len(SIGNATURES.ops())),
        "## Other dialects\n\n[StableHLO and JAX](stablehlo.md#dialects) says which of these have shape rules.\n",
        "| Dialect | Ops | Those without values |\n|---|--:|---|\n" + "".join(map(dialect_row, OTHER_DIALECTS)),
        *(
            f"## {group}\n\n{len(ops):,} ops. {GROUPS[group]}\n\n{textwrap.fill(listing(ops), width=120)}\n"
            for group, ops in members.items()
            if ops
        ),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
