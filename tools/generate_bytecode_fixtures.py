"""Write the bytecode of each module in tests/unit/bytecode, with the text that its writer reads back from it.

Needs TensorFlow and jaxlib. Usage: python tools/generate_bytecode_fixtures.py PATH_OF_MLIR_OPT
"""

import io
import subprocess
import sys
from pathlib import Path

from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from tensorflow.python import pywrap_mlir

FOLDER = Path(__file__).parent.parent / "tests/unit/bytecode"
WRITTEN = FOLDER / "written"
PORTABLE_VERSIONS = {"stablehlo": ["0.9.0", "0.15.0", "1.17.0"], "newest_stablehlo": ["1.17.0"], "other_hlo": []}


def source(module: str) -> str:
    return (FOLDER / f"{module}.mlir").read_text()


def write_core(mlir_opt: str) -> None:
    def run(*flags: str) -> bytes:
        command = [mlir_opt, "-allow-unregistered-dialect", *flags]
        return subprocess.run(command, input=source("core").encode(), stdout=subprocess.PIPE, check=True).stdout

    (WRITTEN / "core.txt").write_bytes(run("-mlir-print-op-generic", "-mlir-print-debuginfo"))
    for version in range(7):
        (WRITTEN / f"core.{version}.mlirbc").write_bytes(run("-emit-bytecode", f"-emit-bytecode-version={version}"))


def write_tensorflow() -> None:
    (WRITTEN / "tensorflow.txt").write_text(pywrap_mlir.experimental_run_pass_pipeline(source("tensorflow"), "", True))
    pywrap_mlir.experimental_write_bytecode(str(WRITTEN / "tensorflow.1.mlirbc"), source("tensorflow"))


def generic_text(module: ir.Module) -> str:
    return module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)


def write_hlo(name: str, versions: list[str], context: ir.Context) -> None:
    module, data = ir.Module.parse(source(name), context), io.BytesIO()
    module.operation.write_bytecode(data)
    (WRITTEN / f"{name}.6.mlirbc").write_bytes(data.getvalue())
    (WRITTEN / f"{name}.txt").write_text(generic_text(module))
    for version in versions:
        artifact = stablehlo.serialize_portable_artifact(ir.Module.parse(source(name), context), version, True)
        (WRITTEN / f"portable_{name}.{version}.mlirbc").write_bytes(artifact)
        read_back = stablehlo.deserialize_portable_artifact(context, artifact)
        (WRITTEN / f"portable_{name}.txt").write_text(generic_text(read_back))


def main(mlir_opt: str) -> None:
    WRITTEN.mkdir(exist_ok=True)
    write_core(mlir_opt)
    write_tensorflow()
    context = make_ir_context()
    # Deserializing anything loads the dialect of quantized types.
    empty = stablehlo.serialize_portable_artifact(ir.Module.parse("", context), "1.0.0")
    stablehlo.deserialize_portable_artifact(context, empty)
    for name, versions in PORTABLE_VERSIONS.items():
        write_hlo(name, versions, context)


if __name__ == "__main__":
    main(*sys.argv[1:])
