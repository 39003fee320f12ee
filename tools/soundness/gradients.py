"""Gradients of loops that may not run at all, traced and run by TensorFlow itself.

TensorFlow rewrites such a loop, and then states its body's shapes as its own. Only the results are checked.
"""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

import numpy as np
import tensorflow as tf

from tools.soundness.cases import Case, Written
from tools.soundness.program import Activation, Run

_Step = Callable[[tf.Tensor], tf.Tensor]

_STEPS: list[_Step] = [
    tf.tanh,
    tf.transpose,
    lambda x: tf.reduce_sum(x, 0, keepdims=True),
    lambda x: tf.reduce_mean(x, 1, keepdims=True),
    lambda x: tf.concat([x, x], 0),
    lambda x: tf.pad(x, [[0, 0], [1, 0]]),
    lambda x: tf.reshape(x, [1, -1]),
    lambda x: tf.reduce_sum(x) * tf.ones([2, 5]),
    lambda x: tf.reduce_sum(x, 1, keepdims=True) @ tf.ones([1, 4]),
    lambda x: x[:1],
]
_INPUT_SHAPES = ([None, 3], [None, None], [4, 3], None)
_FEEDS = [(4, 0), (4, 1), (4, 2), (1, 0), (2, 1)]
"""The rows of the input, and the number of iterations."""


def gradient_cases(seed: str) -> list[Case]:
    """The program as a GraphDef, and as the MLIR that TensorFlow's own importer makes of it."""
    random = Random(seed)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})  # It trusts the stated shapes.
    stated = random.choice(_INPUT_SHAPES)
    specs = tf.TensorSpec(stated, name="x"), tf.TensorSpec([], tf.int32, name="n")
    try:
        function = tf.function(_program(random), autograph=False).get_concrete_function(*specs)
    except ValueError:  # The shapes do not fit even when it is traced.
        return []
    outputs = tuple(tensor.op.name for tensor in function.outputs)
    results = {(name, "tf.Identity"): [name] for name in outputs}
    runs = _runs(function, outputs, stated)
    graph = function.graph.as_graph_def().SerializeToString()
    text = tf.mlir.experimental.convert_function(function, pass_pipeline="", show_debug_info=True)
    return [
        Case("traced GraphDef", Written(graph, results | {("x", "tf.Placeholder"): ["x"]}, {}, outputs), runs),
        Case("traced MLIR", Written(text, results, {function.name.decode(): ["x"]}), runs),
    ]


def _program(random: Random) -> Callable[[tf.Tensor, tf.Tensor], Any]:
    before, inside, after = (random.choices(_STEPS, k=random.randint(least, 2)) for least in (0, 1, 0))
    invariant = tf.TensorShape(random.choice(([None, None], [None, None], None)))
    is_called = random.random() < 0.3

    def loop(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        return tf.while_loop(
            lambda i, state: i < n,
            lambda i, state: (i + 1, _apply(inside, state)),
            (0, x),
            shape_invariants=(tf.TensorShape([]), invariant),
        )[1]

    def program(x: tf.Tensor, n: tf.Tensor) -> Any:
        run_loop = tf.function(loop, autograph=False) if is_called else loop
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = _apply(after, run_loop(_apply(before, x), n))
        return tf.identity(y, name="y"), tf.identity(tape.gradient(y, x), name="dx")

    return program


def _apply(steps: list[_Step], x: tf.Tensor) -> tf.Tensor:
    for step in steps:
        x = step(x)
    return x


def _runs(function: Any, outputs: tuple[str, ...], stated: list[int | None] | None) -> list[Run]:
    runs = []
    for rows, iterations in _FEEDS:
        feed = [np.ones((rows, 3), np.float32), np.array(iterations, np.int32)]
        if tf.TensorShape(stated).is_compatible_with(feed[0].shape):
            with suppress(tf.errors.OpError):
                shapes = [tuple(tensor.shape) for tensor in function(*feed)]
                main = Activation("main", shapes={"x": feed[0].shape, **dict(zip(outputs, shapes, strict=True))})
                runs.append(Run(feed, main))
    return runs
