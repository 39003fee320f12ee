"""`XlaCallModule`: TensorFlow has StableHLO refine the embedded module, and takes the types that its `main` returns."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf import xla_call
from irtool.opdefs.conversion import static_shape, tensor_of
from irtool.opdefs.interfaces import Embedded
from irtool.shapes import Tensor
from irtool.shapes.lattice import compatible, meet
from irtool.structure.queries import returns

from ....refine import analyze
from ...combining import can_be_refined, is_static, with_shape
from ...solver import CompatSolver

_SUPPORTED_VERSIONS = range(4, 11)
_FIRST_VERSION_WITH_PLATFORMS = 6
_FIRST_VERSION_WITH_POLYMORPHISM_FLAG = 8


def call_module(solver: CompatSolver, op: ir.Operation) -> None:
    embedded = _loaded(op) if any(map(can_be_refined, ir.types_of(op.results))) else None
    if embedded is None:
        return
    results = _refined(op, embedded) or list(map(tensor_of, ir.function_type(embedded.function).results))
    for result, position in zip(op.results, embedded.results, strict=True):
        if results[position].shape is not None:
            solver.merge(result, with_shape(result.type, static_shape(results[position].shape)))


def _version(op: ir.Operation) -> int:
    version = op.attributes.get("version")
    return version.value if isinstance(version, ir.IntegerAttr) else 0


def _loaded(op: ir.Operation) -> Embedded | None:
    """TensorFlow keeps the declared types of an op that it cannot load."""
    platforms = op.attributes.get("platforms")
    has_platforms = isinstance(platforms, ir.ArrayAttr) and platforms.items
    if _version(op) not in _SUPPORTED_VERSIONS or (_version(op) >= _FIRST_VERSION_WITH_PLATFORMS and not has_platforms):
        return None
    try:
        return xla_call.bind(op, xla_call.read_payload(op))
    except ir.Error:
        return None


def _is_polymorphic(op: ir.Operation, module: ir.Module) -> bool:
    flag = module.operation.attributes.get("jax.uses_shape_polymorphism")
    return _version(op) < _FIRST_VERSION_WITH_POLYMORPHISM_FLAG or flag is ir.BoolAttr(True)


def _refined(op: ir.Operation, embedded: Embedded) -> Sequence[Tensor] | None:
    """What `main` returns for these operands, or None where StableHLO's refinement gives up."""
    main = embedded.function
    passed = {
        formal: given.type for formal, given in zip(main.body.arguments, embedded.arguments, strict=True) if given
    }
    if not _is_polymorphic(op, embedded.module) or not all(
        _refines(type, formal.type) for formal, type in passed.items()
    ):
        return None
    if _passes_sizes_on(main) and not all(map(is_static, passed.values())):
        return None
    for formal, type in passed.items():
        formal.type = type
    ir.set_function_type(main, ir.FunctionType(tuple(ir.types_of(main.body.arguments)), ir.function_type(main).results))
    analysis, exits = analyze(embedded.module), returns(main)
    return None if analysis.has_errors or len(exits) != 1 else [analysis[value] for value in exits[0].operands]


def _refines(type: ir.Type, declared: ir.Type) -> bool:
    ours, theirs = tensor_of(type), tensor_of(declared)
    is_compatible = ours.shape is not None and ours.dtype == theirs.dtype and compatible(ours.shape, theirs.shape)
    return is_compatible and meet(ours, theirs) == ours


def _passes_sizes_on(main: ir.Operation) -> bool:
    """JAX's `main` measures its arguments for the function that it calls. StableHLO needs each size to be a number."""
    ops = {op.name for op in main.body}
    return {"func.call", "stablehlo.get_dimension_size"} <= ops
