"""What each layer gave in a run, and where the first NaN came from."""

from collections.abc import Sequence
from typing import NamedTuple

from irtool import ir
from irtool.interpreter import Observer, Site
from irtool.interpreter.errors import diagnose, operand_notes
from irtool.interpreter.summaries import summary_columns
from irtool.opdefs.arrays import dtype_of_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.values import Array, np
from irtool.values.dtypes import is_inexact


class _Output(NamedTuple):
    layer: str
    array: Array
    dtype: str


class Tracer(Observer):
    """A layer's output is the last that one of its ops gave. `rows` has the layers in the order of their outputs."""

    def __init__(self) -> None:
        self.first_nan: ir.Diagnostic | None = None
        self._rows: dict[str, tuple[str, ...]] = {}
        self._layers: dict[ir.Operation, str | None] = {}
        self._latest: _Output | None = None

    def rows(self) -> list[tuple[str, ...]]:
        self._close_layer()
        return [(layer, *columns) for layer, columns in self._rows.items()]

    def after(self, site: Site, op: ir.Operation, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if op not in self._layers:
            self._layers[op] = _layer_of(site, op)
        if self.first_nan is None and _has_nan(op.results, results) and not _has_nan(op.operands, operands):
            message = f"{site.describe(op)} gives the first NaN"
            self.first_nan = diagnose(site, op, "warning", message, operand_notes(op, operands))
        if (layer := self._layers[op]) is not None:
            if self._latest and self._latest.layer != layer:
                self._close_layer()
            self._latest = _Output(layer, results[0], dtype_of_value(op.results[0]))
        return results

    def _close_layer(self) -> None:
        if self._latest:
            self._rows.pop(self._latest.layer, None)
            self._rows[self._latest.layer] = summary_columns(self._latest.array, self._latest.dtype)
        self._latest = None


def _layer_of(site: Site, op: ir.Operation) -> str | None:
    """None for an op that computes nothing. One outside all scopes is a layer of its own."""
    definition = definition_of(op.name)
    if not op.results or not op.operands or definition.interface or Trait.IDENTITY in definition.traits:
        return None
    if name := site.node_name(op):
        return name.rpartition("/")[0] or name
    source = site.program.module.source
    return f"{op.name}, line {source.line_and_column(op.position)[0]}" if op.position >= 0 else op.name


def _has_nan(values: Sequence[ir.Value], arrays: Sequence[Array]) -> bool:
    pairs = zip(values, arrays, strict=False)
    floats = (array for value, array in pairs if isinstance(array, np.ndarray) and is_inexact(dtype_of_value(value)))
    return any((array != array).any() for array in floats)
