"""Timing a child process, and showing figures."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*command: object, keep_output: bool = False) -> Run:
    """Wall time and peak resident memory. A command that fails ends the benchmark."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)),
            stdout=output if keep_output else subprocess.DEVNULL,
            stderr=errors,
            cwd=tempfile.gettempdir(),  # Away from the checkout, so that the installed package is the one imported.
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def best_of(count: int, *command: object) -> Run:
    return min(run(*command) for _ in range(count))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
