"""`irtool specialize` beside TensorFlow's loading and freezing, on pretrained models of full size."""

import sys

import numpy as np

from benchmarks.bench import HERE, Bench
from benchmarks.process import Rows, best_of, print_table
from benchmarks.running import weight_megabytes


def specializing(bench: Bench) -> None:
    folder = bench.exported("pretrained")

    def rows() -> Rows:
        for name in "resnet50", "bert":
            model, feeds = folder / name, np.load(folder / f"{name}.in.npz")
            sizes = [f"--input={key}={','.join(map(str, array.shape))}" for key, array in feeds.items()]
            ours = best_of(5, bench.bin / "irtool", "specialize", model, *sizes, "-o", bench.folder / "specialized")
            theirs = best_of(2, sys.executable, HERE / "freeze.py", model)
            yield name, weight_megabytes(model), *ours[:2], *theirs[:2], theirs.seconds / ours.seconds

    header = ["Model", "Weights MB", "irtool s", "MB", "TensorFlow s", "MB", "Times faster"]
    print_table("Specializing, checking and writing, beside loading and freezing, whole process", header, rows())
