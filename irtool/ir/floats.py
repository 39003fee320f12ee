"""Floating-point numbers of every MLIR format: from a value to its bits, and from bits to MLIR's text."""

from math import copysign, isinf, isnan
from typing import NamedTuple


class FloatFormat(NamedTuple):
    """`specials` says which patterns are not numbers: as in `ieee`, only all `ones`, only `negative zero`, `none`."""

    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: str = "ieee"
    signed: bool = True
    stores_leading_bit: bool = False

    @property
    def magnitude_bits(self) -> int:
        return self.exponent_bits + self.fraction_bits + self.stores_leading_bit

    @property
    def width(self) -> int:
        return self.magnitude_bits + self.signed

    @property
    def largest(self) -> int:
        """The largest finite magnitude, without any stored leading bit."""
        reserved = {"ieee": 1 << self.fraction_bits, "ones": 1}.get(self.specials, 0)
        return (1 << self.exponent_bits + self.fraction_bits) - 1 - reserved

    def encode(self, value: float) -> int:
        """The bits of the nearest number, with ties to even."""
        if isnan(value):
            quiet = 1 << self.fraction_bits - 1 if self.specials == "ieee" else 0
            return self.encode(float("inf")) | quiet
        magnitude = self.largest + 1 if isinf(value) else self._round(*abs(value).as_integer_ratio())
        negative = copysign(1, value) < 0
        if magnitude > self.largest:
            magnitude = self.largest + (self.specials != "none")
        if self.specials == "negative zero" and not 0 < magnitude <= self.largest:
            return magnitude
        if self.stores_leading_bit:
            exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
            magnitude = (exponent << 1 | bool(exponent)) << self.fraction_bits | fraction
        return (negative and self.signed) << self.magnitude_bits | magnitude

    def _round(self, numerator: int, denominator: int) -> int:
        if not numerator:
            return 0
        exponent = numerator.bit_length() - denominator.bit_length()
        exponent -= numerator << max(-exponent, 0) < denominator << max(exponent, 0)
        exponent = max(exponent, self.signed - self.bias)
        shift = self.fraction_bits - exponent
        denominator <<= max(-shift, 0)
        significand, remainder = divmod(numerator << max(shift, 0), denominator)
        significand += 2 * remainder + significand % 2 > denominator
        return max(((exponent + self.bias - 1) << self.fraction_bits) + significand, 0)

    def spell(self, bits: int) -> str:
        """Six digits if they read back the same, else all that the format needs, else the bits in hexadecimal."""
        negative, magnitude = divmod(bits, 1 << self.magnitude_bits)
        field, fraction = magnitude >> self.magnitude_bits - self.exponent_bits, magnitude % (1 << self.fraction_bits)
        magnitude = field << self.fraction_bits | fraction
        if magnitude > self.largest or (self.specials == "negative zero" and negative and not magnitude):
            return f"0x{bits:X}"
        # The unsigned format has neither zero nor subnormal numbers.
        is_normal = field > 0 or not self.signed
        significand = is_normal << self.fraction_bits | fraction
        exponent = field + (not is_normal) - self.bias - self.fraction_bits
        sign = "-" * negative

        digits, power = _decimal(significand, exponent, 6)
        text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
        if self._round(int(digits) * 10 ** max(power, 0), 10 ** max(-power, 0)) != magnitude:
            precision = 2 + (self.fraction_bits + 1) * 59 // 196
            text = sign + _natural(*_decimal(significand, exponent, precision), precision)
        # Decimals are read by way of a double, which wider formats do not all survive.
        return text if "." in text and (self.width <= 64 or self.encode(float(text)) == bits) else f"0x{bits:X}"


def _decimal(significand: int, exponent: int, precision: int) -> tuple[str, int]:
    """Digits and a power of ten, by LLVM's steps: cut to about `precision` digits, and only then round half up."""
    if not significand:
        return "0", 0
    zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> zeros, exponent + zeros
    number, power = (significand << exponent, 0) if exponent >= 0 else (significand * 5**-exponent, exponent)
    cut = max(number.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    number //= 10**cut
    excess = max(len(str(number)) - precision, 0)
    rounded = str((number + 10**excess // 2) // 10**excess)
    digits = rounded.rstrip("0")
    return digits, power + cut + excess + len(rounded) - len(digits)


def _natural(digits: str, power: int, precision: int) -> str:
    whole = len(digits) + power
    if power > 3 or whole > precision or whole < -2:
        return f"{digits[0]}.{digits[1:] or '0'}E{whole - 1:+}"
    if power >= 0:
        return digits + "0" * power
    return f"{digits[:whole]}.{digits[whole:]}" if whole > 0 else f"0.{'0' * -whole}{digits}"


FLOAT_FORMATS = {
    "f16": FloatFormat(5, 10, 15),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, stores_leading_bit=True),
    "f128": FloatFormat(15, 112, 16383),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3FN": FloatFormat(4, 3, 7, "ones"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "ones", signed=False),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "negative zero"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "negative zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "negative zero"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
}
