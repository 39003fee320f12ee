"""Write a frozen graph with 1 GB of weights, to the folder given."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

WIDTH, LAYERS = 2048, 60

random = np.random.default_rng(0)
with tf.Graph().as_default() as graph:
    x = tf.compat.v1.placeholder(tf.float32, (None, WIDTH), name="x")
    for _ in range(LAYERS):
        x = tf.tanh(x @ random.random((WIDTH, WIDTH), np.float32))
(Path(sys.argv[1]) / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())
