"""Writing a checkpoint that TensorFlow loads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO

from irtool.checkpoints.encoding import checksum, masked
from irtool.checkpoints.errors import CheckpointError
from irtool.checkpoints.files import data_path, index_path
from irtool.checkpoints.index import FORMAT_VERSION, message_class
from irtool.checkpoints.strings import encode_strings
from irtool.checkpoints.table import table_bytes
from irtool.opdefs.dtypes import NUMBERS_BY_DTYPE
from irtool.values.dtypes import dtype_named, numpy_dtype

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ALIGNMENT = 16  # The size of the widest element, so that every tensor can be read in place.


def write_checkpoint(
    prefix: str | os.PathLike[str],
    tensors: Mapping[str, NDArray[Any]] | Iterable[tuple[str, NDArray[Any]]],
    dtypes: Mapping[str, str] | None = None,
) -> None:
    """Writes the arrays by key, one at a time, so a generator of pairs needs memory for one only.

    Strings are object arrays of bytes. `dtypes` gives, by key, the types that NumPy has no name for, such as qint8.
    Files that are already there are replaced only when all is written, so the arrays may be views of them.
    """
    prefix = os.fspath(prefix)
    folder = os.path.dirname(prefix) or "."
    os.makedirs(folder, exist_ok=True)
    header = message_class("BundleHeaderProto")(num_shards=1, version={"producer": FORMAT_VERSION})
    records = {b"": header.SerializeToString()}
    with TemporaryDirectory(dir=folder) as scratch:
        draft = os.path.join(scratch, "draft")
        with open(data_path(draft, 0, 1), "wb") as file:
            for key, array in tensors.items() if isinstance(tensors, Mapping) else tensors:
                encoded = key.encode(errors="surrogateescape")
                if encoded in records or not encoded[0]:
                    raise CheckpointError(f"the key {key!r} is repeated or reserved")
                records[encoded] = _append(file, array, (dtypes or {}).get(key) or _dtype_of(key, array))
        with open(index_path(draft), "wb") as file:
            file.write(table_bytes(records.items()))
        os.replace(data_path(draft, 0, 1), data_path(prefix, 0, 1))
        os.replace(index_path(draft), index_path(prefix))


def _dtype_of(key: str, array: NDArray[Any]) -> str:
    dtype = "string" if array.dtype.kind in "OS" else dtype_named(array.dtype)
    if dtype not in NUMBERS_BY_DTYPE:
        raise CheckpointError(f"a checkpoint cannot hold {key!r}, an array of {array.dtype}")
    return dtype


def _append(file: BinaryIO, array: NDArray[Any], dtype: str) -> Any:
    """Writes the elements, and gives the index's record of them."""
    import numpy as np

    data: Any
    if dtype == "string":
        data, crc = encode_strings(array.reshape(-1).tolist())
    else:
        data = np.ascontiguousarray(array, numpy_dtype(dtype)).reshape(-1).view(np.uint8)
        crc = checksum(data)
    file.write(bytes(-file.tell() % _ALIGNMENT))
    shape = {"dim": [{"size": size} for size in array.shape]}
    record = message_class("BundleEntryProto")(
        dtype=NUMBERS_BY_DTYPE[dtype], shape=shape, offset=file.tell(), size=len(data), crc32c=masked(crc)
    )
    file.write(data)
    return record.SerializeToString()
