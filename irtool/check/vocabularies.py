"""What a model's lookup tables hold once it is loaded, from constants, from its checkpoint or from asset files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from irtool import ir
from irtool.check.steps import Graphs, attribute, constant_elements, file_named, op_name, origin, resource_name
from irtool.check.weights import Weights
from irtool.checkpoints import CheckpointUnavailable, open_inside
from irtool.dialects.tf.serving import FILL_TABLE, FILL_TABLE_FROM_FILE, READ_VARIABLE
from irtool.opdefs.interfaces import VariableAccess
from irtool.reports.flow import Flow, Role, Step
from irtool.shapes import INTEGER_DTYPES
from irtool.structure.queries import interface_of

_LINE_NUMBER, _WHOLE_LINE = -1, -2


class Table(NamedTuple):
    """The greatest key and value are None unless they are integers. `word` is the key of the greatest value."""

    size: int
    greatest_key: int | None
    greatest_value: int | None
    word: object


class Vocabularies:
    """`tables` has those whose contents are known, by `resource_name`."""

    def __init__(self, graphs: Graphs, weights: Weights, folder: str) -> None:
        self.tables: dict[tuple[str, str], Table] = {}
        self._weights = weights
        self._folder = folder
        for graph, stage in graphs.setup:
            # TensorFlow 2 may keep an asset's path in a variable.
            assigned = {
                resource_name(step.inputs[0]): step.inputs[1]
                for step in graph.steps
                if step.role is Role.OP and interface_of(step.op) == VariableAccess("assign")
            }
            for step in graph.steps:
                if op_name(step) in FILL_TABLE:
                    self._add(step, zip(*map(self._elements, step.inputs[1:3]), strict=False))
                elif op_name(step) in FILL_TABLE_FROM_FILE:
                    source = origin(step.inputs[1])
                    if op_name(source.step) in READ_VARIABLE:
                        source = assigned.get(resource_name(source.step.inputs[0]), source)
                    if path := file_named(source, stage):
                        self._add(step, self._lines(step, path))

    def _elements(self, flow: Flow) -> Sequence[Any]:
        restored, checkpoint = self._weights.restored.get(origin(flow)), self._weights.checkpoint
        if not restored or not checkpoint:
            return constant_elements(flow) or ()
        # A dense table saves a row for each bucket, used or not.
        is_plain = len(checkpoint.entry(restored.key).shape) == 1 and restored.dtype in {"string", *INTEGER_DTYPES}
        return list(checkpoint.read(restored.key, restored.slice_spec).tolist()) if is_plain else ()

    def _lines(self, step: Step, path: str) -> Iterator[tuple[object, object]]:
        table = origin(step.inputs[0]).step
        columns = [(attribute(step, f"{side}_index"), attribute(table, f"{side}_dtype")) for side in ("key", "value")]
        delimiter, offset = attribute(step, "delimiter", "\t"), attribute(step, "offset", 0)
        size = attribute(step, "vocab_size", -1)
        try:
            with open_inside(self._folder, path) as file:
                for number, line in enumerate(islice(file, size if size >= 0 else None), offset):
                    text = line.decode(errors="replace").rstrip("\r\n")
                    key, value = (_field(text, number, delimiter, *column) for column in columns)
                    yield key, value
        except CheckpointUnavailable:
            return  # `missing_assets` has already warned of this file.

    def _add(self, step: Step, entries: Iterable[tuple[object, object]]) -> None:
        size, greatest_key, greatest_value, word = 0, None, None, None
        for key, value in entries:
            size += 1
            if type(key) is int and (greatest_key is None or key > greatest_key):
                greatest_key = key
            if type(value) is int and (greatest_value is None or value > greatest_value):
                greatest_value, word = value, key.decode(errors="replace") if isinstance(key, bytes) else key
        if size:
            self.tables[resource_name(step.inputs[0])] = Table(size, greatest_key, greatest_value, word)


def _field(line: str, number: int, delimiter: str, column: int, dtype: str) -> object:
    if column == _LINE_NUMBER:
        return number
    try:
        text = line if column == _WHOLE_LINE else line.split(delimiter)[column]
        return int(text) if dtype in INTEGER_DTYPES else text
    except (IndexError, ValueError):
        return None


def missing_assets(stored: ir.Stored) -> Iterator[ir.Diagnostic]:
    for path in dict.fromkeys(path for stage in stored.setup for path in stage.files if path != stored.checkpoint):
        try:
            open_inside(stored.folder, path).close()
        except CheckpointUnavailable as error:
            yield ir.Diagnostic("warning", f"an asset is not checked: {error}")
