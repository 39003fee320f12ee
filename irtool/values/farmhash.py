"""FarmHash's `Fingerprint64`. Its libraries have no wheels for the newest Python.

Sums and products may run past 64 bits. They are cut wherever high bits would move down.
"""

from struct import unpack_from

_MASK = 2**64 - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_SEED = 81
_BLOCK_BYTES = 64

_State = tuple[int, ...]


def fingerprint(text: bytes) -> int:
    length = len(text)
    if length > _BLOCK_BYTES:
        return _of_blocks(text)
    factor = _K2 + 2 * length
    if length > 16:
        a, b = unpack_from("<2Q", text)
        d, c = unpack_from("<2Q", text, length - 16)
        a *= _K1 if length <= 32 else _K2
        y, z = _of_four_words(a, b, c * factor, d * _K2, _K2, factor)
        if length <= 32:
            return z
        e, f = unpack_from("<2Q", text, 16)
        g, h = unpack_from("<2Q", text, length - 32)
        return _of_four_words(e * factor, f, (y + g) * factor, (z + h) * factor, a, factor)[1]
    if length >= 8:
        a, b = int.from_bytes(text[:8], "little") + _K2, int.from_bytes(text[-8:], "little")
        return _of_two_words(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if length >= 4:
        a, b = int.from_bytes(text[:4], "little"), int.from_bytes(text[-4:], "little")
        return _of_two_words(length + (a << 3), b, factor)
    if length:
        a, b = text[0] + (text[length // 2] << 8), length + (text[-1] << 2)
        return _folded(a * _K2 ^ b * _K0) * _K2 & _MASK
    return _K2


def _rotated(word: int, bits: int) -> int:
    word &= _MASK
    return (word >> bits | word << 64 - bits) & _MASK


def _folded(word: int) -> int:
    word &= _MASK
    return word ^ word >> 47


def _of_two_words(a: int, b: int, factor: int) -> int:
    return _folded((b ^ _folded((a ^ b) * factor)) * factor) * factor & _MASK


def _of_four_words(a: int, b: int, c: int, d: int, offset: int, factor: int) -> tuple[int, int]:
    """A first mix of the words, and their hash."""
    mixed = _rotated(a + b, 43) + _rotated(c, 30) + d
    return mixed, _of_two_words(mixed, a + _rotated(b + offset, 18) + c, factor)


def _of_blocks(text: bytes) -> int:
    """The last block is the last 64 bytes, and may overlap the one before."""
    y = _SEED * _K1 + 113
    state: _State = (_SEED * _K2 + unpack_from("<Q", text)[0], y, _folded(y * _K2 + 113) * _K2, 0, 0, 0, 0)
    for start in range(0, len(text) - _BLOCK_BYTES, _BLOCK_BYTES):
        state = _after_block(state, unpack_from("<8Q", text, start), _K1, 1)
    x, y, z, v0, v1, w0, w1 = state
    factor = _K1 + ((z & 0xFF) << 1)
    w0 += (len(text) - 1) % _BLOCK_BYTES
    state = x, y, z, v0 + w0, v1, v0 + 2 * w0, w1
    x, y, z, v0, v1, w0, w1 = _after_block(state, unpack_from("<8Q", text, len(text) - _BLOCK_BYTES), factor, 9)
    return _of_two_words(
        _of_two_words(v0, w0, factor) + _folded(y) * _K0 + z, _of_two_words(v1, w1, factor) + x, factor
    )


def _after_block(state: _State, words: _State, factor: int, weight: int) -> _State:
    x, y, z, v0, v1, w0, w1 = state
    x = _rotated(x + y + v0 + words[1], 37) * factor ^ w1 * weight
    y = _rotated(y + v1 + words[6], 42) * factor + v0 * weight + words[5]
    z = _rotated(z + w0, 33) * factor
    return z, y, x, *_seeded_mix(words[:4], v1 * factor, x + w0), *_seeded_mix(words[4:], z + w1, y + words[2])


def _seeded_mix(words: _State, a: int, b: int) -> tuple[int, int]:
    first, total = a + words[0], a + sum(words[:3])
    return (total + words[3]) & _MASK, (_rotated(b + first + words[3], 21) + _rotated(total, 44) + first) & _MASK
