"""The `#loc` and `#map` aliases of the output.

An alias's number depends on all the others, so a module with any is printed twice, and `number` runs in between.
"""

import re
from collections import Counter

from irtool import ir

# Written out, locations that share their parts can grow exponentially.
_MAX_LOCATION_LENGTH = 1 << 18
_AFFINE = r'"(?:[^"\\]++|\\.)*+"|affine_(map|set)<(?:[^<>]|(?<=-)>|[<>]=)*+>'

Aliased = ir.LocationAttr | str


class PrintedAliases:
    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        # The aliased values in the order first met, each with how deep the aliases inside it go.
        self._depths: dict[Aliased, int] = {}
        # The aliases to define above the module. The rest, being ops' locations, are defined below it.
        self._early: set[Aliased] = set()
        self._names: dict[Aliased, str] = {}

    def number(self) -> bool:
        """Name the aliases that were met, and say whether there are any."""
        counts = Counter[str]()
        for aliased in sorted(self._depths, key=lambda aliased: (self._depths[aliased], _kind(aliased))):
            kind = _kind(aliased)
            self._names[aliased] = f"#{kind}{counts[kind] or ''}"
            counts[kind] += 1
        return bool(self._names)

    def definitions(self, early: bool) -> str:
        return "".join(
            f"{name} = {aliased if isinstance(aliased, str) else self._spell(aliased)}\n"
            for aliased, name in self._names.items()
            if (aliased in self._early) == early
        )

    def within(self, text: str) -> str:
        """`text` with its affine maps and sets replaced."""
        if not self._enabled or "affine_" not in text:
            return text
        return re.sub(_AFFINE, lambda match: self._affine(match[0]) if match[1] else match[0], text)

    def _affine(self, text: str) -> str:
        self._depths.setdefault(text, 1)
        self._early.add(text)
        return self._names.get(text, "")

    def op_location(self, location: ir.LocationAttr) -> str:
        if not self._enabled:
            return f"loc({written_out(location)})"
        self._visit(location, is_early=False)
        return f"loc({self._names.get(location)})"

    def argument_location(self, location: ir.LocationAttr) -> str:
        if not self._enabled:
            return self.op_location(location)
        self._visit(location, is_early=True)
        return self._spell(location)

    def location_attribute(self, location: ir.LocationAttr) -> str:
        text = self.argument_location(location)
        return self._names.get(location, text)

    def _spell(self, location: ir.LocationAttr) -> str:
        parts = [part if isinstance(part, str) else self._names.get(part, "") for part in location.parts]
        return f"loc({''.join(parts)})"

    def _visit(self, location: ir.LocationAttr, is_early: bool) -> None:
        """Meet a location and then its parts, without recursion: a call stack is a long chain."""
        pending = [(location, False)]
        while pending:
            current, is_leaving = pending.pop()
            children = [part for part in current.parts if not isinstance(part, str)]
            if is_leaving:
                self._depths[current] = 1 + max([self._depths[child] for child in children], default=0)
            elif current not in (self._early if is_early else self._depths):
                self._depths.setdefault(current, 0)
                if is_early:
                    self._early.add(current)
                pending += [(current, True), *[(child, False) for child in reversed(children)]]


def written_out(location: ir.LocationAttr) -> str:
    """The text inside `loc(…)`, with no aliases."""
    pieces, length = [], 0
    pending: list[str | ir.LocationAttr] = [location]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            pieces.append(part)
            length += len(part)
        else:
            pending += part.parts[::-1]
        if length > _MAX_LOCATION_LENGTH:
            raise ir.Error(f"a location is over {_MAX_LOCATION_LENGTH} characters long when written without aliases")
    return "".join(pieces)


def _kind(aliased: Aliased) -> str:
    return aliased[len("affine_") :][:3] if isinstance(aliased, str) else "loc"
