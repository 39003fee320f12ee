"""A model's checkpoint, against the ops that restore from it."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from irtool import ir
from irtool.check.steps import Graphs, attribute, constant_elements, file_named, op_name, origin, resource_name
from irtool.checkpoints import Checkpoint, CheckpointError, CheckpointUnavailable, Entry
from irtool.checkpoints.reader import is_readable
from irtool.checkpoints.slices import shape_of
from irtool.dialects.tf.serving import RESTORE_BY_KEYS
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.interfaces import VariableAccess
from irtool.reports.flow import Flow, Role, Step
from irtool.shapes import Shape, format_shape
from irtool.shapes.lattice import compatible
from irtool.structure.queries import interface_of

_NAMED_WEIGHTS = 3
_BITS_OF_INFINITY = {"f16": 0x7C00, "bf16": 0x7F80}


class Restored(NamedTuple):
    """A tensor that the model asks of its checkpoint. `variable` and `shape` are those of what it is assigned to."""

    key: str
    slice_spec: str
    dtype: str
    op: ir.Operation
    variable: str | None = None
    shape: Shape = None

    def __str__(self) -> str:
        return f"variable '{self.variable}'" if self.variable else f"'{self.key}'"


class Weights:
    """`checkpoint` is set once `findings` has found it whole."""

    def __init__(self, graphs: Graphs, stored: ir.Stored) -> None:
        self._analysis = graphs.analysis
        self._stored = stored
        self.checkpoint: Checkpoint | None = None
        self.restored: dict[Flow, Restored] = {}
        for graph, stage in graphs.setup:
            for step in graph.steps if stage.restores else ():
                if op_name(step) in RESTORE_BY_KEYS and file_named(step.inputs[0], stage) == stored.checkpoint:
                    self._add_restore(step)
                elif step.role is Role.OP and interface_of(step.op) == VariableAccess("assign"):
                    self._add_assignment(step)
        # Every SavedModel restores a description of its objects, which nothing takes.
        taken = {
            origin(flow) for graph, _ in graphs.setup for step in graph.steps if op_name(step) for flow in step.inputs
        }
        self._has_state = not taken.isdisjoint(self.restored)

    def _add_restore(self, step: Step) -> None:
        keys, specs = map(constant_elements, step.inputs[1:3])
        for flow, key, spec in zip(step.outputs, keys or (), specs or (), strict=False):
            if step.op:
                self.restored[flow] = Restored(key, spec, flow.fact.dtype, step.op)

    def _add_assignment(self, step: Step) -> None:
        handle, value = map(origin, step.inputs[:2])
        if value in self.restored and handle.step.op:
            declared = tensor_of(handle.value.type)
            if declared.dtype == "resource":
                shape = declared.subtypes[0].shape if declared.subtypes else None
            else:
                shape = handle.fact.shape if attribute(step, "validate_shape", True) else None
            name = resource_name(handle)[1]
            self.restored[value] = self.restored[value]._replace(op=handle.step.op, variable=name, shape=shape)

    def findings(self) -> Iterator[ir.Diagnostic]:
        if not self._stored.checkpoint or not self.restored:
            return
        try:
            checkpoint = Checkpoint(self._stored.checkpoint, self._stored.folder)
            if misfits := [each for restored in self.restored.values() if (each := self._misfit(checkpoint, restored))]:
                yield from misfits
                return
            checkpoint.check_files()
            yield from self._nan_warning(checkpoint) if self._has_state else ()
            self.checkpoint = checkpoint
        except CheckpointUnavailable as error:
            if self._has_state:
                yield ir.Diagnostic("warning", f"the checkpoint is not checked: {error}")
        except CheckpointError as error:
            yield ir.Diagnostic("error", f"the checkpoint does not load: {error}")

    def _misfit(self, checkpoint: Checkpoint, restored: Restored) -> ir.Diagnostic | None:
        try:
            entry, box = checkpoint.locate(restored.key, restored.slice_spec)
        except CheckpointError as error:
            return self._analysis.diagnose("error", restored.op, f"{restored} cannot be restored: {error}")
        if entry.dtype != restored.dtype:
            wanted, stored = restored.dtype, entry.dtype
        elif not compatible(restored.shape, shape_of(box)):
            wanted, stored = format_shape(restored.shape), format_shape(shape_of(box))
        else:
            return None
        message = f"{restored} is {wanted}, but the checkpoint holds {stored} for it, under the key '{restored.key}'"
        return self._analysis.diagnose("error", restored.op, message)

    def _nan_warning(self, checkpoint: Checkpoint) -> Iterator[ir.Diagnostic]:
        """This reads all that the model restores, once, which verifies the checksums too."""
        by_key = {restored.key: restored for restored in self.restored.values()}
        entries = [entry for entry in map(checkpoint.entry, by_key) if is_readable(entry)]
        entries.sort(key=lambda entry: (entry.parts[0].shard, entry.parts[0].offset))
        found = [(entry, count) for entry in entries if (count := _count_nans(checkpoint, entry))]
        if found:
            listed = [f"{by_key[entry.key]} ({count:,} of {prod(entry.shape):,})" for entry, count in found]
            more = f", and {len(found) - _NAMED_WEIGHTS:,} more" if len(found) > _NAMED_WEIGHTS else ""
            message = f"the checkpoint has NaN weights: {', '.join(listed[:_NAMED_WEIGHTS])}{more}"
            yield self._analysis.diagnose("warning", by_key[found[0][0].key].op, message)


def _count_nans(checkpoint: Checkpoint, entry: Entry) -> int:
    import numpy as np

    count = 0
    for chunk in checkpoint.chunks(entry.key):
        if entry.dtype in _BITS_OF_INFINITY:  # Five times as fast as `isnan`, which converts each element.
            count += int(np.count_nonzero(chunk.view(np.uint16) & 0x7FFF > _BITS_OF_INFINITY[entry.dtype]))
        elif entry.dtype.startswith(("f", "complex")):
            count += int(np.count_nonzero(np.isnan(chunk)))
    return count
