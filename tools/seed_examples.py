"""Write first example rows for the TensorFlow ops that no row names, from the differential tester's samples."""

import argparse
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import prod
from random import Random

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.parts import rule, values
from tools.differential.safety import can_run_as_row
from tools.differential.samples import HANDLES, Sample
from tools.differential.search import Found, Search, Standing
from tools.differential.spelling import as_drawn, as_fractions, as_similar, call_of
from tools.examples.checks import fault_of, named_ops
from tools.examples.recording import Recorder
from tools.examples.rows import FOLDER, Record, Row, read_entries, write_entries
from tools.examples.tensors import RowError
from tools.worker import Worker

_SPELLERS = (as_drawn, as_fractions, as_similar)
_TRIES = 4
_MAX_CALL_LENGTH = 1500


def awkwardness(found: Found) -> float:
    """The best sample is small, has nothing empty, and has different sizes on different axes."""
    sample, verdict = found
    operands = sample.operands()
    counts = [each.array.size for each in operands] + [prod(result.shape) for result in verdict.results or ()]
    sizes = {size for each in operands for size in each.array.shape if size > 1}
    is_exotic = any(each.dtype not in ("f32", "i32", "i64", "i1", "string", *HANDLES) for each in operands)
    return 100 * (0 in counts) + abs(max(counts, default=0) - 12) / 6 - 2 * min(len(sizes), 3) + 2 * is_exotic


def in_floats(sample: Sample) -> Sample:
    """With `f32` for the dtype of its data, if the op allows that: it is the one that kernels most often have."""
    signature = sample.signature
    fits = signature.attributes.get("T") == "type" and "f32" in signature.allowed.get("T", ["f32"])
    return sample._replace(attributes=sample.attributes | {"T": "f32"}) if fits else sample


class Seeder:
    def __init__(self) -> None:
        self._recorder = Recorder()

    def rows(self, op: str, found: dict[Standing, list[Found]]) -> Iterator[Row]:
        """Two calls that run, one that the shape function refuses, and one that only the kernel does."""
        runs, builds, invalid = (
            [
                in_floats(sample) if standing != "runs" else sample
                for sample, _ in sorted(found[standing], key=awkwardness)
            ]
            for standing in ("runs", "builds", "invalid")
        )
        valid = runs or builds
        ran = can_run_as_row(op) and (self._first(list(map(in_floats, valid)), "gives") or self._first(runs, "gives"))
        if not ran:
            yield from filter(None, [self._first(runs + builds, "inferred"), self._first(invalid, "fails", runs=False)])
            return
        others = sorted(valid[1:12], key=lambda each: repr(each.attributes) == repr(valid[0].attributes))
        rows = [ran, self._first(others, "gives"), self._first(invalid, "fails"), runs and self._first(builds, "fails")]
        yield from dict.fromkeys(filter(None, rows))

    def _first(self, samples: Sequence[Sample], kind: str, runs: bool = True) -> Row | None:
        runs = runs and kind != "inferred"
        for sample in samples[:_TRIES]:
            for speller in _SPELLERS["Apply" in sample.op :] if kind == "gives" else _SPELLERS[:1]:
                row = Row("@inferred " * (not runs) + call_of(sample, speller, makes_handles=runs))
                with suppress(RowError):
                    if len(row.written) <= _MAX_CALL_LENGTH and self._serves(row := self._recorder.recorded(row), kind):
                        return row
        return None

    def _serves(self, row: Row, kind: str) -> bool:
        if Record.parse(row.record).kind != kind or re.search(r"\b(nan|inf)j?\b|aborts", row.record):
            return False
        if fault := fault_of(row):
            print(f"left out: {row.written}\n  => {row.record[:200]}\n  irtool: {fault}", flush=True)
        return not fault


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.seed_examples", description=__doc__)
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the ops whose whole name matches")
    arguments = parser.parse_args()
    searcher, seeder = Worker("tools.differential.oracle", seconds_per_call=10), Seeder()
    unnamed = sorted({*rule.ops("tf"), *values.ops("tf")} - named_ops())
    for name in filter(find_signature, unnamed):
        if re.fullmatch(arguments.only, op := name.removeprefix("tf.")):
            rows = list(seeder.rows(op, Search(op, Random(op), searcher).run(5)))
            path = FOLDER / "tf" / f"{rule.family_of(name) or values.family_of(name)}.txt"
            if rows:
                write_entries(path, (read_entries(path) if path.exists() else []) + rows)


if __name__ == "__main__":
    main()
