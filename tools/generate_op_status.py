"""Write docs/ops.md, which lists what irtool knows of each op that TensorFlow registers."""

import textwrap
from collections import defaultdict
from pathlib import Path

from irtool.passes.compat.quirks import quirk

from irtool.dialects.tf.signatures import SIGNATURES, find_signature
from irtool.opdefs.common_rules import unknown
from irtool.opdefs.interfaces import Branch, Call, Loop
from irtool.opdefs.parts import partial_values, rule
from irtool.opdefs.registry import definition_of

PAGE = Path(__file__).absolute().parents[1] / "docs" / "ops.md"

STATUSES = {
    "Rule": "A shape rule gives the results' shapes. The ops are listed by their file in `irtool/dialects/tf/ops/`",
    "Followed": "The passes follow it into the functions that it runs",
    "Unknowable": "Only a run decides the shapes, so the declared types stay",
    "No results": "There is nothing to infer, and the operands are not checked",
    "No rule": "The declared types stay. You can [write a rule](writing-a-rule.md)",
}

INTRODUCTION = """\
# Ops

The status of each of the {count:,} ops that TensorFlow 2.21 registers. `python tools/generate_op_status.py` writes this
page. A mark after an op's name says more:

- `(v)`: the values of small results are computed too, so shape arithmetic passes through it.
- `(q)`: `-tf-shape-inference` uses another rule for it, to stop where TensorFlow does.
"""


def status_of(op: str) -> str:
    signature = find_signature(op)
    if isinstance(definition_of(op).interface, Branch | Call | Loop):
        return "Followed"
    if rule.find(op):
        return "Unknowable" if rule.find(op) is unknown else "Rule"
    return "No rule" if signature and signature.results else "No results"


def listing(ops: list[str]) -> str:
    names = []
    for op in ops:
        marks = "".join(mark for mark, registry in (("v", partial_values), ("q", quirk)) if registry.find(op))
        names.append(f"`{op.removeprefix('tf.')}`" + (f"({marks})" if marks else ""))
    return textwrap.fill(", ".join(names), width=120) + "\n"


def page_text() -> str:
    by_status: dict[str, list[str]] = {status: [] for status in STATUSES}
    by_family: dict[str, list[str]] = defaultdict(list)
    for op in SIGNATURES.ops():
        by_status[status_of(op)].append(op)
    for op in by_status["Rule"]:
        by_family[rule.family_of(op) or ""].append(op)
    rows = [f"| {status} | {len(ops):,} | {STATUSES[status]} |\n" for status, ops in by_status.items()]
    parts = [
        INTRODUCTION.format(count=len(SIGNATURES.ops())),
        "| Status | Ops | Meaning |\n|---|--:|---|\n" + "".join(rows),
        "## Rule\n",
        *(f"### {family}\n\n{listing(ops)}" for family, ops in sorted(by_family.items())),
        *(f"## {status}\n\n{listing(ops)}" for status, ops in by_status.items() if ops and status != "Rule"),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
