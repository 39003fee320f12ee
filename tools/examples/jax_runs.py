"""Recording a row with jaxlib: by XLA, or by StableHLO's reference interpreter. It is imported in a worker only."""

import re

import jax
import numpy as np
from jax._src.interpreters import mlir
from jax.extend.backend import get_backend, get_compile_options
from jaxlib import lapack
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from tools.examples.modules import mlir_module
from tools.examples.rows import Record, Row, failure
from tools.examples.tensors import NUMPY_DTYPES, Result, RowError

jax.config.update("jax_enable_x64", True)

_DTYPES = {np.dtype(numpy): dtype for dtype, numpy in NUMPY_DTYPES.items() if not dtype.startswith("q")}
_NOT_FOR_XLA = re.compile(
    r"UNIMPLEMENTED|can't be translated|failed to legalize|[Uu]nsupported|not supported|NOT_FOUND"
)
_MISSPELLED = re.compile(r"expected (?:'|SSA|non-function|attribute|operation name)|undeclared SSA|expects different")


def record(row: Row) -> Record:
    with mlir.make_ir_context(), ir.Location.unknown():
        try:
            text, feeds = mlir_module(row.call, _result_types)
            module = ir.Module.parse(text)
        except ir.MLIRError as error:
            message = error.error_diagnostics[0].message
            if _MISSPELLED.search(message):
                raise RowError(message) from None
            return failure(message)
        if "inferred" in row.marks:
            return Record("inferred", tuple(map(_declared, ir.FunctionType(_main(module).type).results)))
        try:
            if "?" in text or "dynamic_" in text:
                module = mlir.refine_polymorphic_shapes(module)
            arrays = _interpreted(module, feeds) if "reference" in row.marks else _compiled(module, feeds)
        except (ValueError, RuntimeError, ir.MLIRError) as error:
            if _NOT_FOR_XLA.search(str(error)):
                raise RowError(f"jaxlib cannot run this; try @reference or @inferred: {str(error)[:300]}") from None
            return failure(str(error))
    results = [Result.of(array, _DTYPES[array.dtype]) for array in arrays]
    return Record("gives", tuple(each._replace(elements=None) if "shapes" in row.marks else each for each in results))


def _main(module: ir.Module) -> ir.Operation:
    return ir.SymbolTable(module.operation)["main"]


def _declared(type: ir.RankedTensorType) -> Result:
    return Result(str(type.element_type), tuple(None if size < 0 else size for size in type.shape))


def _result_types(text: str) -> list[str]:
    module = ir.Module.parse(text)
    *_, last, _ = _main(module).regions[0].blocks[0].operations
    return [str(result.type) for result in last.results]


def _compiled(module: ir.Module, feeds: list[np.ndarray]) -> list[np.ndarray]:
    if "lapack_" in str(module):
        lapack._lapack.initialize()
    backend = get_backend("cpu")
    executable = backend.compile_and_load(str(module), backend.devices()[:1], get_compile_options(1, 1))
    return list(map(np.asarray, executable.execute(list(map(jax.device_put, feeds)))))


def _interpreted(module: ir.Module, feeds: list[np.ndarray]) -> list[np.ndarray]:
    if "chlo." in str(module):
        stablehlo.register_stablehlo_passes()
        passmanager.PassManager.parse("builtin.module(func.func(chlo-legalize-to-stablehlo))").run(module.operation)
    outputs = stablehlo.eval_module(module, [mlir.ir_attribute(feed) for feed in feeds])
    return [np.array(ir.DenseElementsAttr(output)) for output in outputs]
