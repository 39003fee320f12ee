"""Reading TensorFlow's GraphDefs and SavedModels into IR."""

import os

from irtool import ir


def import_path(path: str | os.PathLike[str]) -> ir.Module:
    """The module for a `.pb`, a `.pbtxt` or a SavedModel folder. Raises `ir.Error` for a bad one."""
    path = os.fspath(path)
    try:
        from irtool.formats.graphdef.modules import import_file
    except ModuleNotFoundError as error:
        if error.name not in ("google", "google.protobuf"):
            raise
        message = "reading a GraphDef or a SavedModel needs protobuf: pip install 'irtool[graphdef]'"
        raise ir.Error([ir.Diagnostic("error", message, path)]) from None
    return import_file(path)
