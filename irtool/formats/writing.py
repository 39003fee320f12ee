"""Choosing a format by the name of the output, and writing a module in it."""

import os
from typing import NamedTuple

from irtool import ir
from irtool.formats.destinations import Inspector, write_folder, write_pieces
from irtool.formats.format import CannotWrite, Format, WriteOptions
from irtool.formats.mlir import TEXT
from irtool.formats.registry import SAVED_MODEL_FILES, all_formats, format_by_suffix, saved_model_file

_DEFAULTS = WriteOptions()
# What describes the model that a folder held. Any other file there is the user's.
_SAVED_MODEL_ENTRIES = (*SAVED_MODEL_FILES, "variables", "assets", "debug", "fingerprint.pb", "keras_metadata.pb")


class Output(NamedTuple):
    path: str
    format: Format

    def write(self, module: ir.Module, options: WriteOptions = _DEFAULTS, inspect: Inspector | None = None) -> None:
        """The output appears whole or not at all. Raises `CannotWrite` if the format cannot hold the module."""
        if fill := self.format.write_folder:
            write_folder(self.path, lambda folder: fill(module, folder), _SAVED_MODEL_ENTRIES, inspect)
        elif self.format.write:
            write_pieces(self.path, self.format.write(module, options), inspect)
        else:
            raise CannotWrite(f"cannot write '{self.path}': irtool only reads this format")


def output_at(path: str, format: Format | None = None, *, prefers_folder: bool = False) -> Output:
    """A folder, or a name that ends in a slash, is a SavedModel. `prefers_folder` says so of a name that no format has.

    A `format` that is given decides instead. Call this before any work, since it refuses what must not be written.
    """
    if format or path == "-":
        return Output(path, format or TEXT)
    format = format_by_suffix(path)
    if os.path.isdir(path) or path.endswith(("/", os.sep)) or (prefers_folder and format is None):
        _require_replaceable(path)
        return Output(path, next(each for each in all_formats() if each.write_folder))
    if os.path.basename(path) in SAVED_MODEL_FILES:
        raise ir.Error(f"cannot write '{path}': to write a SavedModel, name its folder")
    if format and not format.write:
        raise ir.Error(f"cannot write '{path}': name it .mlir, .mlirbc, .pb or .pbtxt, or name a folder")
    return Output(path, format or TEXT)


def _require_replaceable(folder: str) -> None:
    if not os.path.isdir(folder):
        if os.path.lexists(os.path.normpath(folder)):
            raise ir.Error(f"cannot write '{folder}': it exists, and is not a folder")
    elif os.listdir(folder) and not saved_model_file(folder):
        raise ir.Error(f"cannot write '{folder}': the folder is not empty, and holds no SavedModel to replace")
