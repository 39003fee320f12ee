"""How `str(op)` reaches the printer, which lies in a later layer than ops do. The package sets `of` when imported."""

TYPE_CHECKING = False  # Every start imports this file, and `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

of: "Callable[[Any], str]" = repr
