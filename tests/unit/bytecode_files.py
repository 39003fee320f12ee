"""Builds small bytecode files, for what no real writer would write."""

STRINGS = ["builtin", "t", "op", "key", "vhlo", "novel_v1"]
BUILTIN, OTHER, VHLO = 0, 1, 2


def numbers(*values):
    """Each in its longest form if it does not fit in a byte."""
    return b"".join(bytes([value << 1 | 1]) if value < 128 else b"\0" + value.to_bytes(8, "little") for value in values)


def section(identifier, data):
    return bytes([identifier]) + numbers(len(data)) + data


UNKNOWN_LOCATION = numbers(15)
KEY = numbers(2, STRINGS.index("key"))
PLAIN_OP = numbers(0) + b"\0" + numbers(0)


def block(*ops):
    return numbers(len(ops) << 1) + b"".join(ops)


def op_with_region(inner, values=0):
    return numbers(0) + b"\x10" + numbers(0, 1 << 1, 1, values) + block(inner)


def file_of(ops, attributes=(), types=(), *, version=6, producer="test", dialect=BUILTIN, is_text=False):
    """Attribute 0 is the unknown location and 1 a string; `attributes` follow. Op names are t.op and vhlo.novel_v1."""
    strings = [string.encode() + b"\0" for string in STRINGS]
    given = [*attributes, *types]
    entries = [UNKNOWN_LOCATION, KEY, *given]
    sizes = numbers(len(attributes) + 2, len(types), BUILTIN, 2, len(UNKNOWN_LOCATION) << 1 | 1, len(KEY) << 1 | 1)
    sizes += numbers(dialect, len(given), *[len(entry) << 1 | (not is_text) for entry in given])
    dialects = numbers(3, 0 << 1, 1 << 1, 4 << 1, 2, OTHER, 1, 2 << 1 | 1, VHLO, 1, 5 << 1 | 1)
    return b"".join(
        [
            b"ML\xefR" + numbers(version) + producer.encode() + b"\0",
            section(0, numbers(len(strings), *map(len, reversed(strings))) + b"".join(strings)),
            section(1, dialects),
            section(2, b"".join(entries)),
            section(3, sizes),
            section(4, block(*ops)),
            section(8, numbers(1, 1, 1)),
        ]
    )


def file_with_attribute(attributes, types=()):
    """One op, whose `key` is the last of the attributes."""
    last = len(attributes) + 1
    op = numbers(0) + b"\x01" + numbers(0, last + 1)
    return file_of([op], [*attributes, numbers(1, 1, 1, last)], types)
