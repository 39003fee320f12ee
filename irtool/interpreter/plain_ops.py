"""Running an op that calls no code through an interface: a constant, an identity, or one with a value function."""

from collections.abc import Sequence
from math import prod
from typing import Any

from irtool import ir
from irtool.interpreter.limits import Meter
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.binding import Node
from irtool.opdefs.computing import Computation, Services
from irtool.opdefs.conversion import plain_attributes, tensor_of
from irtool.opdefs.interfaces import VariableAccess
from irtool.opdefs.registry import definition_of
from irtool.shapes import Tensor, all_known
from irtool.values import Array, NoValues, np, numpy_dtype
from irtool.values.dtypes import dtype_named, is_float
from irtool.values.state import Deferred, Variable, loaded


def wide_dtype(dtype: str) -> str:
    return "f64" if is_float(dtype) else "complex<f64>" if dtype == "complex<f32>" else dtype


def made_wide(array: Array) -> Array:
    dtype = dtype_named(array.dtype) if isinstance(array, np.ndarray) else None
    return array if dtype is None else array.astype(numpy_dtype(wide_dtype(dtype)), copy=False)


def case_of(op: ir.Operation) -> tuple[object, ...]:
    """A key for ops that are alike. They share one `PlainOp`, and so the results that their rule has given."""
    return op.name, op.attributes, op.properties, len(op.operands), *[each.type for each in op.operands + op.results]


def node_for(op: ir.Operation, *, is_wide: bool = False) -> Node:
    """The op as a `Node` whose operands state only their dtypes."""
    attributes = plain_attributes(op.attributes)
    if isinstance(op.properties, ir.DictAttr):
        attributes |= plain_attributes(op.properties)
    operands, results = [[dtype_of_value(value) for value in side] for side in (op.operands, op.results)]
    if is_wide:
        operands, results = [*map(wide_dtype, operands)], [*map(wide_dtype, results)]
    declared = [tensor_of(result.type)._replace(dtype=dtype) for result, dtype in zip(op.results, results, strict=True)]
    return Node(op.name, [Tensor(None, dtype) for dtype in operands], attributes, results, declared)


class PlainOp:
    """With `is_wide`, floats are computed in double precision, which shows how much the true run's are rounded."""

    def __init__(self, op: ir.Operation, is_wide: bool, is_compiled: bool) -> None:
        self._computation = Computation(node_for(op), is_compiled=is_compiled)
        self.needs = self._computation.needs
        # Bits, random numbers and stored state are those of the declared types in any run.
        self._narrows = is_wide and (self._computation.has_exact_dtypes or "runtime" in self.needs)
        if is_wide and not self._narrows:
            self._computation = Computation(node_for(op, is_wide=True), is_compiled=is_compiled)
        definition = definition_of(op.name)
        ports = definition.signature.operands if definition.signature else ()
        self._references = {position for position, port in enumerate(ports) if port.is_ref}
        self._defers = definition.interface == VariableAccess("assign")
        self._lacks_ranks = any(result.shape is None for result in self._computation.node.declared)
        self._item_sizes = [numpy_dtype(dtype).itemsize for dtype in self._computation.node.result_dtypes]

    def run(self, operands: list[Array], meter: Meter, services: Services | None) -> list[Array]:
        for position, operand in enumerate(operands):
            if type(operand) is not np.ndarray and not self._takes_unread(position, operand):
                operands[position] = loaded(operand)
        if self._narrows:
            operands = [*map(_narrowed, operands, self._computation.node.operands)]
        foreseen = self._computation.foresee(operands)
        for result, item_size in zip(foreseen, self._item_sizes, strict=True):
            meter.reserve(prod(all_known(result.shape) or ()) * item_size)
        results = self._computation.compute(operands, foreseen, services)
        for array in results:
            meter.follow(array)
        return [*map(made_wide, results)] if self._narrows else results

    def run_mapped(self, operands: Sequence[Array], lanes: tuple[int, ...]) -> list[Array]:
        """An op on scalars, for every place in arrays of the shape `lanes`."""
        if self._lacks_ranks:
            firsts = [np.zeros((), each.dtype) for each in operands]
            if any(result.shape != () for result in self._computation.foresee(firsts)):
                raise NoValues("that are not scalars")
        results = [Tensor(lanes, dtype) for dtype in self._computation.node.result_dtypes]
        return self._computation.compute([np.broadcast_to(each, lanes) for each in operands], results)

    def _takes_unread(self, position: int, operand: Any) -> bool:
        if isinstance(operand, Variable):
            return position in self._references
        return self._defers and isinstance(operand, Deferred)


def _narrowed(array: Array, declared: Tensor) -> Array:
    return array.astype(numpy_dtype(declared.dtype), copy=False) if isinstance(array, np.ndarray) else array
