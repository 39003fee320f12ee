"""All that TensorFlow has to say about one op for one seed. It does not depend on irtool's rules, so it can be kept."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

from tools.differential import against_values
from tools.differential.against_verifier import Mutant, edited
from tools.differential.modules import write_module
from tools.differential.samples import Sample, Verdict
from tools.differential.search import Found, Search, Standing
from tools.examples.recording import Recorder
from tools.examples.rows import Row
from tools.worker import CrashError, Worker

_MIX: dict[Standing, int] = {"runs": 14, "builds": 5, "invalid": 1}


class Trial(NamedTuple):
    """`expected` is what TensorFlow's pass prints for `module`."""

    sample: Sample
    verdict: Verdict
    module: str
    expected: str


class Record(NamedTuple):
    """`runs` are all the samples that a kernel ran, most of which are not among the trials."""

    trials: list[Trial]
    runs: list[Found]
    has_kernel: bool
    mutants: Sequence[Mutant] = ()
    rows: Sequence[Row] = ()


def record_of(op: str, seed: int, count: int, worker: Worker, recorder: Recorder, cache: Path | None) -> Record:
    has_values = against_values.applies_to(op)
    path = cache and cache / f"{op}-{seed}-{count}{'-values' * has_values}.pickle"
    if path and path.exists():
        return Record(*pickle.loads(path.read_bytes()))
    record = _record(op, Random(f"{op} {seed}"), count, worker, recorder if has_values else None)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(record))
    return record


def _record(op: str, random: Random, count: int, worker: Worker, recorder: Recorder | None) -> Record:
    search = Search(op, random, worker)
    found = search.run(count)
    standings = [standing for standing in _MIX if found[standing]]
    trials: list[Trial] = []
    crashes = 0
    for _ in range(2 * count if standings else 0):
        (standing,) = random.choices(standings, [_MIX[standing] for standing in standings])
        sample, verdict = random.choice(found[standing])
        if not sample.result_dtypes():
            continue
        module = write_module(sample, random)
        try:
            if expected := worker.call("run_pass", module):
                trials.append(Trial(sample, verdict, module, expected))
        except CrashError:
            crashes += 1
        if len(trials) == count or crashes > count // 2:
            break
    mutants = list(_mutants(trials, random, worker))
    rows = list(against_values.rows_of(found, count, random, recorder)) if recorder else []
    return Record(trials, found["runs"] + found["lenient"], search.goal == "runs", mutants, rows)


def _mutants(trials: list[Trial], random: Random, worker: Worker) -> Iterator[Mutant]:
    """They are edits of TensorFlow's output, whose results have the shapes that a verifier may check."""
    for trial in trials:
        if module := edited(trial.expected, f"tf.{trial.sample.op}", random):
            with suppress(CrashError):
                yield Mutant(module, worker.call("verifier_complaint", module))
