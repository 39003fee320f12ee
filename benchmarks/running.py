"""`irtool run` beside TensorFlow, on pretrained models of full size."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.bench import HERE, Bench
from benchmarks.process import Rows, best_of, print_table, run

MODELS = ("resnet50", "resnet50_frozen.pb", "distilbert", "bert", "distilgpt2", "distilgpt2_generate")
WORKER = HERE / "running_worker.py"


def weight_megabytes(model: Path) -> float:
    files = [model] if model.is_file() else model.glob("variables/*")
    return sum(file.stat().st_size for file in files) / 2**20


def _difference(ours: Path, theirs: Path) -> float:
    """The greatest, as a share of the greatest output. One that rounding cannot explain ends the benchmark."""
    pairs = zip(np.load(ours).values(), np.load(theirs).values(), strict=True)
    worst = max(float(abs(a - b).max() / abs(b).max()) for a, b in pairs)
    if not worst < 1e-5:
        raise SystemExit(f"{ours} differs from {theirs} by {worst}")
    return worst


def running(bench: Bench) -> None:
    folder = bench.exported("pretrained")
    jobs = [(folder / name, folder / f"{Path(name).stem}.in.npz") for name in MODELS]
    our_outputs, their_outputs = bench.folder / "irtool.npz", bench.folder / "tensorflow.npz"

    def whole_process() -> Rows:
        for model, feeds in jobs:
            ours = best_of(5, bench.bin / "irtool", "run", model, "--feed", feeds, "-o", our_outputs)
            theirs = best_of(2, sys.executable, WORKER, "tensorflow", feeds, their_outputs, 0, model)
            ratio, difference = theirs.seconds / ours.seconds, _difference(our_outputs, their_outputs)
            yield model.stem, weight_megabytes(model), *ours[:2], *theirs[:2], ratio, difference

    def loaded() -> Rows:
        for model, feeds in jobs:
            ours, theirs = (
                run(python, WORKER, engine, feeds, our_outputs, 10, model, keep_output=True)
                for python, engine in ((bench.bin / "python", "irtool"), (sys.executable, "tensorflow"))
            )
            times = [float(each.output) * 1e3 for each in (ours, theirs)]
            yield model.stem, times[0], ours.megabytes, times[1], theirs.megabytes, times[0] / times[1]

    header = ["Model", "Weights MB", "irtool s", "MB", "TensorFlow s", "MB", "Times faster", "Difference"]
    print_table("Loading a model and running it once, whole process", header, whole_process())
    header = ["Model", "irtool ms", "MB", "TensorFlow ms", "MB", "÷ TensorFlow"]
    print_table("Each further run of a loaded model", header, loaded())
