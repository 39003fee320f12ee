"""Export graphs and SavedModels with TensorFlow, import them, and check the result against TensorFlow.

For each model, TensorFlow must read and verify the imported text, before and after `-refine-shapes`, and the result
shapes that we infer must fit a real run. Usage: python tools/check_imports.py [PART_OF_A_NAME]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import irtool
from irtool import ir

v1 = tf.compat.v1
Model = Callable[[Any], Any]
BATCH = np.ones((5, 6, 4), np.float32)
SPEC = tf.TensorSpec((None, 6, 4), tf.float32, name="x")


def loop(x: Any) -> Any:
    shapes = [tf.TensorShape([]), tf.TensorShape([None, None, 4])]
    return tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.concat([y, x], 1)), [0, x], shapes)[1]


def branches(x: Any) -> Any:
    index = tf.shape(x)[0] % 3
    picked = tf.switch_case(index, [lambda: x, lambda: -x, lambda: x * x])
    return tf.cond(index > 0, lambda: tf.reduce_sum(picked, 1), lambda: picked[:, 0])


def gradients(x: Any) -> Any:
    y = tf.scan(lambda total, row: tf.tanh(total + row), tf.transpose(x, (1, 0, 2)))
    return tf.gradients(tf.reduce_sum(tf.cond(tf.size(x) > 0, lambda: y, lambda: -y)), x)[0]


def idle_loop_gradient(x: Any) -> Any:
    """Taking the gradient puts the body's shapes in `output_shapes`, but the loop makes no iteration."""
    shapes = [tf.TensorShape([]), tf.TensorShape([None, 6, 4])]
    limit = tf.shape(x)[0] - len(BATCH)
    _, y = tf.while_loop(lambda i, _: i < limit, lambda i, y: (i + 1, tf.reduce_sum(y, 0, True)), [0, x], shapes)
    tf.gradients(y, x)
    return y


def parsing(x: Any) -> Any:
    features = {
        "dense": tf.io.FixedLenFeature([2], tf.float32, [0.0, 0.0]),
        "sparse": tf.io.VarLenFeature(tf.int64),
        "ragged": tf.io.RaggedFeature(tf.string),
    }
    return tf.io.parse_example(tf.fill(tf.shape(x)[:1], ""), features)["dense"]


def dataset(x: Any) -> Any:
    rows = tf.data.Dataset.from_tensor_slices(x).map(lambda row: (tf.constant([1, 2, 3]), row * 2)).batch(2)
    return rows.filter(lambda _, row: tf.size(row) > 0).reduce(0.0, lambda total, pair: total + tf.reduce_sum(pair[1]))


def constants(x: Any) -> Any:
    dtypes = (tf.half, tf.bfloat16, tf.double, tf.int8, tf.uint16, tf.uint64, tf.complex64, tf.complex128, tf.bool)
    values = [tf.constant(np.array(value).astype(d.as_numpy_dtype)) for d in dtypes for value in (1, [0, 1, 1], [])]
    values.append(tf.constant(np.array([1, -2], np.int8), tf.qint8))
    return x + tf.add_n([tf.cast(tf.size(value, tf.int32), tf.float32) for value in values[:-1]])


FUNCTIONS: dict[str, Model] = {
    **{function.__name__: function for function in (loop, branches, gradients, parsing, dataset, constants)},
    "idle_loop_gradient": idle_loop_gradient,
    "map": lambda x: tf.map_fn(lambda row: tf.matmul(row, row, transpose_b=True), x),
    "calls": lambda x: tf.function(lambda y: tf.function(tf.split)(y, 2, 2)[1])(x),
    "ragged": lambda x: tf.strings.split(tf.strings.as_string(x[:, 0, 0]), ".").to_tensor(shape=(None, 2)),
    "sparse": lambda x: tf.sparse.to_dense(tf.sparse.reorder(tf.sparse.from_dense(x))),
    "linalg": lambda x: tf.linalg.svd(x)[1] + tf.linalg.qr(x)[0],
    "images": lambda x: tf.image.resize(tf.nn.max_pool2d(x[..., None], 2, 2, "SAME"), (8, 8)),
    "signal": lambda x: tf.abs(tf.signal.stft(tf.reshape(x, (-1, 24)), 8, 4)),
}


def networks() -> dict[str, Any]:
    layers = tf.keras.layers
    stacks = {
        "convolution": [layers.Conv1D(3, 2), layers.BatchNormalization(), layers.Flatten(), layers.Dense(7)],
        "recurrent": [layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.GRU(2), layers.Dropout(0.5)],
    }
    return {name: tf.keras.Sequential([tf.keras.Input((6, 4)), *stack]) for name, stack in stacks.items()}


def export_tf2(name: str, model: Model, folder: Path) -> Iterator[tuple[Path, Any]]:
    function = tf.function(model, input_signature=[SPEC])
    expected = function(BATCH).shape
    holder = tf.Module()
    holder.model, holder.call = model, function
    options = tf.saved_model.SaveOptions(save_debug_info=True)
    tf.saved_model.save(holder, str(folder / f"{name}_saved"), signatures=function, options=options)
    yield folder / f"{name}_saved", expected
    graph = function.get_concrete_function().graph.as_graph_def()
    yield Path(tf.io.write_graph(graph, str(folder), f"{name}.pbtxt")), expected
    # Freezing also lowers control flow to Switch and Merge.
    frozen = convert_variables_to_constants_v2(function.get_concrete_function()).graph.as_graph_def(add_shapes=True)
    yield Path(tf.io.write_graph(frozen, str(folder), f"{name}_frozen.pb", as_text=False)), expected


def export_tf1(name: str, model: Model, folder: Path) -> Iterator[tuple[Path, Any]]:
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, SPEC.shape, "x")
        weights = v1.get_variable("weights", (4, 4), use_resource=False)
        y = tf.identity(model(tf.tensordot(x, weights, 1) + v1.get_variable("bias", (4,))), "y")
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(weights))
        session.run(v1.global_variables_initializer())
        expected = session.run(tf.shape(y), {x: BATCH})
        v1.train.export_meta_graph(str(folder / f"{name}.meta"))
        v1.saved_model.simple_save(session, str(folder / f"{name}_tf1_saved"), {"x": x}, {"y": y})
    v1.enable_control_flow_v2()
    yield folder / f"{name}_tf1_saved", expected
    yield Path(tf.io.write_graph(graph, str(folder), f"{name}_tf1.pb", as_text=False)), None
    yield folder / f"{name}.meta", expected


def check(path: Path, expected: Any) -> str:
    module = irtool.load(path, outputs=["y"] if path.suffix == ".meta" else [])
    tf.mlir.experimental.run_pass_pipeline(module.text(debug_info=True), "")
    module.run("refine-shapes")
    tf.mlir.experimental.run_pass_pipeline(module.text(), "")
    if expected is None:
        return "verified"
    result = ir.function_type(module.functions[0]).results[-1]
    assert isinstance(result, ir.TensorType)
    assert tf.TensorShape(result.shape).is_compatible_with(expected), f"inferred {result}, but a run gives {expected}"
    return str(result)


def main(only: str = "") -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        jobs = [(export_tf2, *model) for model in (FUNCTIONS | networks()).items()]
        jobs += [(export_tf1, *model) for model in FUNCTIONS.items()]
        for export, name, model in jobs:
            for path, expected in export(name, model, Path(folder)) if only in name else ():
                try:
                    print(f"ok   {path.name}: {check(path, expected)}")
                except (irtool.Error, tf.errors.OpError, AssertionError) as error:
                    print(f"FAIL {path.name}: {str(error)[:1000]}")
                    failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
