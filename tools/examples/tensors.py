"""The tensors of a row: how operands are written and drawn, and how results are recorded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import gcd, inf, nan, prod
from random import Random
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from tools.worker import RequestError

HANDLES = ("resource", "variant")
MAX_RECORDED_ELEMENTS = 96

NUMPY_DTYPES: dict[str, Any] = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"q{name}": name for name in ("int8", "uint8", "int16", "uint16", "int32")},
    **{f"{sign}i{bits}": getattr(ml_dtypes, f"{sign}int{bits}") for sign in ("", "u") for bits in (2, 4)},
    **{
        f"f{name}": getattr(ml_dtypes, f"float{name[0]}_{name[1:].lower()}")
        for name in ("8E5M2", "8E4M3FN", "8E4M3FNUZ", "8E4M3B11FNUZ", "8E5M2FNUZ", "8E4M3", "8E3M4", "4E2M1FN")
    },
    "i1": "bool",
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    "string": "object",
}
_ROW_NAMES = {"i1": "bool", "complex<f32>": "c64", "complex<f64>": "c128"}
DTYPES_BY_ROW_NAME = {_ROW_NAMES.get(dtype, dtype): dtype for dtype in (*NUMPY_DTYPES, *HANDLES)}

_WORDS = (b"a", b"bc", b"", b"Hello world", b"12", b"-3.5", b" pad ", "né".encode(), b"x,y", b"ZZ top")
_FLOAT_EDGES = (nan, inf, -inf, 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -1.5, 100.0, -100.0, 1e-4)
_RECORDED = re.compile(r"(\w+)(\*|\[[\d,?]*\])( =.*)?")
_ESCAPED = re.compile(rb"[^!#-:<-\[\]-~]")


class RowError(RequestError):
    """A row is not written properly."""


def row_name(dtype: str) -> str:
    return _ROW_NAMES.get(dtype, dtype)


def is_inexact(dtype: str) -> bool:
    return dtype.startswith(("f", "bf", "complex"))


@dataclass(frozen=True)
class Literal:
    """`i32([2,1])`: an operand whose elements are written out. It becomes a constant."""

    dtype: str
    array: np.ndarray


@dataclass(frozen=True)
class Spec:
    """`f32`, `f32[2,3]`, `f32[2,3](0,1)` or `f32[8].edges`: a type, and how to draw an operand of that type."""

    dtype: str
    shape: tuple[int | None, ...] | None = None
    bounds: tuple[float, float] | None = None
    has_edges: bool = False

    def __getitem__(self, sizes: Any) -> "Spec":
        return replace(self, shape=sizes if isinstance(sizes, tuple) else (sizes,))

    def __call__(self, *arguments: Any) -> "Spec | Literal":
        if self.shape is None:
            return Literal(self.dtype, array_of(*arguments, self.dtype))
        if len(arguments) == 1:
            return Literal(self.dtype, np.resize(array_of(*arguments, self.dtype), self.shape))
        return replace(self, bounds=arguments)

    @property
    def positive(self) -> "Spec":
        return replace(self, bounds=(0.1, 3) if is_inexact(self.dtype) else (1, 9))

    @property
    def edges(self) -> "Spec":
        return replace(self, has_edges=True)

    def drawn(self, position: int) -> np.ndarray:
        """The elements depend only on this spec, and on how many operands the row has drawn before it."""
        if self.shape is None or None in self.shape or self.dtype in HANDLES:
            raise RowError(f"an operand of type {row_name(self.dtype)} needs a shape or elements")
        # Python promises that `random()` stays the same for a seed; NumPy's generators and `sample` do not.
        random, count = Random(position), prod(self.shape)
        elements = self._elements(random, count, is_shuffled=position > 0 or not self.has_edges)
        if self.dtype.startswith("complex"):
            elements = list(map(complex, elements, self._elements(random, count, is_shuffled=True)))
        return array_of(elements, self.dtype).reshape(self.shape)

    def _elements(self, random: Random, count: int, is_shuffled: bool) -> list[Any]:
        """No element repeats before all the choices have been used, so that ties are rare."""
        elements: list[Any] = []
        while len(elements) < count:
            choices = list(self._choices())
            for _ in range(min(len(choices), count - len(elements))):
                elements.append(choices.pop(int(random.random() * len(choices)) if is_shuffled else 0))
        return elements

    def _choices(self) -> Sequence[Any]:
        if self.dtype == "string":
            return _WORDS
        if self.dtype == "i1":
            return (False, True) * 3
        if is_inexact(self.dtype):
            low, high = self.bounds or (-2, 2)
            return _FLOAT_EDGES if self.has_edges else np.linspace(low, high, 401).round(10).tolist()
        limits = ml_dtypes.iinfo(NUMPY_DTYPES[self.dtype])
        least, greatest = int(limits.min), int(limits.max)
        if self.has_edges:
            return (least, greatest, 0, 1, max(least, -1), least + 1, greatest - 1)
        low, high = map(int, self.bounds or (max(least, -9), min(greatest, 9)))
        return range(low, high + 1, 1 + (high - low) // 1000)


NAMES: dict[str, Any] = {"nan": nan, "inf": inf} | {name: Spec(dtype) for name, dtype in DTYPES_BY_ROW_NAME.items()}
"""What the Python in a row may name."""

_SCALAR_SPEC = re.compile(rf"\b({'|'.join(DTYPES_BY_ROW_NAME)})\[\]")


def as_python(text: str) -> str:
    """`f32[]` is the only thing in a row that is not Python."""
    return _SCALAR_SPEC.sub(r"\1[()]", text)


def array_of(elements: Any, dtype: str) -> np.ndarray:
    if dtype != "string":
        with np.errstate(over="ignore"):
            return np.array(elements, NUMPY_DTYPES[dtype])
    texts = np.array(elements, object)
    encoded = [text.encode() if isinstance(text, str) else text for text in texts.flat]
    return np.array(encoded, object).reshape(texts.shape)


def recorded_positions(count: int) -> Sequence[int]:
    """Of a large result, the record keeps elements that are spread over all its axes."""
    if count <= MAX_RECORDED_ELEMENTS:
        return range(count)
    step = next(step for step in range(int(count * 0.618), 2 * count) if gcd(step, count) == 1)
    return sorted((count - 1 + step * index) % count for index in range(MAX_RECORDED_ELEMENTS))


class Result(NamedTuple):
    """One result in a record. `elements` are those at `recorded_positions`, or None if only the shape is recorded."""

    dtype: str
    shape: tuple[int | None, ...] | None
    elements: np.ndarray | None = None

    @staticmethod
    def of(array: np.ndarray, dtype: str) -> "Result":
        return Result(dtype, array.shape, array.ravel()[list(recorded_positions(array.size))])

    @staticmethod
    def parse(text: str) -> "Result":
        if not (match := _RECORDED.fullmatch(text)):
            raise RowError(f"cannot read the result '{text}'")
        name, sizes, words = match.groups()
        dtype = DTYPES_BY_ROW_NAME[name]
        shape = None if sizes == "*" else tuple(None if n == "?" else int(n) for n in re.findall(r"\d+|\?", sizes))
        if words is None:
            return Result(dtype, shape)
        return Result(dtype, shape, array_of([_element(word, dtype) for word in words.split()[1:]], dtype))

    def text(self, all_digits: bool = False) -> str:
        sizes = "*" if self.shape is None else f"[{','.join('?' if n is None else str(n) for n in self.shape)}]"
        if self.elements is None:
            return row_name(self.dtype) + sizes
        digits = (17 if all_digits else 12) if "f64" in self.dtype else (9 if all_digits else 6)
        return " ".join([row_name(self.dtype) + sizes, "=", *(_word(each, digits) for each in self.elements.tolist())])


def _word(element: Any, digits: int) -> str:
    """Strings have their spaces and semicolons escaped, so that those only ever separate."""
    if isinstance(element, bytes):
        return '"' + _ESCAPED.sub(lambda match: b"\\x%02x" % match[0][0], element).decode() + '"'
    return f"{element:.{digits}g}" if isinstance(element, float | complex) else str(int(element))


def _element(word: str, dtype: str) -> Any:
    if dtype == "string":
        return word[1:-1].encode().decode("unicode_escape").encode("latin-1")
    return complex(word) if dtype.startswith("complex") else float(word) if is_inexact(dtype) else int(word)
