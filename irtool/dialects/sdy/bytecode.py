"""How Shardy's attributes are encoded."""

from collections.abc import Callable, Iterable
from functools import partial

from irtool import ir
from irtool.formats.bytecode.entries import Encoding, Entry
from irtool.formats.bytecode.spelling import body_of, listed, spelled
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.strings import quote

_REDUCTIONS = ("", "max", "min")
_FACTOR_LETTERS = "ijklmnopqrstuvwxyz"


def _bodies(entry: Entry, mnemonic: str) -> list[str]:
    return [body_of(attribute, "sdy", mnemonic) for attribute in entry.attributes()]


def _braced(items: Iterable[str]) -> str:
    return f"{{{listed(items)}}}"


def _bracketed(items: Iterable[object]) -> str:
    return f"[{listed(items)}]"


def _manual_axes(entry: Entry) -> str:
    return _braced([quote(entry.string_attribute()) for _ in range(entry.count())])


def _mesh(entry: Entry) -> str:
    axes, devices = _bracketed(_bodies(entry, "mesh_axis")), entry.integers()
    return f"<{axes}, device_ids={_bracketed(devices)}>" if devices else f"<{axes}>"


def _axis_ref(entry: Entry) -> str:
    name, part = quote(entry.string()), entry.optional_attribute()
    return name if part is None else f"{name}:{body_of(part, 'sdy', 'sub_axis_info')}"


def _dimension_sharding(entry: Entry) -> str:
    axes, is_closed = _bodies(entry, "axis_ref"), entry.byte()
    priority, has_priority = entry.flagged()
    text = _braced(axes if is_closed else [*axes, "?"])
    return f"{text}p{priority}" if has_priority else text


def _sharding(kinds_of_axes: list[str], entry: Entry) -> str:
    mesh = entry.attribute()
    parts = [print_attribute(mesh) if isinstance(mesh, ir.SymbolRefAttr) else f"mesh{body_of(mesh, 'sdy', 'mesh')}"]
    parts.append(_bracketed(_bodies(entry, "dimension_sharding")))
    for kind in kinds_of_axes:
        if axes := _bodies(entry, "axis_ref"):
            parts.append(f"{kind}={_braced(axes)}")
    return f"<{listed(parts)}>"


def _partial_sharding(entry: Entry) -> str:
    """One whose unreduced axes name their reduction."""
    text = _sharding(["replicated"], entry)
    axes, reduction = _bodies(entry, "axis_ref"), entry.signed()
    if not 0 <= reduction < len(_REDUCTIONS):
        raise entry.damaged(f"there is no reduction number {reduction}")
    return f"{text[:-1]}, unreduced={_REDUCTIONS[reduction]}{_braced(axes)}>" if axes else text


def _shardings(entry: Entry) -> str:
    return f"<{_bracketed(_bodies(entry, 'sharding'))}>"


def _factor(index: int) -> str:
    return _FACTOR_LETTERS[index] if 0 <= index < len(_FACTOR_LETTERS) else f"z_{index - len(_FACTOR_LETTERS) + 1}"


def _sharding_rule(entry: Entry) -> str:
    sizes = [f"{_factor(index)}={size}" for index, size in enumerate(entry.integers())]
    text = f"({listed(_bodies(entry, 'tensor_mapping'))})->({listed(_bodies(entry, 'tensor_mapping'))})"
    if sizes:
        text += f" {_braced(sizes)}"
    for kind in ("reduction", "need_replication", "permutation", "blocked_propagation"):
        if factors := entry.integers():
            text += f" {kind}={_braced(map(_factor, factors))}"
    return f"<{text}, custom>" if entry.byte() else f"<{text}>"


def _all_to_all_parameter(entry: Entry) -> str:
    return f"{_braced(_bodies(entry, 'axis_ref'))}: {entry.signed()}->{entry.signed()}"


def _attribute(mnemonic: str, body: Callable[[Entry], str]) -> Callable[[Entry], ir.Attribute]:
    return lambda entry: spelled("sdy", mnemonic, body(entry))


ENCODING = Encoding(
    {
        0: _attribute("manual_axes", _manual_axes),
        1: _attribute("mesh_axis", lambda entry: f"{quote(entry.string())}={entry.signed()}"),
        2: _attribute("mesh", _mesh),
        3: _attribute("sub_axis_info", lambda entry: f"({entry.signed()}){entry.signed()}"),
        4: _attribute("axis_ref", _axis_ref),
        5: _attribute("dimension_sharding", _dimension_sharding),
        6: _attribute("sharding", partial(_sharding, ["replicated"])),
        7: _attribute("sharding_per_value", _shardings),
        8: _attribute("dim_mapping", lambda entry: "".join(map(_factor, entry.integers()))),
        9: _attribute("tensor_mapping", lambda entry: _bracketed(_bodies(entry, "dim_mapping"))),
        10: _attribute("op_sharding_rule", _sharding_rule),
        11: _attribute("axis_ref_list", lambda entry: _braced(_bodies(entry, "axis_ref"))),
        12: _attribute("list_of_axis_ref_lists", lambda entry: _bracketed(_bodies(entry, "axis_ref_list"))),
        13: _attribute("all_to_all_param", _all_to_all_parameter),
        14: _attribute("all_to_all_param_list", lambda entry: _bracketed(_bodies(entry, "all_to_all_param"))),
        15: _attribute("sharding", partial(_sharding, ["replicated", "unreduced"])),
        16: _attribute("sharding_per_value", _shardings),
        17: _attribute("sharding", _partial_sharding),
        18: _attribute("sharding_per_value", _shardings),
    },
    {},
)
