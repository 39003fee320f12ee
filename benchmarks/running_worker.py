"""Load each model, call it on the arrays in a file, save its outputs, and print the least seconds of further calls.

Usage: running_worker.py irtool|tensorflow IN.npz OUT.npz FURTHER_CALLS MODEL...
"""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

Call = Callable[[], list[Any]]


def with_irtool(path: str, feeds: dict[str, Any]) -> Call:
    import irtool
    from irtool.interpreter import Limits, Program
    from irtool.running.entries import EntryPoint, default_function
    from irtool.running.feeds import fed_arrays
    from irtool.running.loading import load_world
    from irtool.running.sessions import Session

    module = irtool.load(path, with_state=True)
    entry = EntryPoint(Program(module), default_function(module, None))
    session = Session(entry, load_world(entry.program, Limits()), lambda name, _: sys.exit(f"{name} is not stored"))
    return lambda: session.call(fed_arrays(entry, feeds), Limits())


def with_tensorflow(path: str, feeds: dict[str, Any]) -> Call:
    sys.modules["jax"] = None  # type: ignore[assignment]  # Most users of TensorFlow do not wait for JAX to import.
    import tensorflow as tf

    tensors = {name: tf.constant(array) for name, array in feeds.items()}
    if path.endswith(".pb"):
        with open(path, "rb") as file:
            graph = tf.compat.v1.GraphDef.FromString(file.read())
        whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
        frozen = whole.prune([f"{name}:0" for name in feeds], ["Identity:0"])
        return lambda: [output.numpy() for output in frozen(*tensors.values())]
    model = tf.saved_model.load(path)
    return lambda: [output.numpy() for output in model.signatures["serving_default"](**tensors).values()]


engine, feed_path, output_path, further_calls, *model_paths = sys.argv[1:]
for model_path in model_paths:
    call = {"irtool": with_irtool, "tensorflow": with_tensorflow}[engine](model_path, dict(np.load(feed_path)))
    np.savez(output_path, *call())
    print(min(timeit.repeat(call, number=1, repeat=int(further_calls)), default=0))
