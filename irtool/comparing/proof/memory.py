"""Variables, tables and all other state, as values that flow from one op to the next."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from irtool.comparing.proof.nodes import Key, Ref


class Usage:
    """How one version uses its named resources. Numbering finds that out, and starts again when it has learnt more.

    One that is never `written` is a constant. One whose handle has `escaped`, to code that is not followed exactly,
    takes part in the one order of all effects.
    """

    def __init__(self) -> None:
        self.written: set[Key] = set()
        self.escaped: set[Key] = set()
        self.seen: dict[Key, None] = {}

    def all_escaped(self) -> "Usage":
        other = Usage()
        other.seen, other.escaped = dict(self.seen), {*self.seen}
        return other

    def size(self) -> int:
        return len(self.written) + len(self.escaped)

    @property
    def changed(self) -> list[Key]:
        """Those that a call may change, in the order of their first use."""
        return [key for key in self.seen if key in self.written or key in self.escaped]


class Memory(NamedTuple):
    """The state at one point. `held` lacks the resources that still have their first contents."""

    held: Mapping[Key, Ref]
    world: Ref


class Start(NamedTuple):
    """What one version starts from.

    `stored` gives the number of a resource's contents after loading, or None if the file does not hold them.
    `common_keys` renames resources to what the other version calls them.
    """

    stored: Callable[[Key], int | None]
    common_keys: Mapping[Key, Key]
    usage: Usage
