"""Compare irtool's verifier and printer with TensorFlow's, on mutants of StableHLO's ops.

Each op of tests/lit/stablehlo/ops.mlir is put in a function of its own, and gets one or two changes: to a type, to an
attribute, or to the number of its operands or results. `-refine-shapes` must leave a valid mutant valid.
 Where only one verifier refuses, an example is shown: TensorFlow's misses some constraints of the specification.
The exit status is 1 for any other fault.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import irtool
from irtool import ir
from irtool.syntax.printer import PrintOptions, print_module
from tools.worker import CrashError, Worker

SEEDS = Path(__file__).parents[2] / "tests/lit/stablehlo/ops.mlir"
ELEMENTS = [
    *("f32", "f64", "bf16", "i32", "i64", "ui32", "i8", "i1", "index", "complex<f32>"),
    *("!quant.uniform<i8:f32, 5.000000e-01:1>", "!quant.uniform<i16:f32, 5.000000e-01>"),
    "!quant.uniform<i8:f32:0, {5.000000e-01,2.500000e-01}>",
]
OTHER_TYPES = [ir.NamedType("!stablehlo.token"), ir.TupleType(()), ir.F32, ir.TensorType(None, ir.F32)]


def alone(module: ir.Module, op: ir.Operation) -> tuple[ir.Module, ir.Operation]:
    """A module whose first function holds a copy of `op`. Constants aside, what it uses are arguments."""
    copy, block = op.clone(), ir.Block()
    inside = set(copy.walk())
    for user in copy.walk():
        for position, value in enumerate(user.operands):
            owner = value.owner
            if isinstance(owner, ir.Operation) and owner.name == "stablehlo.constant" and owner not in inside:
                block.append(constant := owner.clone())
                user.set_operand(position, constant.results[0])
            elif (owner if isinstance(owner, ir.Operation) else owner.parent) not in inside:
                block.arguments.append(ir.Value(value.type, block, len(block.arguments)))
                user.set_operand(position, block.arguments[-1])
    block.append(copy)
    block.append(ir.Operation("func.return"))
    top = ir.Block()
    top.append(ir.Operation(ir.FUNCTION, attributes={"sym_name": "main"}, regions=[ir.Region([block])]))
    for callee in ir.symbol_references(op.attributes):
        top.append(ir.symbol_table(module.operation)[callee.name].clone())
    return ir.Module(ir.Operation(ir.MODULE, regions=[ir.Region([top])]), ir.Source("mutant", "")), copy


def changed_list(draw: random.Random, numbers: list[int | None], extra: list[int | None]) -> list[int | None]:
    place = draw.randrange(len(numbers) + 1)
    replacement = draw.choice([[], *[[number] for number in (0, 1, 2, 3, 4, 6, *extra)]])
    return [*numbers[:place], *replacement, *numbers[place + draw.choice([0, 1, 1, 1]) :]]


def changed_type(draw: random.Random, type: ir.Type) -> ir.Type:
    if not isinstance(type, ir.TensorType) or type.shape is None or draw.random() < 0.05:
        return draw.choice(OTHER_TYPES)
    if draw.random() < 0.35:
        return type.with_element(ir.NamedType(draw.choice(ELEMENTS)))
    shape = changed_list(draw, list(type.shape), [None] * 4)
    bounds = ", ".join("?" if size is not None else "3" for size in shape)
    has_bounds = None in shape and draw.random() < 0.3
    return ir.TensorType(shape, type.element, f"#stablehlo.bounds<{bounds}>" if has_bounds else None)


def change_types(draw: random.Random, op: ir.Operation) -> None:
    """One value's type, or that of all values that have it."""
    arguments = [value for region in op.regions for value in region.blocks[0].arguments]
    free = [value for value in op.operands if isinstance(value.owner, ir.Block)]
    values = [*free, *op.results, *arguments]
    if values:
        chosen = draw.choice(values)
        old, new, is_shared = chosen.type, changed_type(draw, chosen.type), draw.random() < 0.4
        for value in values:
            if value is chosen or (is_shared and value.type is old):
                value.type = new


def change_attribute(draw: random.Random, op: ir.Operation) -> None:
    if not op.attributes:
        return
    name, attribute = draw.choice(op.attributes.entries)
    if draw.random() < 0.15:
        op.set_attribute(name, draw.choice([None, ir.StringAttr("a")]))
    elif isinstance(attribute, ir.IntegerAttr):
        op.set_attribute(name, ir.IntegerAttr(draw.randint(-3, 5), attribute.type))
    elif isinstance(attribute, ir.BoolAttr):
        op.set_attribute(name, not attribute.value)
    elif isinstance(attribute, ir.DenseArrayAttr) and attribute.element is ir.I64:
        numbers = changed_list(draw, [int(number.real) for number in attribute.elements() or ()], [-1])
        op.set_attribute(name, ir.DenseArrayAttr(ir.I64, [number or 0 for number in numbers]))
    elif isinstance(attribute, ir.DenseAttr) and "i64" in attribute.type.text and (elements := attribute.elements()):
        place = draw.randrange(len(elements))
        op.set_attribute(
            name, ir.DenseAttr(attribute.type, [*elements[:place], draw.randint(-1, 4), *elements[place + 1 :]])
        )
    elif isinstance(attribute, ir.OpaqueAttr) and (digits := list(re.finditer(r"(?<=[ \[])\d", attribute.text))):
        place = draw.choice(digits).start()
        digit = draw.choice(["0", "1", "2", "3"])
        op.set_attribute(name, ir.OpaqueAttr(attribute.text[:place] + digit + attribute.text[place + 1 :]))


def change_counts(draw: random.Random, op: ir.Operation) -> None:
    if draw.random() < 0.7:
        op.set_operands(draw.choice([op.operands[:-1], op.operands + op.operands[-1:]]))
    else:
        op.results = op.results[:-1]


CHANGES: list[Callable[[random.Random, ir.Operation], None]] = [
    *[change_types] * 6,
    *[change_attribute] * 4,
    change_counts,
]


def mutant(draw: random.Random, seeds: ir.Module, seed: ir.Operation) -> str:
    module, op = alone(seeds, seed)
    for _ in range(draw.choice([1, 1, 2])):
        draw.choice(CHANGES)(draw, op)
    return _text(module)


def _text(module: ir.Module) -> str:
    function = module.functions[0]
    ir.set_function_type(function, ir.FunctionType([argument.type for argument in function.body.arguments], []))
    return print_module(module, PrintOptions(generic=True))


def blurred(seeds: ir.Module, seed: ir.Operation) -> str:
    """The op with `?` for the sizes of its operands and results, but fed by values whose sizes are known."""
    module, op = alone(seeds, seed)
    vague = {
        value.type: value.type.with_shape([None] * len(value.type.shape))
        for value in (*op.operands[:1], *op.results)
        if isinstance(value.type, ir.TensorType) and value.type.shape and not value.type.encoding
    }
    for argument in module.functions[0].body.arguments:
        if argument.type in vague:
            users = list(argument.users)
            cast = ir.Operation("stablehlo.convert", [argument], [vague[argument.type]])
            cast.insert_before(op)
            argument.replace_uses(cast.results[0], users)
    for inner in op.walk():
        for value in (*inner.results, *[each for region in inner.regions for each in region.blocks[0].arguments]):
            value.type = vague.get(value.type, value.type)
    return _text(module)


def judge(oracle: Worker, text: str) -> tuple[str, str]:
    """The verdict, and the message behind it."""
    expected, theirs = oracle.call("printed", text)
    try:
        printed = irtool.run_pass_pipeline(text, "")
    except irtool.Error as error:
        ours = error.diagnostics[0].message
        return "crashed" if "internal error" in ours else "both refuse" if theirs else "only irtool refuses", ours
    if theirs:
        return "only TensorFlow refuses", theirs
    # TensorFlow prints a loop's types once, and so loses those that differ.
    if printed.strip() != expected.strip() and '"stablehlo.while"' not in printed:
        return "misprinted", f"expected\n{expected}"
    try:
        refined = irtool.run_pass_pipeline(text, "refine-shapes")
    except irtool.Error as error:
        ours = error.diagnostics[0].message
        return "crashed" if "internal error" in ours else "cannot run", ours
    _, problem = oracle.call("printed", refined)
    return "refined into invalid IR" if problem else "both accept", problem


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40, help="mutants of each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="ops whose name holds this")
    arguments = parser.parse_args()
    draw, seeds, oracle = random.Random(arguments.seed), irtool.load(SEEDS), Worker("tools.hlo.tensorflow_oracle", 10)
    ops = [op for function in seeds.functions for op in function.body if op.next and arguments.only in op.name]
    tally: Counter[str] = Counter()
    examples: dict[tuple[str, str, str], str] = {}
    for op in ops:
        for text in dict.fromkeys([blurred(seeds, op), *[mutant(draw, seeds, op) for _ in range(arguments.count)]]):
            try:
                verdict, message = judge(oracle, text)
            except CrashError:
                verdict, message = "TensorFlow crashes", ""
            tally[verdict] += 1
            if not verdict.startswith("both"):
                examples.setdefault((verdict, op.name, re.sub(r"[\d<[].*", "", message)[:70]), f"{message}\n{text}")
    for (verdict, name, _), example in sorted(examples.items()):
        print(f"=== {verdict}: {name}: {example}")
    print(dict(tally))
    return 1 if tally.keys() & {"crashed", "misprinted", "refined into invalid IR"} else 0


if __name__ == "__main__":
    sys.exit(main())
