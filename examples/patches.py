"""Exports a JAX function for any batch size, and any width that is a multiple of 4, as patches.mlirbc."""

import jax
import jax.numpy as jnp

x = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 4*n"), jnp.float32)
exported = jax.export.export(jax.jit(lambda x: jnp.tanh(x).reshape(-1, 4)))(x)
with open("patches.mlirbc", "wb") as file:
    file.write(exported.mlir_module_serialized)
