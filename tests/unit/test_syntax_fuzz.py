"""Printing then reading is the identity, for generated values and for mutated files.

Set IRTOOL_FUZZ_ROUNDS to try more mutations.
"""

import os
import random
import re
import struct
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_syntax import SAMPLES, parse, round_trip

from irtool import ir
from irtool.ir.floats import FLOAT_FORMATS
from irtool.ir.types import scalar_of
from irtool.syntax.printer import PrintOptions, print_attribute, print_module
from irtool.syntax.reader import parse_attribute
from irtool.verifier import verify

quickly = settings(derandomize=True, max_examples=150, deadline=None, database=None)

strings = st.binary(max_size=6).map(lambda data: data.decode("utf-8", "surrogateescape"))
shapes = st.none() | st.lists(st.none() | st.integers(0, 2**63 - 1), max_size=3).map(tuple)
element_types = st.sampled_from(["i8", "ui16", "i64", "f16", "bf16", "f32", "f64", "complex<f32>"]).map(ir.NamedType)
tensor_types = st.recursive(
    st.builds(ir.TensorType, shapes, element_types),
    lambda inner: st.builds(
        ir.TensorType, shapes, st.builds(ir.HandleType, st.just("variant"), st.lists(inner, max_size=2).map(tuple))
    ),
    max_leaves=4,
)
type_lists = st.lists(tensor_types, max_size=2).map(tuple)


@st.composite
def floats(draw):
    name = draw(st.sampled_from([name for name in FLOAT_FORMATS if name != "f80"]))
    width = FLOAT_FORMATS[name].width
    return ir.FloatAttr(draw(st.integers(0, 2**width - 1)).to_bytes((width + 7) // 8, "little"), ir.NamedType(name))


@st.composite
def constants(draw):
    type = ir.TensorType(draw(st.sampled_from([(), (0,), (3,), (2, 1, 2), (101,)])), draw(element_types))
    size = scalar_of(type.element).size * scalar_of(type.element).parts
    data = draw(st.binary(min_size=size * prod(type.shape), max_size=size * prod(type.shape)))
    return ir.DenseAttr(type, data[:size] if data == data[:size] * prod(type.shape) else data)


attributes = st.recursive(
    st.one_of(
        floats(),
        constants(),
        st.just(ir.UNIT),
        st.builds(ir.StringAttr, strings),
        st.builds(ir.IntegerAttr, st.integers(-(2**63), 2**63 - 1), st.just(ir.I64)),
        st.builds(ir.SymbolRefAttr, strings, st.lists(strings, max_size=2).map(tuple)),
        st.builds(ir.ShapeAttr, shapes),
        st.builds(ir.TypeAttr, tensor_types | st.builds(ir.FunctionType, type_lists, type_lists)),
    ),
    lambda inner: (
        st.lists(inner, max_size=3).map(tuple).map(ir.ArrayAttr)
        | st.dictionaries(strings.filter(bool), inner, max_size=3).map(ir.DictAttr.of)
    ),
    max_leaves=6,
)


@quickly
@given(attributes)
def test_no_attribute_is_altered(attribute):
    assert parse_attribute(print_attribute(attribute)) is attribute


@quickly
@given(st.floats(-3e38, 3e38))
def test_floats_round_as_the_hardware_does(value):
    assert FLOAT_FORMATS["f32"].encode(value).to_bytes(4, "little") == struct.pack("<f", value)


def lexemes(text):
    return re.findall(r'"[^"\n]*"|[%^@#!]?[\w.]+|\s+|.', text)


def mutated(rng, text, donors):
    parts = lexemes(text)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(parts))
        alike = [donor for donor in donors if donor[0] == parts[at][0]]
        parts[at : at + 1] = rng.choice(
            [[], [rng.choice(donors)], [parts[at], rng.choice(donors)], *[[rng.choice(alike or donors)]] * 4]
        )
    return "".join(parts)


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_mutated_files_are_refused_or_read_back(name):
    rng = random.Random(name)
    texts = [round_trip(SAMPLES[name], debug_info=name == "locations", generic=generic) for generic in (False, True)]
    donors = sorted({lexeme for text in [*texts, *SAMPLES.values()] for lexeme in lexemes(text)} | {"\0", "-1"})
    accepted = 0
    for _ in range(int(os.environ.get("IRTOOL_FUZZ_ROUNDS", "150"))):
        text = mutated(rng, rng.choice(texts), donors)
        options = {"generic": rng.random() < 0.3, "debug_info": rng.random() < 0.3, "local_scope": rng.random() < 0.3}
        try:
            module = parse(text)
            printed = print_module(module, PrintOptions(**options))
            verify(module)
        except ir.Error:
            continue
        accepted += 1
        assert round_trip(printed, **options) == printed, text
    assert accepted
