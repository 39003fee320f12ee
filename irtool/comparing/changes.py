"""The structural difference of two matched graphs, in words."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from irtool import ir
from irtool.comparing.matching import Matching
from irtool.comparing.proof.nodes import Node, Ref
from irtool.comparing.records import Change
from irtool.interpreter.summaries import spell
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.registry import definition_of
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.locations import user_frame
from irtool.values import Array, np
from irtool.values.dtypes import dtype_named, widened

_SPELLED_ELEMENTS = 8
_SPELLED_CHARACTERS = 60
_MOST_MEASURED_ELEMENTS = 1 << 16


class Edit(NamedTuple):
    """A change with its nodes. `subject` is what it is about, and `at` the new node whose value it first affects.

    `must_run` has the nodes that a test has to reach before it says anything about this change.
    """

    change: Change
    subject: Node
    at: Node | None
    must_run: tuple[Node, ...]
    old_subject: Node | None = None


def edits_in(matching: Matching) -> list[Edit]:
    """In the order of the new version, with each removed op before the first that missed it."""
    edits: list[Edit] = []
    removed: set[Node] = set()
    for node in matching.new.nodes:
        if old := matching.partner.get(node):
            edits += _removed_before(matching, old, node, removed)
            edits += _edits_of(matching, node, old)
        elif node.kind == "op" and not node.is_constant:
            edits.append(Edit(_change("added", node), node, node, (node,)))
    for old in matching.old.nodes:
        if old in matching.old.unpaired and old not in removed and old.kind == "op" and not old.is_constant:
            edits.append(Edit(_change("removed", old), old, None, (old,)))
    return edits


def _removed_before(matching: Matching, old: Node, node: Node, removed: set[Node]) -> list[Edit]:
    """What it took directly comes first, and counts for each user. What only led to that counts once."""
    found = [ref.node for ref in old.inputs if ref.node in matching.old.unpaired and not ref.node.is_constant]
    removed.update(found)
    for each in found:
        for ref in each.inputs:
            if ref.node in matching.old.unpaired and ref.node not in removed and not ref.node.is_constant:
                removed.add(ref.node)
                found.append(ref.node)
    return [Edit(_change("removed", each), each, node, (each,)) for each in found if each.kind == "op"]


def _edits_of(matching: Matching, node: Node, old: Node) -> Iterator[Edit]:
    details = list(_label_changes(node, old)) if node.kind == "op" else []
    pairs = matching.aligned(node, old)
    if len(pairs) == 2 and not _all_correspond(matching, pairs) and _are_crossed(matching, node, old):
        details.append("operands swapped")
        pairs = list(zip(node.inputs, old.inputs[::-1], strict=True))
    for position, (ref, old_ref) in enumerate(pairs):
        if ref.number == old_ref.number:
            continue
        is_paired = matching.corresponds(ref, old_ref)
        if _value(ref) is not None and _value(old_ref) is not None and not (is_paired and ref.node.kind == "op"):
            subject = ref.node if ref.node.op else node
            change = _change("changed", subject, constant_change(_value(old_ref), _value(ref)))
            yield Edit(change, ref.node, node, (node,), old_ref.node)
        elif (
            not is_paired
            and not _is_listed(ref, matching.new.unpaired)
            and not _is_listed(old_ref, matching.old.unpaired)
        ):
            details.append(_rewiring(node, position, _source(ref), _source(old_ref)))
    if (
        node.op
        and old.op
        and len(node.op.operands) != len(old.op.operands)
        and node.label.name == node.op.name == old.op.name
    ):
        details.append(f"{len(old.op.operands)} operands → {len(node.op.operands)}")
    if details and (node.op or node.title):
        yield Edit(_change("changed", node, "; ".join(dict.fromkeys(details))), node, node, (node, old))


def _rewiring(node: Node, position: int, source: str, old_source: str) -> str:
    if node.op is None:
        return f"it is {source}, and was {old_source}"
    if node.label.name in ("branch", "loop"):
        return "other values pass through it"
    if position >= len(node.op.operands):
        return "it runs other code, or after other ops"
    return f"operand {position} is {source}, and was {'another' if source == old_source else old_source}"


def _value(ref: Ref) -> Array | None:
    return ref.node.constant if ref.number == ref.node.number else None


def _all_correspond(matching: Matching, pairs: list[tuple[Ref, Ref]]) -> bool:
    return all(matching.corresponds(*pair) for pair in pairs)


def _are_crossed(matching: Matching, node: Node, old: Node) -> bool:
    return len(node.inputs) == len(old.inputs) and all(map(matching.corresponds, node.inputs, old.inputs[::-1]))


def _is_listed(ref: Ref, unpaired: set[Node]) -> bool:
    """Whether an added or a removed op says already that the operand is another."""
    return ref.node in unpaired and ref.node.kind == "op" and not ref.node.is_constant


def _label_changes(node: Node, old: Node) -> Iterator[str]:
    if node.label.name != old.label.name:
        yield f"{_op_name(old)} → {_op_name(node)}"
        return
    now, before = dict(node.label.attributes), dict(old.label.attributes)
    for name in sorted({*now, *before}):
        if now.get(name) != before.get(name):
            yield f"{name}: {_attribute(old, name, before.get(name))} → {_attribute(node, name, now.get(name))}"
    if node.label.results != old.label.results:
        yield f"{', '.join(map(str, old.label.results))} → {', '.join(map(str, node.label.results))}"
    if node.site.is_compiled != old.site.is_compiled:
        yield "now under jit_compile" if node.site.is_compiled else "no longer under jit_compile"


def _attribute(node: Node, name: str, attribute: object) -> str:
    if not isinstance(attribute, ir.Attribute):
        signature = definition_of(node.label.name).signature
        return _plain(signature.defaults[name]) if signature and name in signature.defaults else "none"
    is_plain = isinstance(attribute, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr)
    text = _plain(plain_value(attribute)) if is_plain else print_attribute(attribute)
    return text if len(text) <= _SPELLED_CHARACTERS else f"{text[:_SPELLED_CHARACTERS]}..."


def _plain(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else spell(value)


def constant_change(old: Array, new: Array) -> str:
    if (
        max(old.size, new.size) <= _SPELLED_ELEMENTS
        and (texts := {_literal(old): 0, _literal(new): 0})
        and len(texts) == 2
    ):
        return " → ".join(texts)
    if old.shape != new.shape or old.dtype != new.dtype:
        return " → ".join(f"{dtype_named(each.dtype)} {list(each.shape)}" for each in (old, new))
    old, new = widened(old), widened(new)
    differs = old != new
    count = int(np.count_nonzero(differs))
    if count > _MOST_MEASURED_ELEMENTS:  # Folding a batch norm changes every weight, and how far tells nothing.
        return f"{count:,} of {new.size:,} elements"
    differs &= (old == old) | (new == new)
    count = int(np.count_nonzero(differs))
    if count == 1:
        place = tuple(int(index) for index in np.argwhere(differs)[0])
        return f"element {list(place)}: {_literal(np.asarray(old[place]))} → {_literal(np.asarray(new[place]))}"
    size = f", by up to {spell(np.nanmax(np.abs(new - old)))}" if count and old.dtype.kind in "fc" else ""
    return f"{count:,} of {new.size:,} elements{size}"


def _literal(array: Array) -> str:
    """With all the digits that tell two floats apart."""
    if array.ndim:
        return f"[{', '.join(_literal(array[index, ...]) for index in range(len(array)))}]"
    element = widened(array)[()]
    return str(element) if isinstance(element, np.floating) else spell(element)


def _source(ref: Ref) -> str:
    node = ref.node
    if (value := _value(ref)) is not None:
        return _literal(value) if value.size <= _SPELLED_ELEMENTS else f"a constant {list(value.shape)}"
    port = f":{ref.port}" if ref.port > 0 else ""
    if node.kind == "given":
        return f"'{node.title}' as it came" if node.title else "another value of its loop or region"
    return f"'{node.name}{port}'" if node.name else f"the {_op_name(node)}{port}{_on_line(node)}"


def _on_line(node: Node) -> str:
    line = _line(node)
    return f" on line {line}" if line else ""


def _op_name(node: Node) -> str:
    return node.op.name.removeprefix("tf.") if node.op else node.kind


def _line(node: Node) -> int | None:
    position = node.op.position if node.op else -1
    return node.site.program.module.source.line_and_column(position)[0] if position >= 0 else None


def _change(kind: Literal["added", "removed", "changed"], node: Node, detail: str = "") -> Change:
    module, site = node.site.program.module, node.site
    frame = user_frame(module, node.op) if node.op else None
    while site.parent:
        site = site.parent
    name = node.variable[1] if node.variable else node.name
    layer = (node.name if node.op else "").rpartition("/")[0]
    op = "variable" if node.variable or node.kind == "state" else _op_name(node)
    line = None if node.site.program.is_embedded else _line(node)
    return Change(
        kind, op, name or None, layer, detail, site.program.module.source.name, line, frame and f"{frame[0]}:{frame[1]}"
    )
