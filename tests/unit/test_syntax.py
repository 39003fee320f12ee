"""The reader and the printer, beyond what tests/lit/syntax shows."""

import importlib.util
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from irtool import ir
from irtool.syntax import reader
from irtool.syntax.grammar import TableSource
from irtool.syntax.locations import node_name, user_frame
from irtool.syntax.op_forms import is_registered
from irtool.syntax.printer import PrintOptions, module_pieces, print_attribute, print_module
from irtool.syntax.reader import parse_attribute, parse_type, read

ROOT = Path(__file__).absolute().parents[2]
SAMPLES = {path.stem: path.read_text("utf-8") for path in ROOT.glob("tests/lit/syntax/*.mlir") if path.stem != "errors"}


def parse(text):
    return read(ir.Source("test.mlir", text))


def round_trip(text, **options):
    return print_module(parse(text), PrintOptions(**options))


def op_with(attribute):
    return f'"my.op"() {{a = {attribute}}} : () -> ()\n'


def test_shipped_tables_match_the_grammar():
    spec = importlib.util.spec_from_file_location("generate_parse_tables", ROOT / "tools/generate_parse_tables.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    shipped = {source: Path(source.path).read_text("utf-8") for source in tool.sources([])}
    stale = [source.path for source, text in shipped.items() if not text.startswith(source.heading)]
    assert not stale, "run tools/generate_parse_tables.py"
    for source in TableSource(), *tool.sources(["func"]):
        assert source.build() == shipped[source]


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_files_as_people_save_them(name):
    text = SAMPLES[name]
    saved = "\ufeff// größe\r\n" + text.replace("\n  ", "\n\t").replace("\n", "\r\n").rstrip()
    assert round_trip(saved) == round_trip(text)


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_spans_read_as_their_lexemes_do(name, monkeypatch):
    with_spans = round_trip(SAMPLES[name])
    monkeypatch.setattr(TableSource, "text", lambda source: without_spans(source.path))
    monkeypatch.setattr(reader, "_grammar", reader._grammar.__wrapped__)
    assert round_trip(SAMPLES[name]) == with_spans


def without_spans(path):
    text, count = re.subn(r"(?m)^\$(OP_LINE|\w+_SPAN)\t.*\n", "", Path(path).read_text("utf-8"))
    assert count
    return text


def test_a_wrapping_island_has_the_structure_of_its_generic_form():
    island = parse('%a:2 = tf_executor.island wraps "tf.A"() : () -> i1').operation.body.first
    inner, last = island.body
    assert (inner.name, last.name, last.operands) == ("tf.A", "tf_executor.yield", inner.results)
    assert [result.type for result in island.results] == [ir.I1, ir.CONTROL]


def test_a_use_before_its_definition_is_in_the_use_list():
    user, definition = parse('"my.use"(%a) : (i1) -> ()\n%a = "my.define"() : () -> i1').operation.body
    assert user.operands[0].owner is definition
    assert definition.results[0].users == [user]


def test_2021_reads_into_todays_ir_and_converts():
    module = parse(SAMPLES["syntax_2021"])
    assert module.syntax == "2021"
    assert {"func.func", "arith.divsi", "cf.cond_br"} <= {op.name for op in module.walk()}
    converted = print_module(module, PrintOptions(syntax="today"))
    assert '<{value = #tf_type<tensor_proto : "0xAB"> : tensor<!tf_type.qint8>}>' in converted
    assert parse(converted).syntax == "today"
    assert round_trip(converted, syntax="2021") == print_module(module)


@pytest.mark.parametrize(
    "text",
    [
        '%a = "my.op"() : () -> f32\n%b = "arith.addf"(%a, %a) : (f32, f32) -> i8',
        '"func.func"() ({}) : () -> ()',
        '%a = "arith.constant"() {value = 1 : i8} : () -> i32',
        '%a = "tf_executor.graph"() ({"tf_executor.fetch"() : () -> ()}) : () -> i1',
    ],
)
def test_an_op_that_its_custom_form_cannot_describe_is_printed_in_generic_form(text):
    assert round_trip(round_trip(text), generic=True) == round_trip(text, generic=True)


def test_types_and_attributes_alone():
    assert parse_type("tensor<?x2xf32>") is ir.TensorType((None, 2), ir.F32)
    assert parse_attribute("[1, true]") is ir.ArrayAttr((ir.IntegerAttr(1), ir.BoolAttr(True)))
    with pytest.raises(ir.Error, match="<type>:1:8: error: expected a type, but the input ends"):
        parse_type("tensor<")


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("1.0e-5 : f32", "9.99999974E-6 : f32"),
        ("0.001 : f32", "1.000000e-03 : f32"),
        ("1234.5678 : f64", "1234.5678 : f64"),
        ("3.4028235e38 : f32", "3.40282347E+38 : f32"),
        ("1.0e39 : f32", "0x7F800000 : f32"),
        ("1.0e-45 : f32", "1.401300e-45 : f32"),
        ("0.1 : f16", "9.997550e-02 : f16"),
        ("1000.0 : f8E4M3FN", "0x7F : f8E4M3FN"),
    ],
)
def test_floats_print_as_in_mlir(written, printed):
    assert print_attribute(parse_attribute(written)) == printed


def test_over_100_elements_print_in_hexadecimal():
    assert print_attribute(parse_attribute(f"dense<{[*range(100)]}> : tensor<100xi8>")).startswith("dense<[0, 1, ")
    assert print_attribute(parse_attribute(f"dense<{[*range(101)]}> : tensor<101xi8>")).startswith('dense<"0x0001')
    flags = parse_attribute(f"dense<{[1] + [0] * 100}> : tensor<101xi1>")
    assert print_attribute(flags) == f'dense<"0x01{"00" * 12}"> : tensor<101xi1>'


def test_a_large_constant_is_written_in_pieces():
    data = struct.pack("<300000i", *range(300_000)).hex().upper()
    pieces = list(module_pieces(parse(op_with(f'dense<"0x{data}"> : tensor<300000xi32>'))))
    assert max(map(len, pieces)) < len(data) // 2
    assert f'"0x{data}"' in "".join(pieces)


def test_is_registered():
    assert is_registered("tf.AddV2")
    assert not is_registered("tf.Add V2")


def test_threads_share_nothing():
    texts = [*SAMPLES.values()] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, texts)) == list(map(round_trip, texts))


LIBRARY = '"/lib/tensorflow/python/framework/ops.py":9:1'


@pytest.mark.parametrize(
    ("location", "name", "frame"),
    [
        ("unknown", None, None),
        ('fused["Mul:", "a/b\\22@function"]', 'a/b"', None),
        ("#alias", "node", ("model.py", 4, 2)),
        ('callsite("inner.py":1:2 at "outer.py":3:4)', None, ("inner.py", 1, 2)),
        (f'callsite({LIBRARY} at callsite("inner.py":1:2 at "outer.py":3:4))', None, ("inner.py", 1, 2)),
        (f'callsite("n"("outer.py":3:4) at callsite("inner.py":1:2 at {LIBRARY}))', "n", ("inner.py", 1, 2)),
        ("#loc1", None, None),
    ],
)
def test_node_names_and_user_frames(location, name, frame):
    aliases = '#loc1 = loc(callsite(#loc1 at #loc1))\n#alias = loc("node"("model.py":4:2))\n'
    module = parse(f'"my.op"() : () -> () loc({location})\n{aliases}')
    op = module.operation.body.first
    assert (node_name(module, op), user_frame(module, op)) == (name, frame)


def test_deep_regions_and_long_call_stacks_need_no_recursion():
    nested = '"my.op"() ({\n' * 990 + "}) : () -> ()\n" * 990
    assert round_trip(nested).count("my.op") == 990
    stack = "".join(f"#loc{index + 1} = loc(callsite(#loc0 at #loc{index}))\n" for index in range(3000))
    printed = round_trip(f'"my.op"() : () -> () loc(#loc3000)\n#loc0 = loc("a")\n{stack}', debug_info=True)
    assert printed.count("callsite") == 3000


def doubling(first, step):
    return first + "".join(step.format(this=index + 1, last=index) + "\n" for index in range(60))


REFUSED = {
    "regions are nested more than 1000": '"my.op"() ({' * 2000,
    "nested more than 100 deep": op_with("[" * 200 + "]" * 200),
    "brackets are nested too deeply": op_with("[" * 30_000),
    "more than 254 dimensions": op_with(f"dense<{'[' * 300}1{']' * 300}> : tensor<i8>"),
    "does not fit in 64 bits": op_with(f"tensor<{2**63}xf32>"),
    "integer constant out of range": op_with("9" * 10_000),
    "bitwidth is limited": op_with("i16777215"),
    "aliases expand to": doubling("#a0 = 1\n", "#a{this} = [{{a = #a{last}}}, {{a = #a{last}}}]"),
    "past the limit": "#a0 = [1]\n"
    + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(15))
    + op_with("#a15") * 1000,
    "more than the file has": doubling("!t0 = i1\n", "!t{this} = tuple<!t{last}, !t{last}>"),
    "characters long": doubling('#l0 = loc("a")\n', "#l{this} = loc(callsite(#l{last} at #l{last}))") + op_with("#l60"),
    "in terms of itself": '#loc = loc(callsite(#loc at #loc))\n"my.op"() : () -> () loc(#loc)',
    "'#loc7' was never defined": '"my.op"() : () -> () loc(#loc7)',
    "NUL character": op_with("!my.type<é\0>"),
    "end the string literal": '"my.op',
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(ir.Error, match=message):
        round_trip(REFUSED[message], debug_info=True)


def test_the_thresholds_of_hexadecimal_and_of_resources():
    text = op_with("[dense<[1, 2]> : tensor<2xi8>, dense<1> : tensor<3xi8>, dense_resource<x> : tensor<1xi8>]")
    text += '{-# dialect_resources: { builtin: { x: "0x0100000001" } } #-}'
    assert '[dense<"0x0102"> : tensor<2xi8>, dense<1> :' in round_trip(text, hex_elements_above=0)
    assert '"0x' not in round_trip(op_with(f"dense<{[1, 2] * 60}> : tensor<120xi8>"), hex_elements_above=-1)
    assert "0x0100000001" in round_trip(text, elide_resources_above=14)
    assert "0x0100000001" not in round_trip(text, elide_resources_above=13)


def test_no_line_of_an_opaque_body_starts_a_ci_command():
    assert "\n::" not in round_trip(op_with("#foo.bar<\n::error::hi\n>"))


def test_a_refined_replicate_keeps_its_form_and_reads_back():
    text = """func.func @f(%arg0: tensor<2xf32>, %arg1: tensor<*xf32>) -> tensor<*xf32> {
    %0:2 = tf_device.replicate([%arg0, %arg1] as %arg2: tensor<*xf32>) {n = 2 : i32} {
      tf_device.return %arg0 : tensor<2xf32>
    }
    tf_device.send %0#0 "key" "host" : tensor<*xf32>
    return %0#1 : tensor<*xf32>
  }"""
    assert text in round_trip(text)
