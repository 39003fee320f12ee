"""Export models with JAX as portable artifacts, to the folder given. Each takes an input of two open sizes."""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

WIDTH, HEADS = 64, 4


def normalize(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def transformer(tokens: Any, weights: list[Any]) -> Any:
    x = weights[0][tokens.astype(jnp.int32)]
    batch, length = tokens.shape
    for query, key, value, up, down in zip(*[iter(weights[1:])] * 5, strict=True):
        q, k, v = ((x @ each).reshape(batch, length, HEADS, -1) for each in (query, key, value))
        attention = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k))
        x = normalize(x + jnp.einsum("bhqk,bkhd->bqhd", attention, v).reshape(x.shape))
        x = normalize(x + jax.nn.gelu(x @ up) @ down)
    return x


def convolutions(signals: Any, weights: list[Any]) -> Any:
    x = signals[..., None] * weights[0][0]
    for each in weights[1:]:
        y = jax.lax.conv_general_dilated(
            x, jnp.stack([each] * 3), (1,), "SAME", dimension_numbers=("NWC", "WIO", "NWC")
        )
        x = jax.nn.relu(normalize(y) + x)
    return x


def training(tokens: Any, weights: list[Any]) -> Any:
    return jax.value_and_grad(lambda each: jnp.square(transformer(tokens, each)).mean())(weights)


MODELS = {
    "warm_up": (transformer, 5),
    "transformer": (transformer, 60),
    "convolutions": (convolutions, 30),
    "training": (training, 20),
}

for name, (model, count) in MODELS.items():
    inputs = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, length"), jnp.float32)
    weights = [jax.ShapeDtypeStruct((WIDTH, WIDTH), jnp.float32)] * (count + 1)
    exported = jax.export.export(jax.jit(model))(inputs, weights)
    (Path(sys.argv[1]) / f"{name}.mlirbc").write_bytes(exported.mlir_module_serialized)
