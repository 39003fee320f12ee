"""The names that values have in the source. The graph does not keep them, because only people ask."""

import re

from irtool import ir

_NAME = re.compile(r"(%[\w$.-]++)(?:\s*+:\s*+(\d{1,9}))?")
_MAX_CHARACTERS_PER_VALUE = 200


def written_name(module: ir.Module, value: ir.Value) -> str | None:
    """Such as `%x` or `%pair#1`. An op that an island wraps goes by the island's names."""
    text, owner = module.source.text, value.owner
    if isinstance(owner, ir.Block):
        position = owner.argument_locations[value.index][0] if owner.argument_locations else -1
        match = _NAME.match(text, position) if position >= 0 else None
        return match[1] if match else None
    if owner.position < 0:
        return None
    island = owner.parent
    if island and island.position == owner.position and value.index < len(island.results):
        owner = island
    width = _MAX_CHARACTERS_PER_VALUE * (len(owner.results) + len(owner.operands))
    names, _, rest = text[max(owner.position - width, 0) : owner.position].rpartition("=")
    first = len(owner.results)
    for name, count in reversed(_NAME.findall(names) if not rest.strip() or rest.endswith("wraps ") else []):
        first -= int(count or 1)
        if first <= value.index:
            return f"{name}#{value.index - first}" if count else str(name)
    return None
