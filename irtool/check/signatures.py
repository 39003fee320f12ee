"""Comparing the entry functions of two versions of a module."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from irtool import ir

Change = Literal["incompatible with", "vaguer than"]


class Entry(NamedTuple):
    """A public function, with the signature that it had before its types were refined."""

    function: ir.Operation
    declared: ir.FunctionType

    @property
    def name(self) -> str:
        return ir.symbol_name(self.function) or ""

    @property
    def lasting_name(self) -> object:
        """TensorFlow numbers its traced functions anew in each export."""
        exported = self.function.attributes.get("tf_saved_model.exported_names")
        return exported or re.sub(r"^(__inference_.*_)\d+$", r"\1", self.name)


def entries_of(module: ir.Module) -> list[Entry]:
    return [Entry(function, ir.function_type(function)) for function in module.functions if ir.is_public(function)]


def changes(
    module: ir.Module, entries: list[Entry], old_module: ir.Module, old_entries: list[Entry]
) -> Iterator[ir.Diagnostic]:
    """An error for each way in which a caller of the old module would be let down. Both have been refined."""
    by_name = {entry.name: entry for entry in entries}
    by_lasting_name = {entry.lasting_name: entry for entry in entries}
    for old in old_entries:
        notes = [ir.diagnose(old_module.source, old.function.position, "note", "the old function is here")]
        entry = by_name.get(old.name) or by_lasting_name.get(old.lasting_name)
        if entry is None:
            yield ir.diagnose(module.source, -1, "error", f"entry function @{old.name} is gone", notes)
            continue
        for complaint in _complaints(entry, old):
            yield ir.diagnose(module.source, entry.function.position, "error", f"@{entry.name}: {complaint}", notes)


def _complaints(entry: Entry, old: Entry) -> list[str]:
    inferred, old_inferred = ir.function_type(entry.function), ir.function_type(old.function)
    results = [*_compare("result", entry.declared.results, old.declared.results)]
    return [
        *_compare("argument", entry.declared.inputs, old.declared.inputs),
        *(results or _compare("inferred result", inferred.results, old_inferred.results)),
    ]


def _compare(noun: str, types: tuple[ir.Type, ...], old_types: tuple[ir.Type, ...]) -> Iterator[str]:
    if len(types) != len(old_types):
        yield f"the number of {noun}s is {len(types)}, which is incompatible with the old {len(old_types)}"
        return
    for position, (type, old) in enumerate(zip(types, old_types, strict=True)):
        if change := min(_type_changes(type, old), default=None):
            yield f"{noun} {position} is {type}, which is {change} the old {old}"


def _type_changes(type: ir.Type, old: ir.Type) -> Iterator[Change]:
    if isinstance(type, ir.TensorType) and isinstance(old, ir.TensorType):
        yield from _shape_changes(type.shape, old.shape)
        yield from _type_changes(type.element, old.element)
    elif isinstance(type, ir.HandleType) and isinstance(old, ir.HandleType) and type.kind == old.kind:
        if old.subtypes and len(type.subtypes) != len(old.subtypes):
            yield "incompatible with" if type.subtypes else "vaguer than"
        for subtype, old_subtype in zip(type.subtypes, old.subtypes, strict=False):
            yield from _type_changes(subtype, old_subtype)
    elif type is not old:
        yield "incompatible with"


def _shape_changes(shape: ir.StaticShape, old: ir.StaticShape) -> Iterator[Change]:
    if old is None:
        return
    if shape is None or len(shape) != len(old):
        yield "vaguer than" if shape is None else "incompatible with"
        return
    for size, old_size in zip(shape, old, strict=True):
        if old_size not in (None, size):
            yield "vaguer than" if size is None else "incompatible with"
