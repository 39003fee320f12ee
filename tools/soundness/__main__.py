"""Run random programs on TensorFlow at several input sizes, and check all that both passes say about them."""

import argparse
import sys
from collections import Counter
from contextlib import suppress
from functools import partial

from tools.soundness import checks
from tools.soundness.cases import Case
from tools.soundness.checks import Fault
from tools.soundness.program import Program
from tools.soundness.reducer import reduce
from tools.worker import CrashError, Worker

PIPELINES = ("refine-shapes", "tf-shape-inference")

# Named variables and TensorArrays live as long as the worker.
_PROGRAMS_PER_WORKER = 100

# One program in this many is the gradient of a loop.
_PROGRAMS_PER_GRADIENT = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.soundness", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=int, default=200, help="how many must run (default 200)")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start at this program of the seed")
    parser.add_argument("--passes", nargs="+", choices=PIPELINES, default=PIPELINES)
    parser.add_argument("--show", type=int, default=3, metavar="N", help="reduce and print this many faulty programs")
    return parser.parse_args()


def make(worker: Worker, seed: int, number: int) -> tuple[Program | None, list[Case]]:
    """The program, if it can be reduced, and those of its forms that have a run."""
    try:
        if number % _PROGRAMS_PER_GRADIENT == _PROGRAMS_PER_GRADIENT - 1:
            program, cases = None, worker.call("gradient_cases", f"{seed} {number}")
        else:
            program = worker.call("generate", f"{seed} {number}")
            cases = worker.call("cases_of", program)
    except CrashError:
        return None, []
    return program, [case for case in cases if case.runs]


def first_fault(worker: Worker, case: Case, pipeline: str) -> Fault | None:
    return checks.first_fault(case, pipeline, partial(worker.call, "complaint_about"))


def show(worker: Worker, program: Program | None, case: Case, fault: Fault) -> None:
    """Print the smallest program found that has this kind of fault. A GraphDef is shown as it is imported."""
    found = [(case, fault)]

    def still_fails(candidate: Program) -> bool:
        with suppress(CrashError):
            cases = worker.call("cases_of", candidate)
            for each in cases:
                new = first_fault(worker, each, fault.pipeline) if each.form == case.form and each.runs else None
                if new and new.kind == fault.kind and not worker.call("complaint_about", cases[0].written.content):
                    found.append((each, new))
                    return True
        return False

    if program:
        reduce(program, still_fails)
    smallest, its_fault = found[-1]
    print(checks.text_of(smallest.written) + its_fault.detail + "\n", flush=True)


def main() -> int:
    arguments = parse_arguments()
    worker = Worker("tools.soundness.oracle", seconds_per_call=20)
    tally: Counter[str] = Counter()
    for number in range(arguments.first, arguments.first + 2 * arguments.programs):
        if tally["programs"] == arguments.programs:
            break
        if number % _PROGRAMS_PER_WORKER == 0:
            worker.stop()
        program, cases = make(worker, arguments.seed, number)
        if not cases:
            tally["skipped"] += 1
            continue
        runs = max((case.runs for case in cases), key=len)
        tally.update(programs=1, runs=len(runs), shapes=sum(run.main.shape_count() for run in runs))
        for pipeline in arguments.passes:
            for case in cases:
                if fault := first_fault(worker, case, pipeline):
                    tally["faults"] += 1
                    summary = fault.detail.splitlines()[0][:200]
                    print(f"program {number} as {case.form}: -{pipeline}: {fault.kind}: {summary}", flush=True)
                    if tally["faults"] <= arguments.show:
                        show(worker, program, case, fault)
                    break
    print(
        f"{tally['faults']} faults in {tally['programs']} programs, checked against {tally['shapes']} shapes from "
        f"{tally['runs']} runs; {tally['skipped']} more programs never finished or crashed TensorFlow"
    )
    return int(tally["faults"] > 0 or tally["programs"] < arguments.programs)


if __name__ == "__main__":
    sys.exit(main())
