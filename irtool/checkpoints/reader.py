"""Reading tensors. NumPy is imported only when values are asked for."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator
from io import BufferedReader
from math import prod
from typing import TYPE_CHECKING, Any

from irtool.checkpoints.encoding import checksum, masked
from irtool.checkpoints.errors import CheckpointError, CheckpointUnavailable
from irtool.checkpoints.files import data_path, index_path, open_inside
from irtool.checkpoints.index import Entry, Part, read_index
from irtool.checkpoints.slices import Box, index_within, overlap, parse_slice_spec, shape_of, whole
from irtool.checkpoints.strings import decode_strings
from irtool.values.dtypes import ITEM_SIZES, numpy_dtype
from irtool.values.memory import release_pages

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHUNK = 1 << 19  # Bytes. A chunk stays in the processor's cache between its checksum and its use.
_MOST_AXES_OF_AN_ARRAY = 32
_RESIDENT_BYTES = 16 << 20


class Checkpoint:
    """The checkpoint whose files start with `prefix`. Making one reads only the index.

    No file outside `folder` is opened. That is the folder of the index, unless one is given.
    """

    def __init__(self, prefix: str | os.PathLike[str], folder: str | os.PathLike[str] | None = None) -> None:
        self.prefix = os.fspath(prefix)
        self._folder = os.path.dirname(self.prefix) if folder is None else os.fspath(folder)
        self._maps: dict[int, mmap.mmap] = {}
        self._recent_bytes = 0
        with open_inside(self._folder, index_path(self.prefix)) as file:
            try:
                self._shards, self.entries = read_index(file.read())
            except CheckpointError as error:
                raise type(error)(f"{index_path(self.prefix)!r} cannot be read: {error}") from None

    def entry(self, key: str) -> Entry:
        if key not in self.entries:
            raise CheckpointError(f"the checkpoint has no tensor {key!r}")
        return self.entries[key]

    def check_files(self) -> None:
        """Raises unless every data file is there, and is as long as the index says. Reads no values."""
        ends: dict[int, int] = {}
        for entry in self.entries.values():
            for part in entry.parts:
                ends[part.shard] = max(ends.get(part.shard, 0), part.offset + part.size)
        for shard, end in sorted(ends.items()):
            self._open(shard, end).close()

    def locate(self, key: str, slice_spec: str = "") -> tuple[Entry, Box]:
        """The entry and the part of it that `read` would give. Raises if the index lacks them."""
        entry = self.entry(key)
        shape, box = parse_slice_spec(slice_spec) if slice_spec else (entry.shape, whole(entry.shape))
        if shape != entry.shape:
            raise CheckpointError(f"{key!r} has the shape {list(entry.shape)} in the checkpoint, not {list(shape)}")
        if sum(prod(map(len, overlap(box, part.box))) for part in entry.parts) != prod(shape_of(box)):
            raise CheckpointError(f"the slices of {key!r} in the checkpoint do not make up the tensor")
        return entry, box

    def read(self, key: str, slice_spec: str = "") -> NDArray[Any]:
        """A read-only array, whose checksum is verified. `slice_spec` is as in `RestoreV2`: "10 4 2,3:-".

        It is a view of the file, unless it holds strings, joins several parts, or is not aligned there.
        """
        import numpy as np

        entry, box = self.locate(key, slice_spec)
        if not is_readable(entry) or len(box) > _MOST_AXES_OF_AN_ARRAY:
            raise CheckpointUnavailable(f"irtool does not read {key!r}, a {entry.dtype} tensor of rank {len(box)}")
        parts = [part for part in entry.parts if all(overlap(box, part.box))]
        if len(parts) == 1:
            stored = self._read_part(entry, parts[0])
            array = stored if box == parts[0].box else stored[index_within(parts[0].box, box)]
        else:
            self.check_files()  # Check the files before allocating what the index claims.
            array, filled = np.empty(shape_of(box), numpy_dtype(entry.dtype)), np.zeros(shape_of(box), bool)
            for part in parts:
                common = overlap(box, part.box)
                array[index_within(box, common)] = self._read_part(entry, part)[index_within(part.box, common)]
                filled[index_within(box, common)] = True
            if not filled.all():
                raise CheckpointError(f"the slices of {key!r} in the checkpoint overlap")
        array.flags.writeable = False
        return array

    def chunks(self, key: str) -> Iterator[NDArray[Any]]:
        """The elements as flat arrays, in the order of the files and in little memory. Each overwrites the last."""
        import numpy as np

        entry = self.entry(key)
        if entry.dtype not in ITEM_SIZES:
            yield self.read(key).reshape(-1)
            return
        dtype, buffer = numpy_dtype(entry.dtype), np.empty(_CHUNK, np.uint8)
        for part in entry.parts:
            crc = 0
            with self._open_at(part) as file:
                for done in range(0, part.size, _CHUNK):
                    chunk = buffer[: part.size - done]
                    file.readinto(chunk.data)
                    crc = checksum(chunk, crc)
                    yield chunk.view(dtype)
            _verify(entry, part, crc)

    def _read_part(self, entry: Entry, part: Part) -> NDArray[Any]:
        import numpy as np

        dtype, shape = numpy_dtype(entry.dtype), shape_of(part.box)
        with self._open_at(part) as file:
            if entry.dtype == "string":
                try:
                    strings, crc = decode_strings(file.read(part.size), prod(shape))
                except CheckpointError as error:
                    raise CheckpointError(f"{entry.key!r} is damaged in the checkpoint: {error}") from None
                _verify(entry, part, crc)
                return np.array(strings, dtype).reshape(shape)
            if part.offset % dtype.alignment:
                # BLAS is slow on unaligned data. A copy from the map would keep the bytes in memory twice.
                data = np.fromfile(file, np.uint8, part.size)
            else:
                data = np.frombuffer(self._map_for(part, file), np.uint8, part.size, part.offset)
        _verify(entry, part, checksum(data))
        return data.view(dtype).reshape(shape)

    def _map_for(self, part: Part, file: BufferedReader) -> mmap.mmap:
        """Most weights are used once, soon after they are read, so earlier ones need not stay in memory."""
        if self._recent_bytes > _RESIDENT_BYTES:
            for each in self._maps.values():
                release_pages(each)
            self._recent_bytes = 0
        self._recent_bytes += part.size
        if part.shard not in self._maps:
            self._maps[part.shard] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._maps[part.shard]

    def _open_at(self, part: Part) -> BufferedReader:
        file = self._open(part.shard, part.offset + part.size)
        file.seek(part.offset)
        return file

    def _open(self, shard: int, least_size: int) -> BufferedReader:
        path = data_path(self.prefix, shard, self._shards)
        file = open_inside(self._folder, path)
        if (size := os.fstat(file.fileno()).st_size) < least_size:
            file.close()
            raise CheckpointError(f"{path!r} is cut short: it has {size:,} bytes, and the index needs {least_size:,}")
        return file


def is_readable(entry: Entry) -> bool:
    """False for variants, such as the state of an iterator, which only TensorFlow's kernels can decode."""
    return entry.dtype in ITEM_SIZES or entry.dtype == "string"


def _verify(entry: Entry, part: Part, crc: int) -> None:
    if masked(crc) != part.crc:
        raise CheckpointError(f"{entry.key!r} is damaged in the checkpoint: its bytes do not match their checksum")
