"""Which of TensorFlow's calls `-inline` replaces, and which of its ops it may copy."""

import re

from irtool import ir
from irtool.dialects.tf.effects import declares
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.syntax.op_forms import is_registered

_TRUE = ir.BoolAttr(True)
_NEVER_INLINED = ("tf.RemoteCall", "tf.TPUPartitionedCall", "tf_device.cluster_func", "tf_device.launch_func")
_PLACING_CALLS = ("tf.PartitionedCall", "tf.StatefulPartitionedCall")
_DEVICE_PART = r"""(?x) /job:(?P<job>[a-zA-Z]\w*|\*) | /replica:(?P<replica>\d+|\*) | /task:(?P<task>\d+|\*)
    | /(?: device:(?P<type>[a-zA-Z]\w*|\*) | (?P<old_type>cpu|gpu|CPU|GPU)(?=:) ) (?: :(?P<id>\d+|\*) )?"""


def is_call_for_inliner(call: ir.Operation) -> bool:
    return call.name not in _NEVER_INLINED and not call.name.endswith(".composite")


def may_inline(call: ir.Operation, callee: ir.Operation) -> bool:
    if not call.name.startswith("tf."):
        return "no_inline" not in call.attributes and "no_inline" not in callee.attributes
    return "tf._XlaMustCompile" in callee.attributes or callee.attributes.get("tf._noinline") is not _TRUE


def may_inline_into(holder: ir.Operation) -> bool:
    """Whether a call in this op's regions may be inlined. Among TensorFlow's ops, only in branches and loops."""
    definition = definition_of(holder.name)
    return definition.is_defined and (definition.interface is not None or not holder.name.startswith("tf."))


def may_move(op: ir.Operation) -> bool:
    """TensorFlow inlines no graph, and no op of a dialect that it does not know."""
    return dialect_of(op.name) is not None and not op.name.startswith("tf_executor.")


def may_copy(op: ir.Operation) -> bool:
    """Two copies of a random op with a fixed seed would give the same numbers, where two calls do not."""
    if not op.name.startswith("tf."):
        return True
    definition = definition_of(op.name)
    if definition.effects.is_pure_to_compiler or declares(op.name, "unique"):
        return definition.effects.is_pure_to_compiler
    if definition.signature and not definition.effects.is_stateful:
        return True
    stated = op.attributes.get("is_stateless")
    return stated.value if isinstance(stated, ir.BoolAttr) else is_registered(op.name)


def place(ops: list[ir.Operation], call: ir.Operation) -> None:
    """Give inlined ops the call's device. An op with a device of its own takes only the parts that it leaves open."""
    device = call.attributes.get("device")
    is_placing = call.name in _PLACING_CALLS or call.attributes.get("_lower_as_multi_device_function") is _TRUE
    if not is_placing or not isinstance(device, ir.StringAttr) or (outer := _device_parts(device.value)) is None:
        return
    for op in ops:
        own = op.attributes.get("device")
        if not op.name.startswith("tf."):
            continue
        if not isinstance(own, ir.StringAttr) or not own.value:
            op.set_attribute("device", device)
        elif (inner := _device_parts(own.value)) is not None:
            op.set_attribute("device", ir.StringAttr(_device_name(outer | inner)))


def _device_parts(name: str) -> dict[str, str] | None:
    if name != "/" and re.sub(_DEVICE_PART, "", name):
        return None
    found = [(key, text) for match in re.finditer(_DEVICE_PART, name) for key, text in match.groupdict().items()]
    parts = {key: text for key, text in found if text not in (None, "*")}
    return parts | {"type": parts.pop("old_type").upper()} if "old_type" in parts else parts


def _device_name(parts: dict[str, str]) -> str:
    name = "".join([f"/{key}:{parts[key]}" for key in ("job", "replica", "task") if key in parts])
    return f"{name}/device:{parts['type']}:{parts.get('id', '*')}" if "type" in parts else name
