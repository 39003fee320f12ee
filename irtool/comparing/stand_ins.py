"""Ops that have no values. One that both versions have is given the same drawn results, and its operands compared."""

from collections import Counter
from collections.abc import Mapping, Sequence

from irtool import ir
from irtool.comparing.watchers import Place
from irtool.interpreter import NoValuesError, Site
from irtool.interpreter.plain_ops import node_for
from irtool.opdefs.arrays import described
from irtool.opdefs.inference import apply_rule
from irtool.opdefs.parts import rule
from irtool.running.drawing import Drawer
from irtool.shapes import ShapeError, Tensor
from irtool.values import Array
from irtool.values.state import loaded

_OPEN_SIZE = 3


class StandIns:
    """For one run. `twins` has the name that an op shares with its twin, and `operands` what each was given."""

    def __init__(self, twins: Mapping[Place, str], drawer: Drawer) -> None:
        self.operands: dict[tuple[str, int], tuple[str, list[Array]]] = {}
        self._twins = twins
        self._drawer = drawer
        self._counts: Counter[str] = Counter()

    def __call__(self, site: Site, op: ir.Operation, operands: Sequence[Array]) -> list[Array] | None:
        twin = self._twins.get((site, op))
        arrays = [*map(loaded, operands)]
        node = node_for(op)
        # An op that takes a handle may change what that holds, and one with code may run any of it.
        if twin is None or op.regions or any(each.dtype in ("resource", "variant") for each in node.operands):
            return None
        self._counts[twin] += 1
        self.operands[twin, self._counts[twin]] = site.describe(op), arrays
        results = list(node.declared)
        if function := rule.find(op.name):
            try:
                given = [described(array, each.dtype) for array, each in zip(arrays, node.operands, strict=True)]
                results = apply_rule(function, node._replace(operands=given))
            except ShapeError:
                return None
        try:
            return [
                self._drawer.input(f"{twin} {self._counts[twin]} {port}", _with_sizes(result, arrays))
                for port, result in enumerate(results)
            ]
        except NoValuesError:
            return None


def _with_sizes(result: Tensor, operands: Sequence[Array]) -> Tensor:
    """Sizes that are open follow the first operand's, as those of most ops do."""
    like = operands[0].shape if operands else ()
    if result.shape is None:
        return Tensor(like, result.dtype)
    defaults = [*like, *[_OPEN_SIZE] * len(result.shape)]
    sizes = [size if isinstance(size, int) else other for size, other in zip(result.shape, defaults, strict=False)]
    return Tensor(tuple(sizes), result.dtype)
