"""The child process of a measurement: `worker.py ENGINE PIPELINE FILE...` prints each file's seconds.

With several files, the first only warms the engine up. Each file is seen once, so nothing cached for it can count.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Takes a file, and gives the work to time. For bytecode, the pipeline is the first argument's shape, as in `8x128`.
Engine = Callable[[Path], Callable[[], Any]]


def irtool_text(pipeline: str) -> Engine:
    import irtool

    def prepare(path: Path) -> Callable[[], Any]:
        text = path.read_text(encoding="utf-8")
        return lambda: irtool.run_pass_pipeline(text, pipeline)

    return prepare


def tensorflow(pipeline: str) -> Engine:
    sys.modules["jax"] = None  # TensorFlow would import it, which it does not do for most of its users.
    import tensorflow as tf

    def run(text: str) -> None:
        try:
            tf.mlir.experimental.run_pass_pipeline(text, pipeline)
        except tf.errors.InvalidArgumentError:
            if "expected-error" not in text:
                raise

    def prepare(path: Path) -> Callable[[], Any]:
        text = "!x = !shape.shape\n" + path.read_text(encoding="utf-8")  # The alias loads the `tensor` dialect.
        return lambda: run(text)

    return prepare


def irtool_bytecode(shape: str) -> Engine:
    import irtool

    def run(path: Path) -> None:
        module = irtool.load(path)
        module.run(f"refine-shapes{{input=0={shape.replace('x', ',')}}}")
        assert "?" not in str(irtool.ir.function_type(module.lookup("main")))

    return lambda path: lambda: run(path)


def jaxlib(shape: str) -> Engine:
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    stablehlo.register_stablehlo_passes()

    def run(path: Path, context: Any) -> None:
        module = stablehlo.deserialize_portable_artifact(context, path.read_bytes())
        main = ir.SymbolTable(module.operation)["main"]
        first, *others = main.type.inputs
        types = ",".join([f"tensor<{shape}x{first.element_type}>", *map(str, others)])
        pipeline = f"builtin.module(stablehlo-refine-arguments{{types='{types}'}},stablehlo-refine-shapes)"
        passmanager.PassManager.parse(pipeline, context).run(module.operation)
        assert "?" not in str(main.type.results[0])

    def prepare(path: Path) -> Callable[[], Any]:
        context = mlir.make_ir_context()
        return lambda: run(path, context)

    return prepare


def irtool_graph(_: str) -> Engine:
    import irtool

    return lambda path: lambda: irtool.load(path)


def protobuf(_: str) -> Engine:
    from google.protobuf import text_format
    from tensorflow.core.framework.graph_pb2 import GraphDef

    return lambda path: lambda: text_format.Parse(path.read_text(encoding="utf-8"), GraphDef())


ENGINES = {each.__name__: each for each in (irtool_text, tensorflow, irtool_bytecode, jaxlib, irtool_graph, protobuf)}


def main(engine: str, pipeline: str, *paths: str) -> None:
    prepare = ENGINES[engine](pipeline)
    for path in paths:
        work = prepare(Path(path))
        start = time.perf_counter()
        work()
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
