"""Integers as protocol buffers and checkpoints store them: seven bits to a byte, the lowest first."""


def varints(*numbers: int) -> bytes:
    data = bytearray()
    for number in numbers:
        while number > 0x7F:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def read_varints(data: bytes | memoryview, position: int, count: int) -> tuple[list[int], int]:
    """`count` numbers, and the position after them. Raises ValueError if one has no end."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if position >= len(data) or shift > 63:
            raise ValueError("a number has no end")
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position
