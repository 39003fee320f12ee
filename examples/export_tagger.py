"""Exports `tagger.mlir`: a small sequence tagger, as TensorFlow traces it."""

from pathlib import Path

import tensorflow as tf

HERE = Path(__file__).absolute().parent


@tf.function
def tagger(tokens, embedding, projection):
    """Embeds the tokens, mixes them with two attention heads, and scores five tags for each."""
    shape = tf.shape(tokens)
    batch, length = shape[0], shape[1]
    embedded = tf.gather(embedding, tokens, name="embed")
    heads = tf.transpose(tf.reshape(embedded, [batch, length, 2, 8], name="split"), [0, 2, 1, 3], name="heads")
    attention = tf.nn.softmax(tf.matmul(heads, heads, transpose_b=True, name="scores"), name="attention")
    mixed = tf.transpose(tf.matmul(attention, heads, name="mix"), [0, 2, 1, 3], name="merge")
    rows = tf.reshape(mixed, [-1, 16], name="rows")
    logits = tf.matmul(rows, projection, name="logits")
    return logits, tf.where(tokens > 0, name="words")


def main():
    function = tagger.get_concrete_function(
        tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([100, 16]), tf.TensorSpec([16, 5])
    )
    text = tf.mlir.experimental.convert_function(function, pass_pipeline="", show_debug_info=True)
    # Keep the paths of the exporting machine out of the locations, and TensorFlow's serial number out of the name.
    for folder in (HERE, Path(tf.__file__).parent.parent):
        text = text.replace(f"{folder}/", "")
    (HERE / "tagger.mlir").write_text(text.replace(function.name.decode(), "tagger"))


if __name__ == "__main__":
    main()
