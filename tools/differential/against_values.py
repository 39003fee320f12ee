"""`irtool.run` against the kernels: samples are written as example rows, recorded, and checked as those are."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from irtool.opdefs.parts import values
from tools.differential.findings import Finding
from tools.differential.safety import can_run_as_row
from tools.differential.search import Found, Standing
from tools.differential.spelling import as_drawn, as_edges, as_fractions, as_literal, call_of
from tools.examples.checks import fault_of
from tools.examples.recording import Recorder
from tools.examples.rows import Row
from tools.examples.tensors import RowError


def applies_to(op: str) -> bool:
    return bool(values.find(f"tf.{op}")) and can_run_as_row(op)


def rows_of(found: dict[Standing, list[Found]], count: int, random: Random, recorder: Recorder) -> Iterator[Row]:
    """Valid samples as they are and with fresh data, and fewer that the kernel or the shape function refused."""
    kinds = (
        ("runs", count, (as_literal, as_drawn, as_fractions, as_edges)),
        ("builds", count // 2, (as_literal, as_drawn)),
        ("invalid", count // 4, (as_drawn,)),
    )
    calls = [
        call_of(sample, speller, makes_handles=True)
        for standing, wanted, spellers in kinds
        for sample, _ in random.sample(found[standing], min(wanted, len(found[standing])))
        for speller in spellers
    ]
    for call in dict.fromkeys(calls):
        with suppress(RowError):
            yield recorder.recorded(Row(call))


def compare(row: Row) -> Iterator[Finding]:
    """A finding shows the row, ready to be added to the op's examples."""
    if fault := fault_of(row):
        kind = "missed failure" if row.record.startswith("fails") else "wrong run"
        yield Finding(kind, f"{row.written}\n      => {row.record[:200]}\n      {fault}")
