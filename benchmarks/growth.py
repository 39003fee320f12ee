"""How time and memory grow with the size of each structure, through every command and pass."""

import json
from typing import NamedTuple

from benchmarks.bench import HERE, Bench
from benchmarks.process import Rows, print_table, run

SIZES = {
    "whiles": 20,
    "calls": 200,
    "diamond": 200,
    "ifs": 200,
    "loop state": 300,
    "shift register": 300,
    "wide broadcast": 300,
    "data-dependent": 300,
    "window attention": 50,
    "feature pyramid": 20,
    "open variables": 3000,
}
DEFAULT_SIZE = 1000
# Growth of less memory than this is the allocator's noise.
LEAST_MEGABYTES = 2


class Growth(NamedTuple):
    job: str
    seconds: float
    time: float
    memory: float


def _measure(bench: Bench, kind: str, size: int) -> tuple[list[Growth], list[str]]:
    """Of each job, and the jobs that refuse the larger file or run out of time, as where the output is exponential."""
    paths = [bench.write(f"growth{each}.mlir", bench.kinds[kind](each)) for each in (2, size, 10 * size)]
    output = run(bench.bin / "python", HERE / "growth_worker.py", *paths, keep_output=True).output
    growths, refused = [], []
    for job, (idle, small, large) in json.loads(output).items():
        lean, full = small["megabytes"] - idle["megabytes"], large["megabytes"] - idle["megabytes"]
        if large["has_failed"]:
            refused.append(job)
        else:
            growths.append(
                Growth(job, large["seconds"], large["seconds"] / small["seconds"], full / max(lean, LEAST_MEGABYTES))
            )
    return growths, refused


def growth(bench: Bench) -> None:
    _print_growth(bench, {kind: SIZES.get(kind, DEFAULT_SIZE) for kind in bench.kinds})


def nested_calls(bench: Bench) -> None:
    """The one structure that is quickest to show a cost which grows with the depth of calls."""
    _print_growth(bench, {"calls": 500} if "calls" in bench.kinds else {})


def _print_growth(bench: Bench, sizes: dict[str, int]) -> None:
    def rows() -> Rows:
        for kind, size in sizes.items():
            growths, refused = _measure(bench, kind, size)
            steepest, slowest = max(growths, key=lambda each: each.time), max(growths, key=lambda each: each.seconds)
            memory = max(each.memory for each in growths)
            refusals = ", ".join(f"`{job}`" for job in refused)
            yield (
                kind,
                10 * size,
                steepest.time,
                f"`{steepest.job}`",
                memory,
                slowest.seconds,
                f"`{slowest.job}`",
                refusals,
            )

    header = ["Structure", "Size", "Time ×", "In", "Memory ×", "Longest s", "In", "Not finished by"]  # noqa: RUF001
    print_table("Growth from a tenth of the size: the worst of every command and pass", header, rows())
