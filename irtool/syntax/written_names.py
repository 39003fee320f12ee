"""The names that values have in the source. The graph does not keep them, because only people ask."""

import re

from irtool import ir

_NAME = r"(%[\w$.-]++)(?:\s*+:\s*+(\d{1,9}))?"
_MAX_CHARACTERS_PER_VALUE = 200


def written_name(module: ir.Module, value: ir.Value) -> str | None:
    """Such as `%x` or `%pair#1`. For many results of one op, `written_result_names` is faster."""
    owner = value.owner
    if isinstance(owner, ir.Operation):
        return written_result_names(module, owner)[value.index]
    position = owner.argument_locations[value.index][0] if owner.argument_locations else -1
    match = re.compile(_NAME).match(module.source.text, position) if position >= 0 else None
    return match[1] if match else None


def written_result_names(module: ir.Module, op: ir.Operation) -> list[str | None]:
    """An op that another wraps, on the same line, goes by the wrapper's names."""
    names: list[str | None] = [None] * len(op.results)
    if op.position < 0:
        return names
    wrapper = op.parent
    named = wrapper if wrapper and wrapper.position == op.position and len(wrapper.results) >= len(names) else op
    width = _MAX_CHARACTERS_PER_VALUE * (len(named.results) + len(named.operands))
    before, _, rest = module.source.text[max(op.position - width, 0) : op.position].rpartition("=")
    end = len(named.results)
    for name, count in reversed(re.findall(_NAME, before) if not rest.strip() or rest.endswith("wraps ") else []):
        start = end - int(count or 1)
        for index in range(max(start, 0), min(end, len(names))):
            names[index] = f"{name}#{index - start}" if count else name
        end = start
        if end <= 0:
            break
    return names
