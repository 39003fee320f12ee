"""Run random programs on TensorFlow at several input sizes, and check all that both passes say about them."""

import argparse
import sys
from collections import Counter
from contextlib import suppress
from functools import partial

from tools.soundness import checks
from tools.soundness.checks import Fault
from tools.soundness.program import Program, Run
from tools.soundness.reducer import reduce
from tools.soundness.writer import write
from tools.worker import CrashError, Worker

PIPELINES = ("refine-shapes", "tf-shape-inference")

# Named variables and TensorArrays live as long as the worker.
_PROGRAMS_PER_WORKER = 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.soundness", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=int, default=200, help="how many must run (default 200)")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start at this program of the seed")
    parser.add_argument("--passes", nargs="+", choices=PIPELINES, default=PIPELINES)
    parser.add_argument("--show", type=int, default=3, metavar="N", help="reduce and print this many faulty programs")
    return parser.parse_args()


def first_fault(worker: Worker, program: Program, runs: list[Run], pipeline: str) -> Fault | None:
    return checks.first_fault(write(program), runs, pipeline, partial(worker.call, "complaint_about"))


def show(worker: Worker, program: Program, fault: Fault) -> None:
    found = [fault]

    def still_fails(candidate: Program) -> bool:
        with suppress(CrashError):
            runs = worker.call("run_program", candidate)
            new = first_fault(worker, candidate, runs, fault.pipeline) if runs else None
            if new and new.kind == fault.kind and not worker.call("complaint_about", write(candidate).text):
                found.append(new)
                return True
        return False

    print(write(reduce(program, still_fails)).text + found[-1].detail + "\n", flush=True)


def main() -> int:
    arguments = parse_arguments()
    worker = Worker("tools.soundness.oracle", seconds_per_call=20)
    tally: Counter[str] = Counter()
    for number in range(arguments.first, arguments.first + 2 * arguments.programs):
        if tally["programs"] == arguments.programs:
            break
        if number % _PROGRAMS_PER_WORKER == 0:
            worker.stop()
        try:
            program = worker.call("generate", f"{arguments.seed} {number}")
            runs = worker.call("run_program", program)
        except CrashError:
            runs = []
        if not runs:
            tally["skipped"] += 1
            continue
        tally.update(programs=1, runs=len(runs), shapes=sum(run.main.shape_count() for run in runs))
        for pipeline in arguments.passes:
            if fault := first_fault(worker, program, runs, pipeline):
                tally["faults"] += 1
                print(f"program {number}: -{pipeline}: {fault.kind}: {fault.detail.splitlines()[0][:200]}", flush=True)
                if tally["faults"] <= arguments.show:
                    show(worker, program, fault)
    print(
        f"{tally['faults']} faults in {tally['programs']} programs, checked against {tally['shapes']} shapes from "
        f"{tally['runs']} runs; {tally['skipped']} more programs never finished or crashed TensorFlow"
    )
    return int(tally["faults"] > 0 or tally["programs"] < arguments.programs)


if __name__ == "__main__":
    sys.exit(main())
