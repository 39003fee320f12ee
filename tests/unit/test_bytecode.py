"""Bytecode is read as its writer reads it. tools/generate_bytecode_fixtures.py writes the files in bytecode/written."""

import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from bytecode_files import (
    OTHER,
    PLAIN_OP,
    file_of,
    file_with_attribute,
    numbers,
    op_with_region,
)

import irtool
from irtool import ir
from irtool.formats.bytecode import read
from irtool.syntax import reader
from irtool.syntax.locations import node_name, user_frame
from irtool.syntax.printer import PrintOptions, print_module

WRITTEN = Path(__file__).parent / "bytecode/written"
FILES = sorted(WRITTEN.glob("*.mlirbc"))
EVERYTHING = PrintOptions(generic=True, debug_info=True, syntax="today")
F32 = numbers(5)


def module_in(name):
    return read((WRITTEN / name).read_bytes(), name)


def find(module, name):
    return next(op for op in module.walk() if op.name == name)


def complaint(data):
    with pytest.raises(ir.Error) as raised:
        print_module(read(data, "in.mlirbc"), EVERYTHING)
    assert str(raised.value).startswith("in.mlirbc: error: ")
    return str(raised.value)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_is_the_module_that_its_writer_reads_back(path):
    text = (WRITTEN / f"{path.name.partition('.')[0]}.txt").read_text()
    expected = reader.read(ir.Source("text", text))
    assert print_module(module_in(path.name), EVERYTHING) == print_module(expected, EVERYTHING)


def test_bytecode_is_loaded_and_refined_like_text():
    module = irtool.load(WRITTEN / "tensorflow.1.mlirbc")
    module.run("refine-shapes")
    assert str(ir.function_type(module.functions[0]).results[0]) == "tensor<2x2xf32>"


def test_standard_input_can_be_a_portable_artifact():
    data = (WRITTEN / "portable_stablehlo.0.9.0.mlirbc").read_bytes()
    done = subprocess.run([sys.executable, "-m", "irtool", "opt"], input=data, capture_output=True, check=True)
    assert b" = stablehlo.exponential %arg0 : tensor<4xf32>" in done.stdout


def test_locations_give_node_names_and_source_lines():
    module = module_in("tensorflow.1.mlirbc")
    product = find(module, "tf.MatMul")
    assert (node_name(module, product), user_frame(module, product)) == ("dense/MatMul", ("model.py", 7, 1))


@pytest.mark.parametrize(
    ("version", "order"), [(2, ["t.uses", "t.inner"]), (3, ["t.inner", "t.uses"]), (6, ["t.inner", "t.uses"])]
)
def test_uses_keep_the_order_that_the_file_records(version, order):
    size = find(module_in(f"core.{version}.mlirbc"), "t.uses").operands[0]
    assert [user.name for user in size.users] == ["tensor.pad", "tensor.extract_slice", *order, *["dotless"] * 4]


def test_uses_that_move_in_a_long_list_are_put_in_their_places():
    value = find(module_in("core.6.mlirbc"), "t.outer").operands[0]
    assert [user.name for user in value.users] == ["t.first", "t.second", "t.outer", *["t.many"] * 8]


def test_a_large_constant_is_not_copied():
    weights = random.Random(1).randbytes(4 << 20)
    data = file_with_attribute([numbers(18, 1, len(weights)) + weights], [F32, numbers(13, 1, 1 << 21, 0)])
    module_in("core.6.mlirbc")  # to import the decoders
    tracemalloc.start()
    module = read(data, "in.mlirbc")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(weights) // 10
    assert find(module, "t.op").attributes["key"].data == weights


def test_a_long_call_stack_is_read():
    frames = [numbers(10, 0, index + 1 if index else 0) for index in range(3000)]
    module = read(file_of([numbers(0) + b"\0" + numbers(len(frames) + 1)], frames), "in.mlirbc")
    assert print_module(module, EVERYTHING).count("callsite") == len(frames)


def doubling(code, first, count):
    return [numbers(code, 2, index, index) for index in range(first, first + count)]


def nested_ops(depth):
    op = PLAIN_OP
    for _ in range(depth):
        op = op_with_region(op)
    return op


WITH_ATTRIBUTES = numbers(0) + b"\x01" + numbers(0, 2)
FAULTS = {
    "bytecode version 7, written by 'MLIR99'": file_of([], version=7, producer="MLIR99"),
    "unknown op 'vhlo.novel_v1'": file_of([numbers(1) + b"\0" + numbers(0)]),
    "an attribute in the encoding of dialect 't'": file_of([WITH_ATTRIBUTES], [numbers(1)], dialect=OTHER),
    "'t.op' has properties in the encoding of dialect 't'": file_of([numbers(0) + b"\x40" + numbers(0, 0)]),
    "dialect 'builtin' has an attribute of unknown kind 99": file_with_attribute([numbers(99)]),
    "cannot read '[1,'": file_of([WITH_ATTRIBUTES], [b"[1,\0"], is_text=True),
    "defined in terms of itself": file_with_attribute([numbers(0, 1, 2)]),
    "location alias": file_of([numbers(0) + b"\0" + numbers(2)], [numbers(10, 0, 2)]),
    "expected a location": file_of([numbers(0) + b"\0" + numbers(1)]),
    "attributes are nested more than 100 deep": file_with_attribute([numbers(0, 1, i) for i in range(1, 2000)]),
    "regions are nested more than 1000 deep": file_of([nested_ops(1002)]),
    "an attribute or a type expands": file_with_attribute(doubling(0, 1, 60)),
    "expands to over": file_with_attribute([numbers(6, 60)], [F32, *doubling(15, 0, 60)]),
    "the file's contents expand": file_of(
        [numbers(0) + b"\x02" + numbers(0, 400, *range(17, 417))],
        [],
        [F32, *doubling(15, 0, 16), *[numbers(15, 1, 16)] * 400],
    ),
    "items cannot fit": file_with_attribute([numbers(0, 1 << 60)]),
    "1099511627776 items": file_of([op_with_region(PLAIN_OP, values=1 << 40)]),
    "fewer values than it declares": file_of([op_with_region(PLAIN_OP, values=1)]),
    "there is no value number 0": file_of([numbers(0) + b"\x04" + numbers(0, 1, 0)]),
    "cannot have 3 bytes": file_with_attribute([numbers(18, 1, 3) + b"abc"], [F32, numbers(13, 1, 4, 0)]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message):
    assert message in complaint(FAULTS[message])


def test_a_file_that_is_cut_short_is_refused():
    data = (WRITTEN / "tensorflow.1.mlirbc").read_bytes()
    for size in range(4, len(data)):
        assert "damaged bytecode" in complaint(data[:size])


def damaged(data, generator):
    changed = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 4])):
        place = generator.randrange(4, len(data))
        nearby = (changed[place] + generator.choice([-4, -2, 2, 4])) % 256
        changed[place] = generator.choice([0, 1, 255, nearby, nearby, nearby, generator.randrange(256)])
    return bytes(changed)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_damage_gives_a_module_or_a_diagnostic(path):
    generator, refusals = random.Random(path.name), 0
    for _ in range(30):
        try:
            print_module(read(damaged(path.read_bytes(), generator), path.name), EVERYTHING)
        except ir.Error:
            refusals += 1
    assert refusals > 5
