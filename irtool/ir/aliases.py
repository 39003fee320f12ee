"""The `#name = …` and `!name = …` definitions of a file."""

from collections.abc import Callable

from irtool.ir.attributes import Attribute
from irtool.ir.types import Type


class Aliases:
    """Names include their `#` or `!`. Locations stay text, and runs of them stay unread, until one is needed."""

    def __init__(self) -> None:
        self.types: dict[str, Type] = {}
        self.attributes: dict[str, Attribute] = {}
        # Each gives more definitions of locations, and is called when the first is needed.
        self.deferred_locations: list[Callable[[], dict[str, str]]] = []
        self._locations: dict[str, str] = {}
        # What each search has found in each location, since the ops of a model share most of their call stacks.
        self.searches: dict[object, dict[str, str | None]] = {}

    @property
    def locations(self) -> dict[str, str]:
        """The text inside each `#name = loc(…)`."""
        for definitions in self.deferred_locations:
            self._locations.update(definitions())
        self.deferred_locations = []
        return self._locations
