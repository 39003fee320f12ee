"""Comparing the interfaces of two versions of a module."""

from collections.abc import Iterator
from typing import Literal

from irtool import ir
from irtool.analysis import Analysis, Entry
from irtool.comparing.interface_sizes import Versions, output_fact
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.reports.pairing import FunctionPair, Port, PortPairs, pair_versions
from irtool.shapes import ShapeError, Tensor
from irtool.shapes.lattice import meet
from irtool.structure.queries import forwarded_from, inputs_of

Change = Literal["incompatible with", "vaguer than"]


def changes(new: Analysis, old: Analysis) -> Iterator[ir.Diagnostic]:
    """An error for each way in which a caller of the old module would be let down.

    The new version may be what mends a contradiction in the old, whose declared types are then all there is.
    """

    def error(position: int, message: str, before: ir.Operation) -> ir.Diagnostic:
        note = ir.diagnose(old.module.source, before.position, "note", "the old function is here")
        return ir.diagnose(new.module.source, position, "error", message, [note])

    pairs, gone = pair_versions(new, old)
    for before in gone:
        yield error(-1, f"entry function @{ir.symbol_name(before)} is gone", before)
    for pair in pairs:
        name, position = ir.symbol_name(pair.function), pair.function.position
        found, versions = complaints(new, old, pair)
        for complaint in found:
            yield error(position, f"@{name}: {complaint}", pair.old_function)
        for bound in versions.new_bounds() if versions else ():
            message = f"@{name}: sizes were compared only while {bound}; beyond that the new version wraps or rounds"
            yield ir.diagnose(new.module.source, position, "note", message)


def complaints(new: Analysis, old: Analysis, pair: FunctionPair) -> tuple[list[str], Versions | None]:
    """How one function's interface has changed for the worse, and the sizes that were compared to find that."""
    entry, old_entry = _entry_of(new, pair.function), _entry_of(old, pair.old_function)
    versions = Versions(new, entry, old, old_entry, pair.inputs.pairs) if entry and old_entry else None
    return _complaints(pair, entry, old_entry, versions), versions


def _complaints(
    pair: FunctionPair, entry: Entry | None, old_entry: Entry | None, versions: Versions | None
) -> list[str]:
    of_inputs, of_outputs = _input_complaints(pair), _output_complaints(pair.outputs)
    if entry and not of_outputs:
        for port, old_port in pair.outputs.pairs:
            fact = output_fact(entry, port)
            old_type = _inferred(old_port, output_fact(old_entry, old_port)) if old_entry else old_port.type
            subject = f"inferred {_name(port, 'output')}"
            if versions and not of_inputs and any(_compare(subject, _inferred(port, fact), old_type)):
                fact = versions.with_proved_sizes(fact)
            of_outputs += _compare(subject, _inferred(port, fact), old_type)
    if of_inputs or not versions:
        return of_inputs + of_outputs
    return [*versions.refusals(), *(of_outputs or versions.changed_results(pair.outputs.pairs))]


def _entry_of(analysis: Analysis, function: ir.Operation) -> Entry | None:
    return None if analysis.has_errors else next((each for each in analysis.entries if each.function is function), None)


def _inferred(port: Port, fact: Tensor) -> ir.Type:
    try:
        return type_of(meet(fact, tensor_of(port.type)), port.type)
    except ShapeError:
        return type_of(fact, port.type)


def _name(port: Port, side: str) -> str:
    if port.key or port.position is None:
        return f"{side} '{port.key}'" if port.key else f"an {side}"
    return f"{'argument' if side == 'input' else 'result'} {port.position}"


def _input_complaints(pair: FunctionPair) -> list[str]:
    found = _unpaired(pair.inputs, "input")
    if pair.inputs.is_by_key and not found:
        added = [port for port in pair.inputs.added if port.position is not None or _must_be_fed(port, pair.outputs)]
        found = [f"input '{port.key}' is new, and the old version's callers do not give it" for port in added]
    for port, old_port in _comparable(pair.inputs):
        # A Placeholder that takes more shapes than before lets nobody down.
        if port.position is not None or "incompatible with" in _type_changes(port.type, old_port.type):
            found += _compare(_name(port, "input"), port.type, old_port.type)
    return found


def _must_be_fed(placeholder: Port, outputs: PortPairs) -> bool:
    """Whether it has no default, and an output that the old version had depends on it."""
    node = placeholder.value and placeholder.value.owner
    if not isinstance(node, ir.Operation) or node.operands:
        return False
    seen: set[ir.Operation | ir.Block] = set()
    pending = [port.value for port, _ in outputs.pairs if port.value]
    while pending:
        value = pending.pop()
        if inner := forwarded_from(value):
            pending.append(inner)
        elif isinstance(value.owner, ir.Operation) and value.owner not in seen:
            seen.update(value.owner.walk())
            pending += inputs_of(value.owner)
    return node in seen


def _output_complaints(outputs: PortPairs) -> list[str]:
    """A graph does not declare the types of its nodes, so only those of results count."""
    found = _unpaired(outputs, "output")
    for port, old_port in _comparable(outputs):
        if port.position is not None:
            found += _compare(_name(port, "output"), port.type, old_port.type)
    return found


def _comparable(ports: PortPairs) -> list[tuple[Port, Port]]:
    """Positions mean nothing once their number has changed."""
    return ports.pairs if ports.is_by_key or not (ports.added or ports.gone) else []


def _unpaired(ports: PortPairs, side: str) -> list[str]:
    """Callers who go by key may be given more outputs than before."""
    if ports.is_by_key:
        hint = f"; there is now {', '.join(repr(port.key) for port in ports.added)}" if ports.added else ""
        return [f"{side} '{port.key}' is gone{hint}" for port in ports.gone]
    count, old_count = len(ports.pairs) + len(ports.added), len(ports.pairs) + len(ports.gone)
    noun = "argument" if side == "input" else "result"
    complaint = f"the number of {noun}s is {count}, which is incompatible with the old {old_count}"
    return [complaint] if count != old_count else []


def _compare(subject: str, type: ir.Type, old: ir.Type) -> list[str]:
    change = min(_type_changes(type, old), default=None)
    return [f"{subject} is {type}, which is {change} the old {old}"] if change else []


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
