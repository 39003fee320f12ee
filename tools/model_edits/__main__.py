"""Make single edits to real models, and see that `irtool check` catches each one that TensorFlow refuses to load."""

import argparse
import gzip
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import irtool
from irtool import ir
from irtool.check import Task, check_file
from irtool.syntax.locations import node_name
from tools.worker import CrashError, Worker

_KINDS = ("dtype", "attribute", "swap", "cast")


class Model:
    """`used` has the nodes that the model's entry points need, each with the name of its function or with ""."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.name, self.scratch = path.name, scratch
        data = (path / "saved_model.pb" if path.is_dir() else path).read_bytes()
        self.data = gzip.decompress(data) if path.suffix == ".gz" else data
        self.is_clean = not self.errors(self.data)
        self.used: set[tuple[str, str | None]] = set()
        if self.is_clean:
            module = irtool.load(scratch)
            for function in module.functions:
                name = "" if ir.is_public(function) else ir.symbol_name(function) or ""
                self.used.update((name, node_name(module, op)) for op in function.walk())

    def errors(self, data: bytes) -> list[str]:
        self.scratch.write_bytes(data)
        return [each.message for each in check_file(Task(str(self.scratch))).diagnostics if each.severity == "error"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.model_edits", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="SavedModels or binary GraphDefs, perhaps gzipped")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--edits", type=int, default=200, help="how many (default 200)")
    return parser.parse_args()


def outcome(model: Model, kind: str, seed: int, worker: Worker) -> str | None:
    """None if the model has nothing for such an edit, or if TensorFlow cannot judge it."""
    edit = worker.call("edited", model.data, kind, model.used, seed)
    if edit is None:
        return None
    data, function, description = edit
    try:
        refusal = worker.call("refusal", data, function)
        if refusal and worker.call("refusal", model.data, function):
            return None
    except CrashError:
        return None
    errors = model.errors(data)
    if refusal and not errors:
        print(f"missed: {model.name}: {description}\n      tensorflow: {refusal:.300}", flush=True)
    if errors and not refusal:
        print(f"only irtool: {model.name}: {description}\n      irtool: {errors[0]:.300}", flush=True)
    if refusal:
        return "caught" if errors else "missed"
    return "only irtool" if errors else "harmless"


def main() -> int:
    arguments = parse_arguments()
    random, worker = Random(arguments.seed), Worker("tools.model_edits.editing", seconds_per_call=60)
    tally: Counter[str] = Counter()
    with TemporaryDirectory() as folder:
        models = [Model(path, Path(folder, "model.pb")) for path in arguments.models]
        models = [model for model in models if model.is_clean]
        for _ in range(10 * arguments.edits if models else 0):
            if found := outcome(random.choice(models), random.choice(_KINDS), random.getrandbits(32), worker):
                tally[found] += 1
            if tally.total() == arguments.edits:
                break
    refused = tally["caught"] + tally["missed"]
    print(
        f"{tally.total()} edits to {len(models)} models: irtool check catches {tally['caught']} of the {refused} that "
        f"TensorFlow refuses to load (target all), and {tally['only irtool']} that it loads"
    )
    return 0 if refused and not tally["missed"] else 1


if __name__ == "__main__":
    sys.exit(main())
