"""Export each model, run it on many sizes and with widened weights, and compare `irtool signature` and `check`.

It fails on a false alarm, a wrong size, or a condition that excludes an input which runs.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random

import tensorflow as tf

from tools.trial.judging import FAULTS, judge
from tools.trial.models import MODELS
from tools.trial.recording import record

_EVERY_WEIGHT = ("t5", "whisper")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.trial", description=__doc__)
    parser.add_argument("folder", type=Path, help="where exports and their runs are kept, and reused")
    parser.add_argument("--only", nargs="+", default=list(MODELS), choices=MODELS, metavar="MODEL")
    parser.add_argument("--weights", type=int, default=6, help="weights to widen; in T5 and Whisper, all are")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # The optimizer would fold the declared shapes of the weights into the graph.
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    total: Counter[str] = Counter()
    for name in arguments.only:
        print(name, flush=True)
        folder = arguments.folder / name
        if not (folder / "runs.json").exists():
            weights = None if name in _EVERY_WEIGHT else arguments.weights
            record(MODELS[name](), folder, Random(f"{arguments.seed} {name}"), weights)
        tally = judge(folder)
        print(f"  {dict(tally)}", flush=True)
        total += tally
    print(", ".join(f"{count} {what}" for what, count in total.items()))
    return int(any(total[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
