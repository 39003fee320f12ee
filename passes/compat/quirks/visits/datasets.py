"""The functions of Map, TakeWhile and Reduce datasets. They take any state, an element, and what they capture."""

from irtool import ir
from irtool.structure.tasks import Task

from ...calls import has_one_user, propagate
from ...combining import can_be_refined, merged
from ...op_sets import ops
from ...solver import CompatSolver, Visitor

_FUNCTION_ATTRIBUTES = {"tf.MapDataset": "f", "tf.ReduceDataset": "f", "tf.TakeWhileDataset": "predicate"}

_KNOWN_PRODUCERS = ops("BatchDatasetV2 MapDataset ParallelMapDataset ParallelMapDatasetV2 RepeatDataset TakeDataset")


def dataset_function(solver: CompatSolver, op: ir.Operation) -> Task[None]:
    function = solver.call_graph.function(op, _FUNCTION_ATTRIBUTES[op.name])
    if not function or not ir.has_body(function) or not has_one_user(solver, function) or not op.operands:
        return
    is_reduce = op.name == "tf.ReduceDataset"
    if not is_reduce and not any(can_be_refined(result.type) for result in op.results):
        return
    element = _element_types(op.operands[0])
    if element is None and not is_reduce:
        solver.reports[op, "warning"] = "unexpected dataset input; skipping function refinement"
        return
    arguments = ir.types_of(function.body.arguments)
    state = _listed_types(op) if is_reduce else []
    captured = ir.types_of(op.operands[1 + len(state) :])
    if element is None:
        element = arguments[len(state) : len(arguments) - len(captured)]
    offered = [*state, *element, *captured]
    if len(offered) == len(arguments):
        yield propagate(solver, op, function, list(map(merged, arguments, offered)))


def _element_types(dataset: ir.Value) -> list[ir.Type] | None:
    seen = set()  # Unreachable code may hold a cycle.
    while isinstance(producer := dataset.owner, ir.Operation) and producer not in seen:
        if producer.name in _KNOWN_PRODUCERS:
            return _listed_types(producer)
        seen.add(producer)
        if producer.name in ("tf.Identity", "tf.IdentityN") and dataset.index < len(producer.operands):
            dataset = producer.operands[dataset.index]
    return None


def _listed_types(op: ir.Operation) -> list[ir.Type]:
    shapes, dtypes = op.attributes.get("output_shapes"), op.attributes.get("output_types")
    if not isinstance(shapes, ir.ArrayAttr) or not isinstance(dtypes, ir.ArrayAttr):
        return []
    return [
        ir.TensorType(shape.shape, dtype.value)
        for shape, dtype in zip(shapes.items, dtypes.items, strict=False)
        if isinstance(shape, ir.ShapeAttr) and isinstance(dtype, ir.TypeAttr)
    ]


VISITORS: dict[str, Visitor] = dict.fromkeys(_FUNCTION_ATTRIBUTES, dataset_function)
