"""Tables of one-op cases, a line each: `Op operands attribute=value -> results`.

A tensor is `*`, a shape such as `[2,?]`, or a value such as `=[[1,?]]`, `=2.5` or `=200:ui8`.
"""

from ast import literal_eval
from typing import NamedTuple

import numpy as np

import irtool
from irtool.opdefs.conversion import static_shape
from irtool.shapes import UNKNOWN, Tensor
from irtool.values.numbers import rounded


class Row(NamedTuple):
    op: str
    operands: list[Tensor]
    attributes: dict
    outcome: str

    @property
    def results(self):
        return [tensor(word) for word in self.outcome.split()]


def lines(table):
    return [" ".join(line.split()) for line in table.strip().splitlines()]


def row(line):
    call, outcome = line.split(" -> ")
    op, *words = call.split()
    named = [word.split("=", 1) for word in words if word[0].isalpha()]
    operands = [tensor(word) for word in words if not word[0].isalpha()]
    return Row(op, operands, {name: literal(text) for name, text in named}, outcome)


def literal(text):
    def plain(value):
        return tuple(map(plain, value)) if isinstance(value, list) else UNKNOWN if value is ... else value

    return None if text == "*" else plain(literal_eval(text.replace("?", "...")))


def tensor(word):
    if not word.startswith("="):
        return Tensor(literal(word), "i32")
    text, _, dtype = word[1:].partition(":")
    array = np.array(literal(text), dtype=object)
    elements = array.ravel().tolist()
    dtype = dtype or next((_DTYPES[type(element)] for element in elements if type(element) in _DTYPES), "i32")
    return Tensor(array.shape, dtype, tuple(rounded(e, dtype) if isinstance(e, float) else e for e in elements))


def as_input(tensor):
    if tensor.value is None:
        return static_shape(tensor.shape)
    array = np.array([None if element is UNKNOWN else element for element in tensor.value]).reshape(tensor.shape)
    return irtool.PartialValue(array) if UNKNOWN in tensor.value else array.astype(tensor.dtype[0] + "4")


def as_attribute(value):
    return static_shape(value) if isinstance(value, tuple) and UNKNOWN in value else value


def infer(case):
    attributes = {name: as_attribute(value) for name, value in case.attributes.items()}
    return irtool.infer_shapes(case.op, list(map(as_input, case.operands)), **attributes)


_DTYPES = {bool: "i1", float: "f32", str: "string"}
