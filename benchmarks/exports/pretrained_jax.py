"""Export pretrained Flax models from Hugging Face to the folder given, with open sizes and their weights inside.

Each NAME.mlirbc is a JAX export, and each folder a SavedModel around an XlaCallModule. NAME.in.npz and NAME.out.npz
have one call of it in JAX.
"""

import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import tensorflow as tf
import transformers
from jax.experimental import jax2tf

FOLDER = Path(sys.argv[1])
random = np.random.default_rng(0)


def export(name: str, model: Any, output: str, key: str, sizes: str, x: Any) -> None:
    def apply(parameters: Any, data: Any) -> Any:
        return model(data, params=parameters)[output]

    def closed(data: Any) -> Any:
        return apply(model.params, data)

    shape = jax.export.symbolic_shape(sizes, constraints=["length <= 512"] if "length" in sizes else [])
    exported = jax.export.export(jax.jit(closed))(jax.ShapeDtypeStruct(shape, x.dtype))
    (FOLDER / f"{name}.mlirbc").write_bytes(exported.mlir_module_serialized)

    root = tf.Module()
    root.weights = tf.nest.map_structure(tf.Variable, jax.tree.map(np.asarray, model.params))
    spec = tf.TensorSpec([None, *x.shape[1:]], x.dtype, key)
    converted = jax2tf.convert(apply, polymorphic_shapes=[None, "batch, ..."], with_gradient=False)
    serve = tf.function(lambda data: {output: converted(root.weights, data)}, autograph=False)
    tf.saved_model.save(root, str(FOLDER / f"{name}_in_tf"), serve.get_concrete_function(spec))

    expected = np.asarray(jax.jit(apply)(model.params, x))
    for each in name, f"{name}_in_tf":
        np.savez(FOLDER / f"{each}.in.npz", **{key if each != name else "data": x})
        np.savez(FOLDER / f"{each}.out.npz", **{output: expected})


resnet = transformers.FlaxResNetForImageClassification.from_pretrained("microsoft/resnet-50")
images = random.standard_normal((1, 3, 224, 224), np.float32)
export("flax_resnet50", resnet, "logits", "pixel_values", "batch, 3, 224, 224", images)

bert = transformers.FlaxAutoModel.from_pretrained("distilbert/distilbert-base-uncased")
tokens = random.integers(1000, 30000, (1, 128), np.int32)
export("flax_distilbert", bert, "last_hidden_state", "input_ids", "batch, length", tokens)
