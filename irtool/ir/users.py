"""The users of a value that has many, once one of them has been removed."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar, overload

User = TypeVar("User")


class ManyUsers(Sequence[User]):
    """Reads as the list that it replaces, and removes an entry in constant time. A user's entries stand together."""

    def __init__(self, users: Iterable[User]) -> None:
        # Not a plain dictionary, which takes longer to find its first key the more have been removed.
        self._counts: OrderedDict[User, int] = OrderedDict()
        self._length = 0
        for user in users:
            self.append(user)

    def append(self, user: User) -> None:
        self._counts[user] = self._counts.get(user, 0) + 1
        self._length += 1

    def remove(self, user: User) -> None:
        self._counts[user] -= 1
        self._length -= 1
        if not self._counts[user]:
            del self._counts[user]

    def __len__(self) -> int:
        return self._length

    def __contains__(self, user: object) -> bool:
        return user in self._counts

    def __iter__(self) -> Iterator[User]:
        """It copies longer and longer stretches, so a loop may change the users, and pays only for those it visits."""
        start = 0
        while stretch := self._between(start, 2 * start + 2):
            yield from stretch
            start += len(stretch)

    def __reversed__(self) -> Iterator[User]:
        return reversed(self[:])

    @overload
    def __getitem__(self, index: int) -> User: ...
    @overload
    def __getitem__(self, index: slice) -> list[User]: ...
    def __getitem__(self, index: int | slice) -> User | list[User]:
        if index in (0, -1) and self._length:
            return next(iter(self._counts) if index == 0 else reversed(self._counts))
        return self._between(0, self._length)[index]

    def __eq__(self, other: object) -> bool:
        return self[:] == other

    def __add__(self, other: Iterable[User]) -> list[User]:
        return [*self, *other]

    def __radd__(self, other: Iterable[User]) -> list[User]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(self[:])

    def _between(self, start: int, stop: int) -> list[User]:
        return list(islice((user for user, count in self._counts.items() for _ in range(count)), start, stop))
