"""Timing a child process, and showing figures."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

Rows = Iterator[Sequence[object]]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*command: object, keep_output: bool = False, status: int = 0) -> Run:
    """Wall time and peak resident memory. Another exit status ends the benchmark."""
    done = subprocess.run(
        [sys.executable, "-S", Path(__file__).with_name("launch.py"), *map(str, command)],
        stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    if done.returncode != status:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return Run(seconds, megabytes, done.stdout)


def best_of(count: int, *command: object) -> Run:
    return min(run(*command) for _ in range(count))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
