"""Comparing the public functions of two versions of a module."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.analysis.inputs import argument_attributes
from irtool.opdefs.conversion import plain_value, tensor_of, type_of
from irtool.reports.signature_ports import result_facts
from irtool.shapes import ShapeError, Tensor
from irtool.shapes.lattice import meet

Change = Literal["incompatible with", "vaguer than"]
Keys = Sequence[str | None]
Pairs = list[tuple[int, int]]
"""Positions in the new function, each with the one in the old function."""


def changes(new: Analysis, old: Analysis) -> Iterator[ir.Diagnostic]:
    """An error for each way in which a caller of the old module would be let down.

    The new version may be what mends a contradiction in the old, whose declared types are then all there is.
    """
    by_name = {ir.symbol_name(function): function for function in _public_functions(new)}
    by_lasting_name = {_lasting_name(function): function for function in by_name.values()}
    for before in _public_functions(old):
        name = ir.symbol_name(before)
        notes = [ir.diagnose(old.module.source, before.position, "note", "the old function is here")]
        function = by_name.get(name) or by_lasting_name.get(_lasting_name(before))
        if function is None:
            yield ir.diagnose(new.module.source, -1, "error", f"entry function @{name} is gone", notes)
            continue
        for complaint in _complaints(new, function, old, before):
            message = f"@{ir.symbol_name(function)}: {complaint}"
            yield ir.diagnose(new.module.source, function.position, "error", message, notes)


def _public_functions(analysis: Analysis) -> list[ir.Operation]:
    """Those that are declared without a body count too."""
    inner = {entry.function for entry in analysis.entries} - {entry.function for entry in analysis.exported}
    return [function for function in analysis.module.functions if ir.is_public(function) and function not in inner]


def _lasting_name(function: ir.Operation) -> object:
    """TensorFlow numbers its traced functions anew in each export."""
    exported = function.attributes.get("tf_saved_model.exported_names")
    return exported or re.sub(r"^(__inference_.*_)\d+$", r"\1", ir.symbol_name(function) or "")


def _input_keys(function: ir.Operation) -> Keys:
    return [_key_in(argument_attributes(function, index)) for index in range(len(ir.function_type(function).inputs))]


def _output_keys(function: ir.Operation) -> Keys:
    listed = function.attributes.get("res_attrs")
    keys = list(map(_key_in, listed.items)) if isinstance(listed, ir.ArrayAttr) else []
    return keys + [None] * (len(ir.function_type(function).results) - len(keys))


def _key_in(attributes: ir.Attribute) -> str | None:
    """Only a SavedModel's keys count: the names of nodes change from one export to the next."""
    path = attributes.get("tf_saved_model.index_path") if isinstance(attributes, ir.DictAttr) else None
    return ".".join(str(plain_value(step)) for step in path.items) if isinstance(path, ir.ArrayAttr) else None


def _complaints(new: Analysis, function: ir.Operation, old: Analysis, before: ir.Operation) -> list[str]:
    declared, old_declared = ir.function_type(function), ir.function_type(before)
    arguments, argument_complaints = _paired("argument", _input_keys(function), _input_keys(before))
    results, result_complaints = _paired("result", _output_keys(function), _output_keys(before))
    argument_complaints += _compare("argument", arguments, declared.inputs, old_declared.inputs)
    result_complaints += _compare("result", results, declared.results, old_declared.results)
    entry, old_entry = _entry_of(new, function), _entry_of(old, before)
    if entry and not result_complaints:
        old_types = _inferred_results(old_entry) if old_entry else old_declared.results
        result_complaints += _compare("inferred result", results, _inferred_results(entry), old_types)
    if argument_complaints or not entry or not old_entry:
        return argument_complaints + result_complaints
    from irtool.check.against_sizes import Versions

    versions = Versions(new, entry, old, old_entry, arguments)
    return [*versions.refusals(), *(result_complaints or versions.changed_results(results))]


def _entry_of(analysis: Analysis, function: ir.Operation) -> Entry | None:
    return None if analysis.has_errors else next((each for each in analysis.entries if each.function is function), None)


def _inferred_results(entry: Entry) -> Sequence[ir.Type]:
    declared = ir.function_type(entry.function).results
    facts = result_facts(entry)
    return [type_of(_sharpened(fact, type), type) for fact, type in zip(facts, declared, strict=False)] or declared


def _sharpened(fact: Tensor, type: ir.Type) -> Tensor:
    try:
        return meet(fact, tensor_of(type))
    except ShapeError:
        return fact


def _paired(noun: str, keys: Keys, old_keys: Keys) -> tuple[Pairs, list[str]]:
    """A signature's callers go by key, and may be given more outputs than before. Other callers go by position."""
    if not any(keys) or not any(old_keys):
        if len(keys) != len(old_keys):
            return [], [f"the number of {noun}s is {len(keys)}, which is incompatible with the old {len(old_keys)}"]
        return [(position, position) for position in range(len(keys))], []
    side = "input" if noun == "argument" else "output"
    places = {key: position for position, key in enumerate(keys) if key}
    added = [key for key in places if key not in old_keys]
    hint = f"; there is now {', '.join(map(repr, added))}" if added else ""
    complaints = [f"{side} '{key}' is gone{hint}" for key in old_keys if key and key not in places]
    if side == "input" and not complaints:
        complaints = [f"input '{key}' is new, and the old version's callers do not give it" for key in added]
    return [(places[key], position) for position, key in enumerate(old_keys) if key in places], complaints


def _compare(noun: str, pairs: Pairs, types: Sequence[ir.Type], old_types: Sequence[ir.Type]) -> Iterator[str]:
    for position, old_position in pairs:
        type, old = types[position], old_types[old_position]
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
