"""Write the files in tests/unit/bytecode/jax. Run it from the project's root, with the newest JAX."""

from pathlib import Path

import jax
import jax.numpy as jnp
from jax import export
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

FOLDER = Path("tests/unit/bytecode")


def model(unused, inputs, pairs):
    return {"scores": inputs["tokens"] @ inputs["table"], "halves": pairs.reshape(2, -1)}


if __name__ == "__main__":
    jax.config.update("jax_traceback_in_locations_limit", 0)
    with make_ir_context():
        module = ir.Module.parse((FOLDER / "todays_jax.mlir").read_text())
        artifact = stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version(), True)
    (FOLDER / "jax/todays_jax.mlirbc").write_bytes(artifact)
    batch, width, half = export.symbolic_shape("batch, width, half")
    shapes = [(5,), (batch, width), (width, 3), (2 * half,)]
    unused, tokens, table, pairs = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes)
    exported = export.export(jax.jit(model), platforms=["cpu", "tpu"])(
        unused, {"tokens": tokens, "table": table}, pairs
    )
    (FOLDER / "jax/model.jaxexport").write_bytes(exported.serialize())
