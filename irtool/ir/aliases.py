"""The `#name = …` and `!name = …` definitions of a file."""

import re

from irtool.ir.attributes import Attribute
from irtool.ir.types import Type


class Aliases:
    """Names include their `#` or `!`. Locations stay text, and runs of them stay unread, until one is needed."""

    def __init__(self) -> None:
        self.types: dict[str, Type] = {}
        self.attributes: dict[str, Attribute] = {}
        self.unread_locations: list[re.Match[str]] = []
        self._locations: dict[str, str] = {}
        # What each search has found in each location, since the ops of a model share most of their call stacks.
        self.searches: dict[object, dict[str, str | None]] = {}

    @property
    def locations(self) -> dict[str, str]:
        """The text inside each `#name = loc(…)`."""
        for lines in self.unread_locations:
            self._locations.update(re.compile(r"(#\w+) = loc\((.*)\)").findall(lines.string, *lines.span()))
        self.unread_locations = []
        return self._locations
