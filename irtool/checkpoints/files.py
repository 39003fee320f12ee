"""Opening the files that a model names, which may come from a stranger."""

import os
from io import BufferedReader

from irtool.checkpoints.errors import CheckpointUnavailable

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def open_inside(folder: str, path: str) -> BufferedReader:
    """Opens a checkpoint's file or an asset, unless its name or a link leads out of `folder`."""
    if not os.path.isfile(path):  # Opening a pipe would wait for ever.
        raise CheckpointUnavailable(f"there is no file {path!r}")
    real = os.path.realpath(path)
    if not real.startswith(os.path.join(os.path.realpath(folder), "")):
        raise CheckpointUnavailable(f"{path!r} leads out of the model's folder, and is not read")
    try:
        file = open(real, "rb")  # noqa: SIM115
    except OSError as error:
        raise CheckpointUnavailable(f"{path!r} cannot be opened: {error.strerror}") from None
    if file.peek(len(_LFS_POINTER)).startswith(_LFS_POINTER):
        file.close()
        raise CheckpointUnavailable(f"{path!r} is a Git LFS pointer: `git lfs pull` fetches the file")
    return file


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def data_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{shards:05}"
