"""Upper bounds on dynamic sizes, which a tensor type holds in its encoding: `#stablehlo.bounds<8, ?>`."""

import re
from functools import lru_cache

Bounds = tuple[int | None, ...]

_ENCODING = re.compile(
    r"#\w+\.(?:bounds\s*<(?P<short>[^>]*)>|type_extensions\s*<\s*bounds\s*=\s*\[(?P<long>[^]]*)]\s*>)"
)
_BOUND = re.compile(r"\s*(\?|-?\d{1,19})\s*")


@lru_cache(maxsize=256)
def read(encoding: str) -> Bounds | None:
    """The bound of each size, or None for an encoding of another kind."""
    match = _ENCODING.fullmatch(encoding)
    if match is None:
        return None
    listed = (match["short"] or match["long"] or "").strip()
    bounds = listed.split(",") if listed else []
    if not all(map(_BOUND.fullmatch, bounds)):
        return None
    return tuple(None if "?" in bound else int(bound) for bound in bounds)


def spell(bounds: Bounds, dialect: str = "stablehlo") -> str | None:
    """The encoding, or None if no size has a bound."""
    return spell_attribute(bounds, dialect) if any(bound is not None for bound in bounds) else None


def spell_attribute(bounds: Bounds, dialect: str = "stablehlo") -> str:
    listed = ", ".join("?" if bound is None else str(bound) for bound in bounds)
    return f"#mhlo.type_extensions<bounds = [{listed}]>" if dialect == "mhlo" else f"#{dialect}.bounds<{listed}>"
