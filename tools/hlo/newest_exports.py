"""The half of tools/newest_jax.py that runs beside the newest JAX, without irtool.

Usage: python newest_exports.py write|compare FOLDER
"""

import json
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
from flax import linen
from jax import export
from jax.extend import mlir
from jax.interpreters.mlir import make_ir_context
from jax.sharding import PartitionSpec


class Encoder(linen.Module):
    @linen.compact
    def __call__(self, tokens):
        x = linen.Embed(50, 16)(tokens)
        x += linen.SelfAttention(2)(linen.LayerNorm()(x), mask=linen.make_causal_mask(tokens))
        return linen.Dense(5)(linen.gelu(x))


class Classifier(linen.Module):
    @linen.compact
    def __call__(self, images):
        x = linen.max_pool(linen.relu(linen.Conv(8, (3, 3))(images)), (2, 2), (2, 2))
        return linen.softmax(linen.Dense(10)(x.mean((1, 2))))


def programs():
    """Each with its argument, and the type of its result."""

    def of(sizes, dtype=jnp.float32):
        return jax.ShapeDtypeStruct(export.symbolic_shape(sizes), dtype)

    weights = jax.jit(Encoder().init)(jax.random.key(0), jnp.zeros((1, 4), jnp.int32))
    filters = jax.jit(Classifier().init)(jax.random.key(0), jnp.zeros((1, 8, 8, 3)))
    mask = jnp.tri(16, dtype=bool)
    mesh = jax.make_mesh((2,), ("d",), axis_types=(jax.sharding.AxisType.Auto,))
    summed = jax.shard_map(
        lambda x: jax.lax.psum(x, "d"), mesh=mesh, in_specs=PartitionSpec("d"), out_specs=PartitionSpec()
    )
    return {
        "encoder": (
            lambda tokens: Encoder().apply(weights, tokens),
            of("batch, length", jnp.int32),
            "[batch, length, 5]",
        ),
        "classifier": (lambda images: Classifier().apply(filters, images), of("batch, 8, 8, 3"), "[batch, 10]"),
        "scan": (
            lambda x: jax.lax.scan(lambda total, row: (total + jnp.exp2(row),) * 2, x[0], x)[1],
            of("n, 3"),
            "[n, 3]",
        ),
        "masked": (lambda x: jnp.linalg.cholesky(jnp.where(mask, x, 0)), of("16, 16"), "[16, 16]"),
        "sharded": (summed, of("4, 3"), "[2, 3]"),
    }


def write(folder):
    results = {}
    for name, (function, argument, result) in programs().items():
        exported = export.export(jax.jit(function))(argument)
        (folder / f"{name}.jaxexport").write_bytes(exported.serialize())
        (folder / f"{name}.mlir").write_text(exported.mlir_module())
        # Only the serialized file has the names of the sizes.
        results |= {f"{name}.jaxexport": f"f32 {result}", f"{name}.mlir": result.rpartition(",")[2]}
    (folder / "results.json").write_text(json.dumps(results))
    print("JAX", jax.__version__, "on Python", sys.version.split()[0])


def compare(folder):
    """Apart from the names of sizes, which irtool adds to the arguments."""
    for file in folder.glob("*.jaxexport"):
        original = export.deserialize(bytearray(file.read_bytes())).mlir_module_serialized
        bodies = []
        for data in (original, file.with_suffix(".back.mlirbc").read_bytes()):
            with make_ir_context() as context:
                text = str(mlir.deserialize_portable_artifact(data, context))
            bodies.append([line for line in text.splitlines() if "func.func public @main" not in line])
        if bodies[0] != bodies[1]:
            sys.exit(f"{file.name} has changed")


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 2)
    {"write": write, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
