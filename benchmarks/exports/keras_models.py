"""Export fresh models with TensorFlow, in each form that users bring, to the folder given."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

FLATTEN = "func.func(tf-executor-to-functional-conversion)"


def mlp() -> Any:
    layers = [keras.layers.Dense(width, activation="relu") for width in (256, 64, 10)]
    return keras.Sequential([keras.Input((784,)), *layers])


def recurrent() -> Any:
    layers = [keras.layers.Conv1D(32, 5, strides=2), keras.layers.LSTM(48, return_sequences=True), keras.layers.GRU(24)]
    return keras.Sequential([keras.Input((None, 40)), *layers])


def transformer() -> Any:
    tokens = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(500, 96)(tokens)
    for _ in range(6):
        x = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(4, 24)(x, x, use_causal_mask=True))
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(96)(keras.layers.Dense(384, "gelu")(x)))
    return keras.Model(tokens, keras.layers.Dense(500)(x))


def inference(model: Any) -> Callable[[Any], Any]:
    return lambda x: model(x, training=False)


def training(model: Any) -> Callable[[Any], Any]:
    def step(x: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x, training=True)))
        return loss, tape.gradient(loss, model.trainable_variables)

    return step


MODELS = {
    "mlp_train": (mlp, training),
    "recurrent_train": (recurrent, training),
    "transformer_train": (transformer, training),
    "densenet_infer": (lambda: keras.applications.DenseNet121(weights=None), inference),
    "xception_train": (lambda: keras.applications.Xception(weights=None), training),
}


def export(name: str, folder: Path) -> None:
    build, use = MODELS[name]
    model = build()
    spec = tf.TensorSpec(model.inputs[0].shape, model.inputs[0].dtype)
    function = tf.function(use(model), autograph=False).get_concrete_function(spec)
    for form, pipeline in (("islands", ""), ("flat", FLATTEN)):
        for detail, has_locations in (("located", True), ("bare", False)):
            text = tf.mlir.experimental.convert_function(function, pipeline, show_debug_info=has_locations)
            (folder / f"{name}.{form}.{detail}.mlir").write_text(text)
    (folder / f"{name}.pb").write_bytes(function.graph.as_graph_def().SerializeToString())


if __name__ == "__main__":
    for each in MODELS:
        export(each, Path(sys.argv[1]))
