"""One op's values on NumPy's arrays: the rule accepts the operands and gives the shapes, then the op computes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from irtool.opdefs.arrays import described
from irtool.opdefs.binding import MalformedOpError, Node, RuleCrashError, bind
from irtool.opdefs.consulted import consulted_values
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import rule, values
from irtool.opdefs.registry import dialect_of
from irtool.shapes import Enforcer, Requirements, ShapeError, Tensor, all_known, format_shape, tracked_count
from irtool.shapes.lattice import compatible
from irtool.values import Array, NoValues, OpFails, np, numpy_dtype
from irtool.values.dense import Dense
from irtool.values.dtypes import NARROW_DTYPES, as_array, doubled, widened
from irtool.values.quantized_types import quantized
from irtool.values.state import Deferred, Variable

_REMEMBERED_CASES = 4096
_HANDLE_DTYPES = ("resource", "variant", "")

Services = Mapping[str, Any]
"""What the interpreter gives to a function that names it: `runtime` and `regions`."""


class Computation:
    """An op with its attributes and dtypes, ready for any arrays. Raises `OpFails` and `NoValues`.

    The operands of `node` give only dtypes. With `is_compiled`, the op behaves as it does under XLA.
    With `is_portable`, it has no values where devices differ.
    """

    def __init__(self, node: Node, *, is_compiled: bool = False, is_portable: bool = False) -> None:
        function = values.find(node.op)
        if function is None:
            raise NoValues("")
        dialect = dialect_of(node.op)
        is_compiled = is_compiled or bool(dialect and dialect.is_compiled)
        self.node = node
        self._rule = rule.find(node.op)
        self._binding = bind(node.op, function)
        self.needs: list[str] = [name for name in ("runtime", "regions") if name in self._binding.keywords]
        self.has_exact_dtypes = bool(getattr(function, "has_exact_dtypes", False))
        self._dtypes = [operand.dtype for operand in node.operands]
        self._result_dtypes = [numpy_dtype(dtype) for dtype in node.result_dtypes]
        # A function that takes `xp` gets narrow dtypes as they are: each primitive widens them if it must.
        keeps_dtypes = self.has_exact_dtypes or "xp" in self._binding.keywords
        self._widens = not keeps_dtypes and not NARROW_DTYPES.isdisjoint(self._dtypes)
        self._doubles = is_portable and getattr(function, "is_approximate", False)
        self._has_handles = any(dtype in _HANDLE_DTYPES for dtype in self._dtypes)
        self._is_quantized = not self.has_exact_dtypes and any(map(quantized, [*self._dtypes, *node.result_dtypes]))
        if self._is_quantized and self.needs:
            raise NoValues("with quantized elements")
        unquantized = _unquantized(node) if self._is_quantized else node
        self._keywords = _failing(self._binding.keywords_for, unquantized, Dense(is_compiled, is_portable=is_portable))
        self._runner = Enforcer.XLA if is_compiled else Enforcer.CPU_KERNEL
        self._by_shapes: dict[object, list[Tensor] | None] = {}
        self._by_values: dict[object, list[Tensor]] = {}

    def __call__(self, arrays: Sequence[Array]) -> list[Array]:
        return self.compute(arrays, self.foresee(arrays))

    def foresee(self, arrays: Sequence[Array]) -> list[Tensor]:
        """The results as the rule gives them.

        A rule that reads only shapes runs once for each set of operand shapes.
        """
        key = tuple(self._described(arrays, with_values=False) if self._has_handles else [x.shape for x in arrays])
        if key not in self._by_shapes:
            _remember(self._by_shapes, key, self._foresee_from_shapes(arrays))
        if (results := self._by_shapes[key]) is not None:
            return results
        operands = tuple(self._described(arrays, with_values=True))
        if operands not in self._by_values:
            _remember(self._by_values, operands, self._apply_rule(operands))
        return self._by_values[operands]

    def compute(self, arrays: Sequence[Array], results: list[Tensor], services: Services | None = None) -> list[Array]:
        keywords = {**self._keywords, **services} if services else self._keywords
        if "results" in keywords:
            keywords = {**keywords, "results": results}
        if self._is_quantized:
            arrays = [*map(_dequantized, arrays, self._dtypes)]
        if self._doubles:
            arrays = [*map(doubled, arrays)]
        try:
            outcome = self._binding.invoke([*map(widened, arrays)] if self._widens else arrays, self.node, keywords)
        except (MalformedOpError, RuleCrashError) as error:
            raise NoValues(f"with these operands ({error})") from error
        except ShapeError as error:
            raise OpFails(str(error)) from None
        outcomes = outcome if isinstance(outcome, list) else [] if outcome is None else [outcome]
        if len(outcomes) != len(results):
            raise NoValues(f"with {len(results)} results")
        if self._is_quantized:
            outcomes = [*map(_quantized, outcomes, self.node.result_dtypes)]
        computed = list(map(_held_as, outcomes, self._result_dtypes))
        for array, result in zip(computed, results, strict=True):
            if array.shape != result.shape and not compatible(array.shape, result.shape):
                raise NoValues(f"that fit its rule: {format_shape(array.shape)} is not {format_shape(result.shape)}")
        return computed

    def _described(self, arrays: Sequence[Array], *, with_values: bool) -> list[Tensor]:
        return [described(x, dtype, with_value=with_values) for x, dtype in zip(arrays, self._dtypes, strict=True)]

    def _foresee_from_shapes(self, arrays: Sequence[Array]) -> list[Tensor] | None:
        """None if the elements of small operands may matter."""
        operands = self._described(arrays, with_values=False)
        are_small = [each.handle is None and tracked_count(each.shape, each.dtype) is not None for each in operands]
        if self._rule is None or not any(are_small):
            return self._apply_rule(operands)
        are_read = consulted_values(self._rule, self.node._replace(operands=operands))
        if any(is_small and is_read for is_small, is_read in zip(are_small, are_read, strict=True)):
            return None
        results = self._apply_rule(operands)
        return results if all(all_known(result.shape) is not None for result in results) else None

    def _apply_rule(self, operands: Sequence[Tensor]) -> list[Tensor]:
        if self._rule is None:
            return [Tensor(None, dtype) for dtype in self.node.result_dtypes]
        with Requirements(self._runner):
            results: list[Tensor] = _failing(apply_rule, self._rule, self.node._replace(operands=operands))
        return results


def _unquantized(node: Node) -> Node:
    """An op on quantized elements computes on the numbers that they stand for."""

    def wide(dtype: str) -> str:
        stored = quantized(dtype)
        return stored.computed_dtype if stored else dtype

    operands = [operand._replace(dtype=wide(operand.dtype)) for operand in node.operands]
    return node._replace(operands=operands, result_dtypes=[*map(wide, node.result_dtypes)])


def _dequantized(array: Array, dtype: str) -> Array:
    stored = quantized(dtype)
    return np.asarray(stored.dequantized(array)) if stored else array


def _quantized(outcome: Any, dtype: str) -> Array:
    stored = quantized(dtype)
    return stored.quantize(np.asarray(outcome)) if stored else outcome


def _failing(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except RuleCrashError as error:
        raise NoValues(f"with these operands ({error})") from error
    except ShapeError as error:
        raise OpFails(str(error)) from None


def _remember(cases: dict[object, Any], key: object, outcome: object) -> None:
    if len(cases) >= _REMEMBERED_CASES:
        cases.clear()
    cases[key] = outcome


def _held_as(outcome: Any, dtype: Any) -> Array:
    return outcome if isinstance(outcome, Deferred | Variable) else as_array(outcome, dtype)
