"""Observers of the runs that compare two versions."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.comparing.closeness import is_float_array
from irtool.interpreter import Observer, Site
from irtool.interpreter.plain_ops import made_wide
from irtool.opdefs.arrays import dtype_of_value
from irtool.structure.queries import interface_of
from irtool.values import Array, np

Place = tuple[Site, ir.Operation | None]
StandIn = Callable[[Site, ir.Operation, Sequence[Array]], list[Array] | None]

_MOST_KEPT_BYTES = 3 << 30
_MOST_NUDGED_ELEMENTS = 1 << 16
_NUDGE = 2.0**-24
_EXACT_BITS = 12


class Execution(NamedTuple):
    operands: Sequence[Array]
    results: Sequence[Array]


class Watcher(Observer):
    """Notes which ops ran, and how much they computed. Twins among random ops draw from one of the `streams`."""

    def __init__(
        self, streams: Mapping[Place, str], replaced: Mapping[ir.Operation, Array], stand_in: StandIn, is_wide: bool
    ) -> None:
        self.ran: dict[Place, None] = {}
        self.elements = 0
        self.steps = 0
        self.last: Place | None = None
        self._streams = streams
        self._replaced = replaced
        self._stand_in = stand_in
        self._is_wide = is_wide
        self.filters: list[Callable[[Place, Sequence[Array], list[Array]], list[Array]]] = []

    def after(self, site: Site, op: ir.Operation, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if op in self._replaced:
            results = [made_wide(self._replaced[op]) if self._is_wide else self._replaced[op]]
        sizes = [getattr(each, "size", 1) for each in results]
        # An empty tensor shows nothing of the op that made it, unless it is a list of axes or sizes.
        if any(sizes) or all(each.ndim == 1 and each.dtype.kind == "i" for each in results):
            self.ran[site, op] = None
        self.steps += 1
        self.elements += sum(sizes) if operands and interface_of(op) is None else 0
        for each in self.filters:
            results = each((site, op), operands, results)
        return results

    def stand_in(self, site: Site, op: ir.Operation, operands: Sequence[Array]) -> list[Array] | None:
        return self._stand_in(site, op, operands)

    def stream_of(self, site: Site, op: ir.Operation) -> str:
        return self._streams.get((site, op), "")


class Recorder:
    """Keeps what the ops at some places took and gave, each time that they ran, as far as memory allows."""

    def __init__(self, places: Mapping[Place, object]) -> None:
        self.executions: dict[Place, deque[Execution]] = {place: deque() for place in places}
        self._bytes = 0

    def __call__(self, place: Place, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if place in self.executions and self._bytes < _MOST_KEPT_BYTES:
            self._bytes += sum(getattr(each, "nbytes", 0) for each in results)
            self.executions[place].append(Execution(list(operands), results))
        return results


class NanFinder:
    def __init__(self) -> None:
        self.has_found = False

    def __call__(self, place: Place, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        self.has_found = self.has_found or any(map(_has_nan, results))
        return results


def without_nans(place: Place, operands: Sequence[Array], results: list[Array]) -> list[Array]:
    return [np.where(each != each, each.dtype.type(0.5), each) if _has_nan(each) else each for each in results]


def _has_nan(array: Array) -> bool:
    return isinstance(array, np.ndarray) and is_float_array(array) and array.size > 0 and bool(np.isnan(array.max()))


def nudging_constants(place: Place, operands: Sequence[Array], results: list[Array]) -> list[Array]:
    """A rewrite that folds constants rounds them anew, so the noise that is measured includes their last bits."""
    op = place[1]
    is_source = op is not None and all(dtype_of_value(value) == "resource" for value in op.operands)
    return [nudged(each) for each in results] if is_source else results


def nudged(array: Array) -> Array:
    """A wide array, with each element that is no round number moved by half a unit of single precision."""
    if not isinstance(array, np.ndarray) or array.dtype != np.float64 or not 1 < array.size <= _MOST_NUDGED_ELEMENTS:
        return array
    scaled = np.ldexp(np.frexp(array)[0], _EXACT_BITS)
    signs = np.random.default_rng(array.size).choice((-_NUDGE, _NUDGE), array.shape)
    return np.where(scaled == np.round(scaled), array, array * (1 + signs))
