"""Time irtool beside its peers, which this Python must have, and print the figures as Markdown tables."""

import argparse
import shutil
import sys
import time
from pathlib import Path

from benchmarks import alone, peers
from benchmarks.bench import HERE, Bench
from benchmarks.comparing import comparing
from benchmarks.growth import growth, nested_calls
from benchmarks.running import running
from benchmarks.specializing import specializing

SECTIONS = {
    section.__name__: section
    for section in (
        *(peers.start_up, peers.whole_process, peers.in_process, peers.standard_pipeline, peers.stablehlo),
        *(peers.saved_model, peers.text_graphs, peers.exponential, alone.commands, alone.one_op, growth, alone.scale),
        *(alone.frozen_graph, nested_calls, running, comparing, specializing),
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables to measure")
parser.add_argument("--folder", type=Path, default=HERE.parent / "build" / "benchmarks", help="for generated files")
parser.add_argument("--conformance", type=Path, default=HERE.parents[1] / "shared" / "conformance")
parser.add_argument("--python", default=sys.executable, help="the Python to install irtool on")
parser.add_argument("--installed", type=Path, help="a virtual environment whose irtool to time, without installing one")
parser.add_argument("--mlir-opt", default=shutil.which("mlir-opt"), help="MLIR's native driver")
arguments = parser.parse_args()
bench = Bench(arguments.folder, arguments.conformance, arguments.python, arguments.mlir_opt, arguments.installed)
print(bench.versions())
for name in arguments.only:
    start = time.perf_counter()
    SECTIONS[name](bench)
    print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
