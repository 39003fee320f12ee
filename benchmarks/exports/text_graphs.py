"""Write text GraphDefs of weights, of about 3 MB and 30 MB, to the folder given."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

WEIGHTS_PER_MEGABYTE = 88_000

for name, megabytes, tensors in ("warm_up", 0.01, 2), ("3", 3, 10), ("30", 30, 100):
    with tf.Graph().as_default() as graph:
        for seed in range(tensors):
            count = int(megabytes * WEIGHTS_PER_MEGABYTE / tensors)
            tf.tanh(tf.constant(np.random.default_rng(seed).standard_normal(count, np.float32)))
    (Path(sys.argv[1]) / f"{name}.pbtxt").write_text(str(graph.as_graph_def()), encoding="utf-8")
