"""Holding irtool to what was recorded of a model."""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import irtool
from irtool.check import Task, check_file
from irtool.reports.signature import ModelSignature
from tools.trial.recording import Shapes, read_saved_model

_FUNCTIONS = {"min": min, "max": max, "broadcast": lambda a, b: b if a == 1 else a}

FAULTS = ("false alarms", "wrong sizes", "runs excluded", "widened false alarms")


def judge(folder: Path) -> Counter[str]:
    recorded = json.loads((folder / "runs.json").read_text())
    if errors := _errors(folder):
        print(f"  FALSE ALARM: {errors[0]}")
        return Counter({"false alarms": 1})
    (signature,) = irtool.signature_of(irtool.load(folder))
    print("  needs", [need.condition for need in signature.requires])
    tally = Counter(models=1)
    for run in recorded["runs"]:
        tally.update(_judge_run(signature, run["inputs"], run["outputs"]))
    for weight in recorded["widened"]:
        is_caught = _is_caught(folder, weight["node"], weight["axis"])
        if weight["runs"]:
            tally["widened false alarms" if is_caught else "widened harmlessly"] += 1
        else:
            tally["widened caught" if is_caught else "widened missed"] += 1
        if is_caught == weight["runs"]:
            print(f"  {'alarm' if is_caught else 'missed'}: axis {weight['axis']} of {weight['node']}")
    return tally


def _errors(folder: Path) -> list[str]:
    return [each.message for each in check_file(Task(str(folder))).diagnostics if each.severity == "error"]


def _judge_run(signature: ModelSignature, inputs: Shapes, outputs: Shapes | None) -> list[str]:
    sizes = _sizes_if_accepted(signature, inputs)
    if outputs is None:
        if sizes is not None:
            print(f"  not excluded: {inputs}")
        return ["failures excluded" if sizes is None else "failures admitted"]
    if sizes is None:
        print(f"  EXCLUDED, but it runs: {inputs}")
        return ["runs excluded"]
    verdicts = ["runs admitted"]
    for port in signature.outputs:
        actual = outputs[port.name]
        for size, truth in zip(port.shape or [None] * len(actual), actual, strict=True):
            value = _value(signature, size, sizes)
            verdicts.append("unknown sizes" if value is None else "exact sizes" if value == truth else "wrong sizes")
    return verdicts


def _sizes_if_accepted(signature: ModelSignature, inputs: Shapes) -> dict[str, int] | None:
    sizes: dict[str, int] = {}
    for port in signature.inputs:
        for size, actual in zip(port.shape or (), inputs[port.name], strict=True):
            if (sizes.setdefault(size, actual) if isinstance(size, str) else size) != actual:
                return None
    return sizes if all(_value(signature, need.condition, sizes) for need in signature.requires) else None


def _value(signature: ModelSignature, expression: int | str | None, sizes: dict[str, int]) -> Any:
    """None for an expression that is not over the inputs alone."""
    known = dict(sizes)
    try:
        for name, definition in signature.definitions.items():
            known[name] = eval(definition, dict(_FUNCTIONS), known)
        return eval(str(expression), dict(_FUNCTIONS), known)
    except NameError:
        return None


def _is_caught(folder: Path, node: str, axis: int) -> bool:
    saved = read_saved_model(folder)
    handle = next(each for each in saved.meta_graphs[0].graph_def.node if each.name == node)
    handle.attr["shape"].shape.dim[axis].size += 1
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "saved_model.pb").write_bytes(saved.SerializeToString())
        return bool(_errors(Path(scratch)))
