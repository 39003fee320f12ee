"""Write TensorFlow's own models back with irtool, and compare what TensorFlow's loaders and converters make of them.

python -m tools.check_writers [NAME ...]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf

import irtool
from irtool.formats.graphdef.export import saved_models

v1 = tf.compat.v1
Feeds = dict[str, Any]

PIPELINES = {
    "no pass": "",
    "joined islands": "func.func(tf-executor-island-coarsening)",
    "inlined": "tf-standard-pipeline{enable-inliner=true}",
    "regions": "tf-standard-pipeline{enable-inliner=true},tf-functional-control-flow-to-regions,inline",
}
X = np.linspace(-1, 2, 8, dtype="float32").reshape(2, 4)
WORDS = np.array([b"b", b"zebra", b"a"], object)
WEIGHTS = np.sin(np.arange(4 * 8192, dtype="float32")).reshape(4, -1)
FLOATS = tf.TensorSpec([None, 4], tf.float32)


def _vocabulary(folder: Path) -> str:
    (path := folder.parent / "words.txt").write_text("a\nb\nc\n")
    return str(path)


def _table(folder: Path) -> Any:
    return tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(_vocabulary(folder), tf.string, -2, tf.int64, -1), -1
    )


def _save(folder: Path, root: Any, function: Callable[..., Any], **specs: Any) -> None:
    tf.saved_model.save(root, str(folder), tf.function(function).get_concrete_function(**specs))


def dense_layer(folder: Path) -> Feeds:
    root = tf.Module()
    root.bias = tf.Variable(np.cos(WEIGHTS[0]))
    _save(folder, root, lambda x: {"y": tf.nn.relu(x @ WEIGHTS + root.bias), "z": x + 1}, x=FLOATS)
    return {"x": X}


def counter(folder: Path) -> Feeds:
    root = tf.Module()
    root.total, root.calls = tf.Variable(5.0), tf.Variable(0)

    def step(x: Any) -> Any:
        before = root.total.read_value()
        root.total.assign_add(tf.reduce_sum(x))
        if root.calls > 0:
            root.total.assign(root.total * 2)
        after = root.total.read_value()
        root.calls.assign_add(1)
        return {"before": before, "after": after}

    _save(folder, root, step, x=FLOATS)
    return {"x": X}


def tables_and_assets(folder: Path) -> Feeds:
    root = tf.Module()
    root.table, root.file = _table(folder), tf.saved_model.Asset(_vocabulary(folder))
    root.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -7)
    root.seen.insert(["a"], tf.constant([40], tf.int64))

    def look_up(words: Any) -> Any:
        seen = root.seen.lookup(words)
        root.seen.insert(words, seen + 1)
        return {"ids": root.table.lookup(words), "seen": seen, "text": tf.io.read_file(root.file)}

    _save(folder, root, look_up, words=tf.TensorSpec([None], tf.string))
    return {"words": WORDS}


def list_in_a_loop(folder: Path) -> Feeds:
    def scan(x: Any) -> Any:
        return {"y": tf.scan(lambda total, row: tf.tanh(total + row), x)}

    _save(folder, tf.Module(), scan, x=tf.TensorSpec([2, 4]))
    return {"x": X}


def sparse_and_ragged(folder: Path) -> Feeds:
    def split(words: Any) -> Any:
        parts = tf.strings.bytes_split(words)
        return {"padded": parts.to_tensor(), "dense": tf.sparse.to_dense(parts.to_sparse())}

    _save(folder, tf.Module(), split, words=tf.TensorSpec([None], tf.string))
    return {"words": WORDS}


def _save_v1(folder: Path, build: Callable[[Any, Any], Any], *, use_resource: bool) -> Feeds:
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session, v1.variable_scope("", use_resource=use_resource):
        x, words = v1.placeholder(tf.float32, [None, 4], "x"), v1.placeholder(tf.string, [None], "words")
        outputs = build(x, words)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), {"x": x, "words": words}, outputs, v1.tables_initializer())
    v1.enable_control_flow_v2()
    return {"x": X, "words": WORDS}


def _v1_model(folder: Path, x: Any, words: Any) -> Any:
    kernel = v1.get_variable("kernel", [4, 4], partitioner=v1.fixed_size_partitioner(2))
    calls = v1.get_variable("calls", initializer=1.0)

    def body(step: Any, state: Any) -> Any:
        return step + 1, tf.cond(step > 0, lambda: state @ kernel + (x @ WEIGHTS)[:, :4], lambda: tf.ones([2, 4]))

    _, state = tf.while_loop(lambda step, _: step < 3, body, [0, x], [tf.TensorShape([]), x.shape])
    with tf.control_dependencies([v1.assign_add(calls, 1.0), tf.debugging.assert_less(x, 9.0)]):
        y = state * (calls.read_value() + 0)
    return {"y": y, "ids": _table(folder).lookup(words), "sign": tf.cond(x[0, 0] > 0, lambda: 1, lambda: -1)}


def v1_references(folder: Path) -> Feeds:
    return _save_v1(folder, lambda x, words: _v1_model(folder, x, words), use_resource=False)


def v1_resources(folder: Path) -> Feeds:
    return _save_v1(folder, lambda x, words: _v1_model(folder, x, words), use_resource=True)


def v1_training_flag(folder: Path) -> Feeds:
    def build(x: Any, words: Any) -> Any:
        scale = v1.get_variable("scale", [4])
        product = x @ v1.get_variable("kernel", [4, 4])
        is_training = v1.placeholder_with_default(False, [])
        y = tf.cond(is_training, lambda: product * v1.assign_add(scale, x[0]), lambda: product * scale)
        with tf.control_dependencies([v1.assert_equal(tf.shape(x)[0], 2)]):
            return {"y": tf.cond(tf.size(words) > 1, lambda: y + 1, lambda: -y)}

    return _save_v1(folder, build, use_resource=False)


MODELS = (
    dense_layer,
    counter,
    tables_and_assets,
    list_in_a_loop,
    sparse_and_ragged,
    v1_references,
    v1_resources,
    v1_training_flag,
)


def in_python(folder: Path, feeds: Feeds) -> list[Feeds]:
    """Two calls, so that the second shows what the first did to the state."""
    model = tf.saved_model.load(str(folder))
    return [model.signatures["serving_default"](**tf.nest.map_structure(tf.constant, feeds)) for _ in range(2)]


def in_a_session(folder: Path, feeds: Feeds) -> list[Feeds]:
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
        fed = {signature.inputs[key].name: value for key, value in feeds.items()}
        return [session.run({key: info.name for key, info in signature.outputs.items()}, fed) for _ in range(2)]


def in_tflite(folder: Path, feeds: Feeds) -> list[Feeds]:
    converted = tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert()
    run = tf.lite.Interpreter(model_content=converted).get_signature_runner()
    return [run(**feeds) for _ in range(2)]


def _written(original: Path) -> Iterator[Path]:
    """After each pipeline, and again as if the model were so large that its constants need a checkpoint."""
    for name, pipeline in PIPELINES.items():
        module = irtool.load(original, with_state=True)
        module.run(pipeline)
        module.save(folder := original.with_name(name))
        yield folder
        with mock.patch.object(saved_models, "ROOM_FOR_WEIGHTS", 0):
            module.save(folder := original.with_name(f"{name}, large"))
        yield folder


def _specialized(original: Path, feeds: Feeds) -> Iterator[Path]:
    sizes = [f"{key}={','.join(map(str, array.shape))}" for key, array in feeds.items()]
    for name, inputs in (("specialized", sizes), ("specialized, open", [])):
        irtool.specialize(original, folder := original.with_name(name), inputs=inputs)
        yield folder


def faults_of(build: Callable[[Path], Feeds], scratch: Path) -> Iterator[str]:
    feeds = build(original := scratch / "original")
    written = [*_written(original), *_specialized(original, feeds)]
    Path(_vocabulary(original)).unlink()
    for run in (in_python, in_a_session, *([in_tflite] if build in (dense_layer, counter, list_in_a_loop) else [])):
        expected = run(original, feeds)
        for folder in written:
            if run is in_tflite and folder.name in ("no pass, large", "joined islands, large"):
                continue  # The converter finds no variable whose handle is made in a called function.
            try:
                tf.nest.map_structure(_compare, run(folder, feeds), expected)
            except Exception as error:
                yield f"{build.__name__}, {folder.name}, {run.__name__}: {str(error)[-600:]}"


def _compare(found: Any, expected: Any) -> None:
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
    else:
        np.testing.assert_array_equal(found, expected)


def main(names: list[str]) -> int:
    faults = []
    for build in (each for each in MODELS if each.__name__ in names or not names):
        with tempfile.TemporaryDirectory() as scratch:
            faults += faults_of(build, Path(scratch))
    print(*faults, f"{len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
