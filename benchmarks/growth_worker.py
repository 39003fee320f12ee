"""The child process of the growth benchmark: `growth_worker.py TINY SMALL LARGE` prints each job's costs as JSON.

Each run is a fork of a process that has run the job on the tiny file, so imports are not counted and nothing else is
shared.
"""

import json
import os
import signal
import sys
import time
from operator import itemgetter

from irtool import cli
from irtool.pipeline.registry import all_passes

COMMANDS = ["shapes", "shapes --json", "explain", "check", "signature", "draw", "run", "diff", "specialize"]
MAX_STEPS = ["--max-steps", "100000"]  # Shared callees and nested loops run for an exponential time.
TIME_LIMIT = 30
REPEATS = 2
STEEP = 12
LONG_SECONDS = 3


def cost(words: list[str]) -> dict[str, float]:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(TIME_LIMIT)
        start = time.process_time()
        status = cli.main(words)
        os.write(writing, str(time.process_time() - start).encode())
        os._exit(status)
    os.close(writing)
    with open(reading) as pipe:
        seconds = float(pipe.read() or TIME_LIMIT)
    _, status, usage = os.wait4(child, 0)
    return {"seconds": seconds, "megabytes": usage.ru_maxrss / 1024, "has_failed": status != 0}


def words_of(job: str, path: str) -> list[str]:
    more = {"run": MAX_STEPS, "diff": [*MAX_STEPS, path], "specialize": [*MAX_STEPS, "-o", f"{path}.out.mlir"]}
    return [*job.split(), *more.get(job, ()), path]


def costs_of(job: str, tiny: str, small: str, large: str) -> list[dict[str, float]]:
    """Noise only adds time, so the large file is run again only while its growth looks steep."""
    seconds = itemgetter("seconds")
    lean = cost(words_of(job, small))
    if seconds(lean) >= TIME_LIMIT:
        return [cost(words_of(job, tiny)), lean, lean]
    for _ in range(REPEATS - 1):
        lean = min(lean, cost(words_of(job, small)), key=seconds)
    full = cost(words_of(job, large))
    for _ in range(REPEATS - 1):
        if STEEP * seconds(lean) < seconds(full) < LONG_SECONDS:
            full = min(full, cost(words_of(job, large)), key=seconds)
    return [cost(words_of(job, tiny)), lean, full]


def main(tiny: str, *paths: str) -> None:
    output = os.dup(1)
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    costs = {}
    for job in [*COMMANDS, *(f"opt -{name}" for name in all_passes())]:
        cli.main(words_of(job, tiny))
        costs[job.removeprefix("opt ")] = costs_of(job, tiny, *paths)
    with open(output, "w") as file:
        json.dump(costs, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
