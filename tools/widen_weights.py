"""Test `irtool check` on real models: it must pass each, and object once a weight has been widened by one.

A weight is a variable or a float constant with a static shape of rank 2 or more. Each of its last two axes is widened
in turn. That can be harmless, as for the rows of an embedding, so a model needs only one to be caught.
A weight that only a loop body or a branch uses gives a warning, which `--strict` fails on.
"""

import argparse
import gzip
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import irtool
from irtool import ir
from irtool.check import Task, check_file


def weight_type(value: ir.Value) -> ir.TensorType | None:
    type = value.type
    if isinstance(type, ir.TensorType) and isinstance(type.element, ir.HandleType) and type.element.subtypes:
        type = type.element.subtypes[0]
    is_weight = isinstance(type, ir.TensorType) and type.is_static and type.element is ir.F32
    return type if is_weight and isinstance(type, ir.TensorType) and len(type.shape or ()) >= 2 else None


def weights(module: ir.Module) -> Iterator[ir.Value]:
    for function in filter(ir.is_public, module.functions):
        arguments = [each for each in function.body.arguments if "resource" in each.type.text]
        sources = [op.results[0] for op in function.walk() if op.name in ("tf.Const", "tf.VarHandleOp")]
        yield from filter(weight_type, [*arguments, *sources])


def widen(module: ir.Module, weight: ir.Value, axis: int) -> None:
    """Change the weight's type wherever it is declared, so that only a shape rule can object."""
    old = weight_type(weight)
    assert old and old.shape and isinstance(weight.type, ir.TensorType)
    sizes = list(old.shape)
    sizes[axis] = (sizes[axis] or 0) + 1
    new = old.with_shape(tuple(sizes))
    zeros = ir.DenseAttr(new, bytes(4))
    weight.type = new if weight.type is old else weight.type.with_element(ir.HandleType("resource", (new,)))
    if isinstance(weight.owner, ir.Operation):
        if weight.owner.name == "tf.Const":
            weight.owner.set_attribute("value", zeros)
        for user in weight.users:
            if user.name == "tf_executor.yield" and user.parent:
                user.parent.results[user.operands.index(weight)].type = weight.type
    elif function := weight.owner.parent:
        inputs = tuple(argument.type for argument in weight.owner.arguments)
        ir.set_function_type(function, ir.FunctionType(inputs, ir.function_type(function).results))
        attributes = function.attributes.get("arg_attrs")
        for mention in (
            ir.symbol_references(attributes.items[weight.index]) if isinstance(attributes, ir.ArrayAttr) else ()
        ):
            if global_tensor := module.lookup(mention.name):
                global_tensor.attributes = global_tensor.attributes.updated({"type": ir.TypeAttr(new), "value": zeros})


def findings(text: str) -> list[ir.Diagnostic]:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(text)
        file.flush()
        return check_file(Task(file.name)).diagnostics


def outcome(text: str, index: int, axis: int) -> str:
    module = irtool.parse(text)
    widen(module, list(weights(module))[index], axis)
    module.verify()
    located = [finding for finding in findings(str(module)) if finding.line]  # A crash has no line, and is no catch.
    return min((finding.severity for finding in located), default="nothing")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.widen_weights", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".mlir or .mlir.gz files")
    parser.add_argument("--sample", type=int, default=4, metavar="N", help="weights to try in each model (default 4)")
    arguments = parser.parse_args()
    failures = 0
    for path in arguments.models:
        text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
        if alarms := findings(text):
            print(f"{path.name}: FALSE ALARM: {alarms[0].message}")
            failures += 1
            continue
        count = len(list(weights(irtool.parse(text))))
        sample = Random(0).sample(range(count), min(count, arguments.sample))
        tally = Counter(outcome(text, index, axis) for index in sample for axis in (-2, -1))
        is_missed = count > 1 and set(tally) == {"nothing"}  # A lone weight may have nothing to disagree with.
        print(f"{path.name}: clean; widened weights give {dict(tally)}{' MISSED' * is_missed}", flush=True)
        failures += is_missed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
