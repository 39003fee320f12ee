"""The numbers and runs of bytes that bytecode is made of. Every fault in this package is a ValueError."""

_PADDING = 0xCB


class Cursor:
    """Reads through a part of the file that starts at offset `start`."""

    def __init__(self, data: memoryview, start: int) -> None:
        self.data = data
        self.start = start
        self.position = 0

    @property
    def remaining(self) -> int:
        return len(self.data) - self.position

    def damaged(self, message: str) -> ValueError:
        return ValueError(f"damaged bytecode at byte {self.start + self.position}: {message}")

    def expect_end(self) -> None:
        if self.position != len(self.data):
            raise self.damaged(f"{self.remaining} bytes are left over")

    def byte(self) -> int:
        try:
            value = self.data[self.position]
        except IndexError:
            raise self.damaged("the data ends early") from None
        self.position += 1
        return value

    def unsigned(self) -> int:
        """A number of 1 to 9 bytes. The trailing zeros of the first say how many follow."""
        position = self.position
        try:
            first = self.data[position]
            # Nearly all numbers have one or two bytes. Reading those without slicing saves a third of the time.
            if first & 1:
                self.position = position + 1
                return first >> 1
            if first & 2:
                self.position = position + 2
                return self.data[position + 1] << 6 | first >> 2
        except IndexError:
            raise self.damaged("the data ends early") from None
        size = (first & -first).bit_length() if first else 9
        return int.from_bytes(self.take(size), "little") >> min(size, 8)

    def signed(self) -> int:
        value = self.unsigned()
        return (value >> 1) ^ -(value & 1)

    def flagged(self) -> tuple[int, bool]:
        """A number, and the flag in its lowest bit."""
        value = self.unsigned()
        return value >> 1, bool(value & 1)

    def count(self) -> int:
        """How many items follow, each of at least one byte."""
        return self.checked_count(self.unsigned())

    def checked_count(self, count: int) -> int:
        if count > len(self.data) - self.position:
            raise self.damaged(f"{count} items cannot fit in the {self.remaining} bytes that are left")
        return count

    def checked_index(self, index: int, count: int, kind: str) -> int:
        if index >= count:
            raise self.damaged(f"there is no {kind} number {index}")
        return index

    def integers(self) -> list[int]:
        return [self.signed() for _ in range(self.count())]

    def take(self, size: int) -> memoryview:
        if size > len(self.data) - self.position:
            raise self.damaged(f"the data ends early: {size} bytes are needed, and {self.remaining} are left")
        self.position += size
        return self.data[self.position - size : self.position]

    def blob(self) -> memoryview:
        return self.take(self.unsigned())

    def part(self, size: int) -> "Cursor":
        """A cursor for the next bytes, which this one skips."""
        start = self.start + self.position
        return Cursor(self.take(size), start)

    def align(self, alignment: int) -> None:
        if not alignment or alignment & (alignment - 1) or alignment >> 32:
            raise self.damaged(f"{alignment} is not a valid alignment")
        if any(byte != _PADDING for byte in self.take(-(self.start + self.position) % alignment)):
            raise self.damaged("expected padding")

    def section(self) -> tuple[int, "Cursor"]:
        """The next section's identifier and contents."""
        header = self.byte()
        size = self.unsigned()
        if header & 0x80:
            self.align(self.unsigned())
        return header & 0x7F, self.part(size)
