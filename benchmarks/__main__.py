"""Time irtool beside TensorFlow, which this Python must have, and print the figures as Markdown tables."""

import argparse
from pathlib import Path

from benchmarks.bench import HERE, Bench
from benchmarks.sections import SECTIONS

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables to measure")
parser.add_argument("--folder", type=Path, default=HERE.parent / "build" / "benchmarks", help="for generated files")
parser.add_argument("--conformance", type=Path, default=HERE.parents[1] / "shared" / "conformance")
arguments = parser.parse_args()
bench = Bench(arguments.folder, arguments.conformance)
for name in arguments.only:
    SECTIONS[name](bench)
