"""The file of JAX's `Exported.serialize()`: a flatbuffer around a portable artifact, with its arguments' shapes."""

import struct
from collections.abc import Sequence
from importlib import import_module

from irtool import ir
from irtool.analysis.inputs import STATED_PLATFORMS, STATED_SIZES, argument_attributes
from irtool.formats.flatbuffers import Table
from irtool.formats.format import Content, Format, Selection, file_error

# The numbers of the fields that are read: of the table `Exported`, and of `AbstractValue`.
_ARGUMENTS = 3
_PLATFORMS = 9
_MODULE = 13
_KEPT_ARGUMENTS = 15
_DISTINCT_VALUES = 19
_ARGUMENT_NUMBERS = 22
_SHAPE = 1

_MAX_PLATFORMS = 64


def _recognises(head: bytes) -> bool:
    """The format has no mark of its own. It is written back to front, which puts the module near the start."""
    try:
        return bytes(Table(memoryview(head), 0).data(_MODULE)[:4]) == b"ML\xefR"
    except (struct.error, ValueError):
        return False


def _read(content: Content, selection: Selection) -> tuple[ir.Module, Sequence[str]]:
    name = content.source.name
    try:
        exported = Table(memoryview(content.data), 0)
        module: ir.Module = import_module("irtool.formats.bytecode").read(exported.data(_MODULE), name)
        if (main := module.lookup("main")) and main.name == ir.FUNCTION and ir.has_body(main):
            _describe_arguments(main, exported)
    except (struct.error, ValueError, IndexError):
        raise file_error(name, "this is not a whole file of JAX's Exported.serialize()") from None
    return module, selection.outputs


def _describe_arguments(main: ir.Operation, exported: Table) -> None:
    """The function takes any platform index and tokens, and then those of the user's arguments that it uses."""
    arguments, kept = main.body.arguments, exported.numbers(_KEPT_ARGUMENTS, "H")
    numbers = exported.numbers(_ARGUMENT_NUMBERS, "I")
    stated: dict[int, dict[str, list[str]]] = {}
    if len(platforms := exported.strings(_PLATFORMS, _MAX_PLATFORMS)) > 1:
        stated[0] = {STATED_PLATFORMS: platforms}
    for argument, index in zip(reversed(arguments), reversed(kept), strict=False):
        if isinstance(type := argument.type, ir.TensorType) and type.shape and not type.is_static:
            value = exported.table(_DISTINCT_VALUES, numbers[index]) if numbers else exported.table(_ARGUMENTS, index)
            stated[argument.index] = {STATED_SIZES: value.strings(_SHAPE, len(type.shape))}
    if stated:
        listed = [argument_attributes(main, index).updated(stated.get(index, {})) for index in range(len(arguments))]
        main.set_attribute("arg_attrs", ir.ArrayAttr(tuple(listed)))


FORMATS = (Format(_recognises, _read, (".jaxexport",)),)
