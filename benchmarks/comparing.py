"""`irtool diff` beside TensorFlow, which loads and runs both versions once."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.process import Rows, best_of, print_table, run
from benchmarks.running import WORKER


def _with_a_wrong_constant(model: Path, copy: Path) -> Path:
    """The middle one of the layers that pad by one on each side pads by two at the end, which keeps every shape."""
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    even, uneven = (np.array([[0, 0], edge, edge, [0, 0]], np.int32).tobytes() for edge in ([1, 1], [0, 2]))
    saved = SavedModel.FromString((model / "saved_model.pb").read_bytes())
    functions = saved.meta_graphs[0].graph_def.library.function
    constants = [node.attr["value"].tensor for each in functions for node in each.node_def if node.op == "Const"]
    paddings = [constant for constant in constants if constant.tensor_content == even]
    paddings[len(paddings) // 2].tensor_content = uneven
    shutil.copytree(model, copy, dirs_exist_ok=True)
    (copy / "saved_model.pb").write_bytes(saved.SerializeToString())
    return copy


def comparing(bench: Bench) -> None:
    folder = bench.exported("pretrained")
    old, feeds = folder / "resnet50", folder / "resnet50.in.npz"
    versions = {
        "Its frozen graph": (folder / "resnet50_frozen.pb", 0),
        "One wrong constant": (_with_a_wrong_constant(old, bench.folder / "resnet50_wrong"), 1),
    }

    def rows() -> Rows:
        for title, (new, status) in versions.items():
            command = (bench.bin / "irtool", "diff", old, new, "--json")
            ours = min(run(*command, keep_output=True, status=status) for _ in range(5))
            theirs = best_of(2, sys.executable, WORKER, "tensorflow", feeds, bench.folder / "both.npz", 0, old, new)
            yield title, json.loads(ours.output)["verdict"], *ours[:2], *theirs[:2], theirs.seconds / ours.seconds

    header = ["Against", "Verdict", "irtool s", "MB", "TensorFlow s", "MB", "Times faster"]
    print_table("Comparing ResNet-50 with another version, whole process", header, rows())
