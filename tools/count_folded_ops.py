"""Count the ops that -fold-shapes removes beyond the standard pipeline: count_folded_ops.py FOLDER_OF_MODELS

A model is `NAME.mlir.gz`, with `NAME.truth.json.gz`, whose first run gives the fixed inputs.
"""

import gzip
import json
import sys
from pathlib import Path

import irtool


def computing_ops(module: irtool.Module) -> int:
    uncounted = ("builtin.module", "func.func", "func.return", "tf.Const")
    return sum(op.name not in uncounted for op in module.walk())


def counts(text: str, function: str, shapes: list[list[int]]) -> list[int]:
    """The ops removed, and those that there were."""
    module = irtool.parse(text)
    entry = module.lookup(function)
    prefix = "" if entry and entry.body.arguments else "input_"
    specs = [f"{prefix}{position}={','.join(map(str, shape))}" for position, shape in enumerate(shapes)]
    if specs:
        module.run(f'refine-shapes{{input="{";".join(specs)}"}}')
    module.run("tf-standard-pipeline")
    before = computing_ops(module)
    module.run("fold-shapes, symbol-dce, cse")
    return [before - computing_ops(module), before]


if __name__ == "__main__":
    rows = {}
    for path in sorted(Path(sys.argv[1]).glob("*.truth.json.gz")):
        name, truth = path.name.partition(".")[0], json.loads(gzip.decompress(path.read_bytes()))
        text = gzip.decompress(path.with_name(f"{name}.mlir.gz").read_bytes()).decode()
        rows[name] = counts(text, truth["function"], []) + counts(text, truth["function"], truth["runs"][0]["inputs"])
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, row in rows.items():
        print("{:30} open: {:4} of {:4}   fixed: {:4} of {:4}".format(name, *row))
