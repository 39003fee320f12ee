"""Take models through the tools that come after irtool, as they are and specialized, and compare the values.

python -m tools.next_tools MODEL ... [--tools tflite onnx xla iree]

Each MODEL has NAME.in.npz and NAME.out.npz beside it, as the scripts `benchmarks/exports/pretrained*.py` write them.
Besides TensorFlow and JAX it needs tf2onnx, onnxruntime, iree-base-compiler and iree-base-runtime.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import irtool

Feeds = dict[str, Any]
Outcome = tuple[Any, str]
"""The first output, and what the tool made of the model."""

_TOLERANCE = 1e-3


def tflite(model: Path, feeds: Feeds) -> Outcome:
    import tensorflow as tf

    converted = tf.lite.TFLiteConverter.from_saved_model(str(model)).convert()
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=converted, experimental_op_resolver_type=resolver)
    (output,) = interpreter.get_signature_runner()(**feeds).values()
    return output, f"{len(interpreter._get_ops_details())} ops, {len(converted) / 1e6:.0f} MB"


def onnx(model: Path, feeds: Feeds) -> Outcome:
    import onnx
    import onnxruntime

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        command = [sys.executable, "-m", "tf2onnx.convert", "--saved-model", model, "--opset", "17", "--output", path]
        if (done := subprocess.run(list(map(str, command)), capture_output=True, text=True)).returncode:
            raise RuntimeError(done.stderr.splitlines()[-1])
        summary = f"{len(onnx.load(path).graph.node)} nodes, {path.stat().st_size / 1e6:.0f} MB"
        return onnxruntime.InferenceSession(path).run(None, feeds)[0], summary


def xla(model: Path, feeds: Feeds) -> Outcome:
    import jax
    from jax._src.interpreters import mlir
    from jaxlib import xla_client
    from jaxlib.mlir.dialects import stablehlo

    device = jax.devices()[0]
    with mlir.make_ir_context() as context:
        module = stablehlo.deserialize_portable_artifact(context, model.read_bytes())
        program = device.client.compile_and_load(module, xla_client.DeviceList((device,)), xla_client.CompileOptions())
    return np.asarray(program.execute([jax.device_put(x) for x in feeds.values()])[0]), "compiled"


def iree(model: Path, feeds: Feeds) -> Outcome:
    from iree import compiler, runtime

    flags = ["--iree-llvmcpu-target-cpu=host"]
    binary = compiler.compile_file(str(model), target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags)
    output = runtime.load_vm_flatbuffer(binary, driver="local-sync")["main"](*feeds.values())
    return np.array(output.to_host()), "compiled"


TOOLS: dict[str, Callable[[Path, Feeds], Outcome]] = {each.__name__: each for each in (tflite, onnx, xla, iree)}
_TAKING_STABLEHLO = ("xla", "iree")


def _tried(tool: str, model: Path, feeds: Feeds) -> Outcome:
    try:
        return TOOLS[tool](model, feeds)
    except Exception as error:
        lines = str(error).strip().splitlines()
        return None, next((line for line in lines if "error" in line), lines[0] if lines else repr(error))[-200:]


def report(tool: str, model: Path, feeds: Feeds, expected: Any) -> tuple[bool, str]:
    """Each tool gets a process of its own, since some abort and all keep much memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            found, summary = pool.submit(_tried, tool, model, feeds).result()
        except RuntimeError:
            found, summary = None, "its process died"
    if found is None:
        return False, f"refused: {summary}"
    error = np.abs(found - expected).max() / np.abs(expected).max()
    return bool(error < _TOLERANCE), f"{summary}, relative error {error:.0e}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    arguments, faults = parser.parse_args(), 0
    for model in arguments.models:
        feeds = dict(np.load(model.with_name(f"{model.stem}.in.npz")))
        (expected,) = np.load(model.with_name(f"{model.stem}.out.npz")).values()
        sizes = [f"{key}={','.join(map(str, x.shape))}" for key, x in feeds.items()]
        with tempfile.TemporaryDirectory() as scratch:
            for tool in arguments.tools:
                special = Path(scratch, "special.mlirbc" if tool in _TAKING_STABLEHLO else "special")
                if not special.exists():
                    print(model.name, repr(irtool.specialize(model, special, inputs=sizes).comparison))
                if model.suffix == special.suffix:
                    print(f"  {tool}, before: {report(tool, model, feeds, expected)[1]}", flush=True)
                is_right, text = report(tool, special, feeds, expected)
                print(f"  {tool}, after: {text}", flush=True)
                faults += not is_right
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
