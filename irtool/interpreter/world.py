"""What outlives a call: variables and tables, the model's files, and the random numbers drawn so far."""

from collections import Counter
from collections.abc import Callable, Hashable
from hashlib import blake2b
from typing import Any, BinaryIO

from irtool import ir
from irtool.checkpoints import Checkpoint, CheckpointError, open_inside
from irtool.values import Array, OpFails
from irtool.values.runtime import State
from irtool.values.state import Deferred, Variable

Supplier = Callable[[str, ir.Value], Array | Deferred | None]
"""Gives the first value of the variable with this name and this handle, where the model stores none."""


class World:
    """`folder` is the only place from which files are read. Nothing is ever written."""

    def __init__(self, folder: str | None = None, seed: int = 0, supplier: Supplier | None = None) -> None:
        self.folder = folder
        self.seed = seed
        self.supplier = supplier
        self.resources: dict[tuple[str, str], Any] = {}
        """By container and name."""
        self.private: dict[Hashable, Any] = {}
        self._draws: Counter[str] = Counter()

    def keep(self, key: Hashable, make: Callable[[], State]) -> State:
        if key not in self.private:
            self.private[key] = make()
        kept: State = self.private[key]
        return kept

    def variables(self) -> list[Variable]:
        return [each for each in self.resources.values() if isinstance(each, Variable)]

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
        return self.keep(("checkpoint", prefix), lambda: Checkpoint(prefix, self._folder_for(prefix)))

    def _folder_for(self, path: str) -> str:
        if self.folder is None:
            raise OpFails(f"{path!r} is not read: only a saved model may read files, and only in its own folder")
        return self.folder
