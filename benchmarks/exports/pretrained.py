"""Export pretrained models from Hugging Face to the folder given, or only those named after it.

Each NAME is a SavedModel or a frozen graph, beside NAME.in.npz and what TensorFlow makes of that, NAME.out.npz.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import tensorflow as tf
import transformers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Export = tuple[Any, Callable[..., dict[str, Any]], dict[str, Any]]
"""A model, the function to serve, and its inputs."""

# The last TensorFlow classes of transformers loop over an archive, which safetensors does not provide for.
setattr(safetensors.safe_open, "__iter__", lambda archive: iter(archive.keys()))  # noqa: B010

random = np.random.default_rng(0)


def tokens(length: int) -> dict[str, Any]:
    ids = random.integers(1000, 30000, (1, length), np.int32)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids)}


def resnet() -> Export:
    model = transformers.TFResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    images = random.standard_normal((1, 3, 224, 224), np.float32)
    return model, lambda pixel_values: {"logits": model(pixel_values).logits}, {"pixel_values": images}


def text_model(kind: Any, name: str, output: str) -> Export:
    model = kind.from_pretrained(name)
    return model, lambda **inputs: {output: model(**inputs)[output]}, tokens(128)


def generation() -> Export:
    model = transformers.TFAutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    options = {"max_new_tokens": 32, "do_sample": False, "pad_token_id": model.config.eos_token_id}
    prompt = np.array([[464, 2106, 286, 262, 7993, 8065, 6140, 351]], np.int32)
    inputs = {"input_ids": prompt, "attention_mask": np.ones_like(prompt)}
    return model, lambda **given: {"sequences": model.generate(**given, **options)}, inputs


MODELS: dict[str, Callable[[], Export]] = {
    "resnet50": resnet,
    "distilbert": partial(
        text_model, transformers.TFAutoModel, "distilbert/distilbert-base-uncased", "last_hidden_state"
    ),
    "bert": partial(text_model, transformers.TFAutoModel, "google-bert/bert-base-uncased", "last_hidden_state"),
    "distilgpt2": partial(text_model, transformers.TFAutoModelForCausalLM, "distilbert/distilgpt2", "logits"),
    "distilgpt2_generate": generation,
}


def spec(name: str, x: Any, *, is_fixed: bool) -> Any:
    """The batch is open, and so is the length of a text."""
    shape = x.shape if is_fixed else (None, None) if x.ndim == 2 else (None, *x.shape[1:])
    return tf.TensorSpec(shape, x.dtype, name)


def export(name: str, folder: Path) -> None:
    model, serve, inputs = MODELS[name]()
    specs = {key: spec(key, x, is_fixed=name.endswith("generate")) for key, x in inputs.items()}
    function = tf.function(serve, autograph=name.endswith("generate")).get_concrete_function(**specs)
    weights = tf.Module()  # Saving the Keras model would also trace each of its layers.
    weights.all = list(model.weights)
    tf.saved_model.save(weights, folder / name, signatures=function)
    outputs = {key: x.numpy() for key, x in function(**{key: tf.constant(x) for key, x in inputs.items()}).items()}
    names = [name]
    if name == "resnet50":
        names.append("resnet50_frozen")
        graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
        (folder / "resnet50_frozen.pb").write_bytes(graph.SerializeToString())
    for each in names:
        np.savez(folder / f"{each}.in.npz", **inputs)
        np.savez(folder / f"{each}.out.npz", **outputs)


for chosen in sys.argv[2:] or MODELS:
    export(chosen, Path(sys.argv[1]))
