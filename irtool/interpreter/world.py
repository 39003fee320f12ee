"""What outlives a call: variables and tables, the model's files, and the random numbers drawn so far."""

from collections import Counter
from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from hashlib import blake2b
from typing import Any, BinaryIO

from irtool import ir
from irtool.checkpoints import Checkpoint, CheckpointError, open_inside
from irtool.opdefs.conversion import tensor_of
from irtool.shapes import all_known
from irtool.values import Array, OpFails, numpy_dtype
from irtool.values.runtime import State
from irtool.values.state import Deferred, Variable


class _KeptCheckpoint(Checkpoint):
    """Each tensor is read and verified once, however many worlds restore it."""

    def __init__(self, prefix: str, folder: str) -> None:
        super().__init__(prefix, folder)
        self._arrays: dict[tuple[str, str], Array] = {}

    def read(self, key: str, slice_spec: str = "") -> Array:
        if (key, slice_spec) not in self._arrays:
            self._arrays[key, slice_spec] = super().read(key, slice_spec)
        return self._arrays[key, slice_spec]


class World:
    """`folder` is the only place from which files are read. Nothing is ever written.

    Unless the model `has_checkpoint`, `draw` gives the first value of the variable with a name and a handle.
    """

    def __init__(self, folder: str | None = None, has_checkpoint: bool = False) -> None:
        self.folder = folder
        self.has_checkpoint = has_checkpoint
        self.seed = 0
        self.draw: Callable[[str, ir.Value], Array] | None = None
        self.resources: dict[tuple[str, str], Any] = {}
        """By container and name."""
        self.private: dict[Hashable, Any] = {}
        self._draws: Counter[str] = Counter()
        self._checkpoints: dict[str, Checkpoint] = {}

    @staticmethod
    def for_loading(module: ir.Module) -> "World":
        """An empty world for the model's files. Those of a module and of its clones share the weights in memory."""
        stored = module.stored
        world = World(stored.folder if stored else None, bool(stored and stored.checkpoint))
        world._checkpoints = module.memos.setdefault(Checkpoint, {})
        return world

    def fork(self) -> "World":
        """A world with variables of its own, in which no op has run yet. Other resources are shared."""
        other = World(self.folder, self.has_checkpoint)
        other._checkpoints = self._checkpoints
        other.resources = {
            key: copy(each) if isinstance(each, Variable) else each for key, each in self.resources.items()
        }
        other.private = {key: each for key, each in self.private.items() if not isinstance(key, ir.Operation)}
        return other

    def new_variable(self, name: str, handle: ir.Value, dtype: str = "") -> Variable:
        declared = tensor_of(handle.type)
        held = declared.subtypes[0] if declared.subtypes else declared
        variable = Variable(name, dtype or held.dtype)
        if self.draw and not self.has_checkpoint and variable.dtype not in ("resource", "variant"):
            variable.assign(
                Deferred(all_known(held.shape), numpy_dtype(variable.dtype), partial(self.draw, name, handle))
            )
        return variable

    def keep(self, key: Hashable, make: Callable[[], State]) -> State:
        if key not in self.private:
            self.private[key] = make()
        kept: State = self.private[key]
        return kept

    def entropy(self, stream: str) -> int:
        self._draws[stream] += 1
        text = f"{self.seed} {self._draws[stream]} {stream}".encode("utf-8", "surrogateescape")
        return int.from_bytes(blake2b(text, digest_size=8).digest(), "little")

    def open(self, path: str) -> BinaryIO:
        try:
            return open_inside(self._folder_for(path), path)
        except CheckpointError as error:
            raise OpFails(str(error)) from None

    def checkpoint(self, prefix: str) -> Checkpoint:
        if prefix not in self._checkpoints:
            self._checkpoints[prefix] = _KeptCheckpoint(prefix, self._folder_for(prefix))
        return self._checkpoints[prefix]

    def _folder_for(self, path: str) -> str:
        if self.folder is None:
            raise OpFails(f"{path!r} is not read: only a saved model may read files, and only in its own folder")
        return self.folder
