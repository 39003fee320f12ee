"""Exports `convnet/`: a SavedModel of three small convolutions, with its weights as constants."""

import shutil
from pathlib import Path

import tensorflow as tf

FOLDER = Path(__file__).absolute().parent / "convnet"


def main():
    tf.random.set_seed(1)
    activations = [tf.nn.relu, tf.nn.relu6, tf.nn.relu]
    layers = [
        (tf.random.normal([3, 3, 3, 3]).numpy(), tf.random.normal([3]).numpy(), activation)
        for activation in activations
    ]

    @tf.function(input_signature=[tf.TensorSpec([None, 32, 32, 3], name="images")])
    def classify(x):
        for kernel, bias, activation in layers:
            x = tf.nn.conv2d(x, kernel, strides=1, padding="VALID")
            x = activation(tf.nn.bias_add(x, bias))
        return tf.reduce_mean(x, [1, 2])

    model = tf.Module()
    model.classify = classify
    tf.saved_model.save(model, str(FOLDER))
    shutil.rmtree(FOLDER / "assets")
    (FOLDER / "fingerprint.pb").unlink()


if __name__ == "__main__":
    main()
