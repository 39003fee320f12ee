"""`irtool.run` against the kernels: samples are written as example rows, recorded, and checked as those are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from random import Random

import irtool
from irtool.opdefs.parts import values
from tools.differential.findings import Finding
from tools.differential.safety import can_run_as_row
from tools.differential.search import Found, Standing
from tools.differential.spelling import as_drawn, as_edges, as_fractions, as_literal, call_of
from tools.examples.checks import fault_of, module_of
from tools.examples.recording import Recorder
from tools.examples.rows import Row
from tools.examples.tensors import RowError

# Nothing lays down the signs of these ops' vectors, nor the order of a real matrix's eigenvalues.
_LOOSENED = {"Eig": "@shapes {}", "SelfAdjointEig": "@shapes {}", "SelfAdjointEigV2": "{}[0]", "Svd": "{}[0]"}
# This op's shape function aborts on constant 8-bit sizes. Its kernel takes them, as its example rows show.
_ABORTS_BEFORE_KERNEL = re.compile(r"SplitV\(.*, i8\(")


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
        _LOOSENED.get(sample.op, "{}").format(call_of(sample, speller, makes_handles=True))
        for standing, wanted, spellers in kinds
        for sample, _ in random.sample(found[standing], min(wanted, len(found[standing])))
        for speller in spellers
    ]
    for call in filterfalse(_ABORTS_BEFORE_KERNEL.match, dict.fromkeys(calls)):
        with suppress(RowError):
            yield recorder.recorded(Row(f"@no_values {call}"))


def _verifies(row: Row) -> bool:
    """TensorFlow's verifier refuses a few calls that its kernels run. Ours is judged against it on edited modules."""
    try:
        irtool.parse(module_of(row).text)
    except irtool.Error:
        return False
    return True


def compare(row: Row) -> Iterator[Finding]:
    """A finding shows the row, ready to be added to the op's examples. Giving no values contradicts nothing."""
    if not row.record.startswith("inferred") and (fault := fault_of(row)) and _verifies(row):
        kind = "missed failure" if row.record.startswith("fails") else "wrong run"
        yield Finding(kind, f"{row.written}\n      => {row.record[:200]}\n      {fault}")
