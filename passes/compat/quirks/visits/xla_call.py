"""`XlaCallModule`: TensorFlow has StableHLO refine the embedded module, and takes the types that its `main` returns.

That refinement goes forward only, and on numbers only: a shape operand counts once all its elements are known.
"""

from functools import reduce

from irtool import ir
from irtool.dialects.tf import xla_call
from irtool.opdefs.conversion import static_shape, tensor_of
from irtool.opdefs.inference import evaluate
from irtool.opdefs.inferrer import Inferrer, Tensors
from irtool.opdefs.interfaces import Branch, Call, Embedded, Loop
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Tensor
from irtool.shapes.lattice import compatible, join, meet
from irtool.structure.queries import interface_of
from irtool.structure.tasks import Task, run_tasks

from ...calls import types_of
from ...combining import can_be_refined, with_shape
from ...solver import CompatSolver

_SUPPORTED_VERSIONS = range(4, 11)
_FIRST_VERSION_WITH_PLATFORMS = 6
_FIRST_VERSION_WITH_POLYMORPHISM_FLAG = 8

# Each level of calls can multiply the distinct arguments. Past this many, a function gives its declared types.
_MAX_CALLS = 20_000

# For each op whose shape comes from values, the position of the first operand that holds one.
_SHAPE_OPERANDS = {
    "stablehlo.custom_call": 0,
    "stablehlo.dynamic_broadcast_in_dim": 1,
    "stablehlo.dynamic_conv": 2,
    "stablehlo.dynamic_iota": 0,
    "stablehlo.dynamic_pad": 2,
    "stablehlo.dynamic_reshape": 1,
    "stablehlo.real_dynamic_slice": 1,
}


def call_module(solver: CompatSolver, op: ir.Operation) -> None:
    embedded = _loaded(op) if any(map(can_be_refined, types_of(op.results))) else None
    if embedded is None:
        return
    results = tuple(map(tensor_of, ir.function_type(embedded.function).results))
    if _is_polymorphic(op, embedded.module) and (arguments := _arguments(embedded)) is not None:
        results = run_tasks(_Refinement(embedded.module).call(embedded.function, arguments))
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


def _arguments(embedded: Embedded) -> Tensors | None:
    """None unless every operand is ranked, and at least as sharp as the argument that it is passed to."""
    arguments = []
    for formal, operand in zip(embedded.function.body.arguments, embedded.arguments, strict=True):
        declared, given = tensor_of(formal.type), tensor_of((operand or formal).type)
        if operand and (given.shape is None or not _fits(given, declared) or meet(given, declared) != given):
            return None
        arguments.append(given)
    return tuple(arguments)


def _fits(a: Tensor, b: Tensor) -> bool:
    return a.dtype == b.dtype and compatible(a.shape, b.shape)


class _Refinement:
    def __init__(self, module: ir.Module) -> None:
        self._symbols = ir.symbol_table(module.operation)
        self._inferrer = Inferrer(lambda op, attributes: rule.find(op))
        self._calls: dict[tuple[ir.Operation, Tensors], Tensors] = {}
        self._running: set[ir.Operation] = set()

    def call(self, function: ir.Operation, arguments: Tensors) -> Task[Tensors]:
        if (function, arguments) not in self._calls:
            is_simple = len(function.regions[0].blocks) == 1 and function not in self._running
            if not is_simple or len(self._calls) >= _MAX_CALLS:
                return tuple(map(tensor_of, ir.function_type(function).results))
            self._running.add(function)
            facts = dict(zip(function.body.arguments, arguments, strict=True))
            self._calls[function, arguments] = yield self._block(function.body, facts)
            self._running.remove(function)
        return self._calls[function, arguments]

    def _block(self, block: ir.Block, facts: dict[ir.Value, Tensor]) -> Task[Tensors]:
        operands: Tensors = ()
        for op in block:
            operands = tuple([facts.get(operand) or tensor_of(operand.type) for operand in op.operands])
            results = (yield self._structured(op, operands, facts)) if interface_of(op) else self._plain(op, operands)
            facts.update(zip(op.results, results, strict=False))
        return operands

    def _structured(self, op: ir.Operation, operands: Tensors, facts: dict[ir.Value, Tensor]) -> Task[Tensors]:
        interface = interface_of(op)
        results: Tensors = ()
        if isinstance(interface, Call) and (callee := ir.resolve(self._symbols, op.attributes.get(interface.callee))):
            results = yield self.call(callee, operands)
        elif isinstance(interface, Loop):  # A loop is taken to keep the shapes of its operands.
            results = tuple([Tensor(operand.shape, operand.dtype) for operand in operands])
        elif isinstance(interface, Branch):
            branches = []
            for region in op.regions:
                branches.append((yield self._block(region.blocks[0], facts)))
            results = tuple([reduce(join, column)._replace(value=None) for column in zip(*branches, strict=True)])
        return results

    def _plain(self, op: ir.Operation, operands: Tensors) -> Tensors:
        node = self._inferrer.node(op, operands)
        inferred = self._inferrer.apply(node).results
        if inferred is None or not all(map(_fits, inferred, node.declared)):
            return ()
        results = list(map(meet, inferred, node.declared))
        lacks_values = any(each.value is None for each in operands[_SHAPE_OPERANDS.get(op.name, len(operands)) :])
        if lacks_values and any(UNKNOWN in (each.shape or ()) for each in results):
            return ()
        evaluated = evaluate(node, results)
        return tuple([each._replace(value=None) if UNKNOWN in (each.value or ()) else each for each in evaluated])
