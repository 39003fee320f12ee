"""Files that people take for a model that we read. Each gets one line that names it and says what to do."""

import re

from irtool.formats.format import Format

_EXPORT = "write a SavedModel with keras.models.load_model(FILE).export(FOLDER), and give that folder"
_ORIGINAL = "give the SavedModel or GraphDef that it was converted from"

# A ModelProto starts with its IR version, and then its producer's name or version, its domain or its graph.
_ONNX = rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x3a]"

# An HloModuleProto, alone or in an HloProto, starts with its name, that of its entry, and then a computation's.
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_HLO = rb"(?:\n%b)?\n%b[ -~]+\x12%b[ -~]+\x1a%b\n" % ((_LENGTH,) * 4)
_STABLEHLO = "give StableHLO: jax.export.export(...)(...).serialize(), or jax.jit(...).lower(...).as_text()"


def _starting(pattern: bytes, refusal: str, *suffixes: str) -> Format:
    return Format(lambda head: re.match(pattern, head, re.DOTALL), suffixes=suffixes, refusal=refusal)


FORMATS = (
    _starting(rb"PK\x03\x04.{26}(metadata|config)\.json", f"this is a Keras archive: {_EXPORT}", ".keras"),
    _starting(rb"\x89HDF", f"this is an HDF5 file, as Keras saves: {_EXPORT}", ".h5", ".hdf5"),
    _starting(rb"....TFL3", f"this is a TFLite (LiteRT) flatbuffer: {_ORIGINAL}", ".tflite"),
    _starting(_ONNX, f"this is an ONNX model: {_ORIGINAL}, or use onnx.shape_inference", ".onnx"),
    _starting(_HLO, f"this is an XLA HLO proto: {_STABLEHLO}"),
    _starting(rb"\s*HloModule ", f"this is XLA's HLO text: {_STABLEHLO}"),
    _starting(rb"\x1f\x8b", "this file is compressed with gzip: unpack it first"),
    _starting(rb"PK\x03\x04.{26}", "this is a zip archive: if it holds a SavedModel, unpack it first"),
    _starting(rb"version https://git-lfs", "this is a Git LFS pointer: fetch the file itself with git lfs pull"),
    _starting(rb"\xff\xfe|\xfe\xff", "this file is encoded in UTF-16; save it as UTF-8"),
)
