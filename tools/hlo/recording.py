"""Export a model, and record what JAX says of it: the shapes in real runs, and the types after jaxlib's refinement."""

import json
import re
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import export
from jax._src.interpreters import mlir
from jaxlib.mlir import ir as jaxlib_ir
from jaxlib.mlir import passmanager
from jaxlib.mlir.dialects import stablehlo

import irtool
from irtool.syntax.printer import PrintOptions, print_module
from tools.hlo.models import MODELS, Model

stablehlo.register_stablehlo_passes()


def arguments(model: Model, run: int | None = None) -> list[jax.ShapeDtypeStruct]:
    """With symbolic sizes, or with those of one run."""
    scope = export.SymbolicScope(model.constraints)
    sizes = {name: values[run] for name, values in model.runs.items()} if run is not None else {}
    specs = []
    for text in model.inputs:
        spelled = re.sub(r"\b[a-z]\b", lambda name: str(sizes.get(name[0], name[0])), text.removeprefix("int:"))
        dtype = np.int32 if text.startswith("int:") else np.float32
        specs.append(jax.ShapeDtypeStruct(export.symbolic_shape(spelled, scope=scope), dtype))
    return specs


def numbered(path: Path) -> str:
    """The module's text, in which the location of each op is its number."""
    module = irtool.load(path)
    for number, op in enumerate(module.walk()):
        op.location = f'"{number}"'
    return print_module(module, PrintOptions(generic=True, debug_info=True))


def refined_shapes(text: str, specs: list[jax.ShapeDtypeStruct]) -> dict[str, list[list[int]]]:
    """The shapes of each op's results, by the numbers of the op and of the calls through which it was inlined."""
    types = [f"tensor<{''.join(f'{n}x' for n in spec.shape)}{spec.dtype.kind}32>" for spec in specs]
    shapes = {}

    def note(op: Any) -> Any:
        path = re.findall(r'"(\d+)"', str(op.location))
        if path and op.results and op.name != "stablehlo.constant" and "fused" not in str(op.location):
            shapes[" ".join(reversed(path))] = [getattr(result.type, "shape", None) for result in op.results]
        return jaxlib_ir.WalkResult.ADVANCE

    with mlir.make_ir_context():
        module = jaxlib_ir.Module.parse(text)
        pipeline = f"builtin.module(stablehlo-refine-arguments{{types='{','.join(types)}'}})"
        passmanager.PassManager.parse(pipeline).run(module.operation)
        mlir.refine_polymorphic_shapes(module).operation.walk(note)
    return shapes


def record(name: str, folder: Path) -> None:
    model = MODELS[name]
    exported = export.export(jax.jit(model.build()))(*arguments(model))
    path = folder / f"{name}.mlirbc"
    path.write_bytes(exported.mlir_module_serialized)
    text, runs = numbered(path), []
    for run in range(3 if model.runs else 1):
        specs = arguments(model, run)
        outputs = jax.tree.leaves(exported.call(*[np.ones(spec.shape, spec.dtype) for spec in specs]))
        shapes = {"inputs": [spec.shape for spec in specs], "outputs": [output.shape for output in outputs]}
        runs.append({**shapes, "values": refined_shapes(text, specs)})
    path.with_suffix(".json").write_text(json.dumps(runs))
