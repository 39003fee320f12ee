"""Arrays by name in `.npz` files. Nothing is pickled or unpickled."""

import zlib
from collections.abc import Mapping
from io import BytesIO
from tokenize import TokenError
from zipfile import BadZipFile, ZipFile

from irtool import ir
from irtool.formats.destinations import write_pieces
from irtool.interpreter import LimitError, Limits
from irtool.values import Array, np
from irtool.values.dtypes import widened


def read_arrays(path: str, limits: Limits) -> dict[str, Array]:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.memory:
                raise MemoryError
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except MemoryError:
        raise LimitError(f"the arrays in '{path}' take more memory than --max-memory allows") from None
    except OSError as error:
        raise ir.Error(f"cannot read '{path}': {error.strerror or error}") from None
    except (BadZipFile, EOFError, RuntimeError, SyntaxError, TokenError, ValueError, zlib.error) as error:
        raise ir.Error([ir.Diagnostic("error", f"not an .npz file of plain arrays: {error}", path)]) from None


def write_arrays(path: str, arrays: Mapping[str, Array]) -> None:
    """`numpy.savez` takes the names as keywords, of which `file` is its own."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{ir.printable(name)}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, _storable(name, array), allow_pickle=False)
    write_pieces(path, [buffer.getbuffer()])


def _storable(name: str, array: Array) -> Array:
    """Strings are bytes, and the types that NumPy lacks are widened, which keeps their values."""
    if not array.dtype.hasobject:
        return array if array.dtype == np.float16 else widened(array)
    if not all(isinstance(each, bytes) for each in array.flat):
        raise ir.Error(f"'{name}' is a handle, which an .npz file cannot hold")
    if any(each.endswith(b"\0") for each in array.flat):
        raise ir.Error(f"'{name}' has a string that ends in a zero byte, which an .npz file would lose")
    return array.astype("S")
