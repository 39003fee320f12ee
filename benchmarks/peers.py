"""The measurements beside another program that does the same job, a table each."""

import re
import sys
from pathlib import Path

from benchmarks.bench import COMPATIBLE, FORMS, PRECISE, STANDARD, Bench
from benchmarks.process import Rows, best_of, print_table, run

TRIVIAL = """func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
"""
# TensorFlow would import JAX, which it does not do for most of its users.
SAVED_MODEL_CLI = """import sys
sys.modules["jax"] = None
from tensorflow.python.tools.saved_model_cli import main
main()
"""


def count_ops(path: Path) -> int:
    """The ops in generic form, which leaves out islands and other wrapping."""
    return len(re.findall(r'"[\w.]+"\(', re.sub(r"(?m)^#loc.*", "", path.read_text(encoding="utf-8"))))


def start_up(bench: Bench) -> None:
    if bench.mlir_opt is None:
        print("\nStart-up was not measured: there is no mlir-opt on PATH, and no --mlir-opt.")
        return
    path = bench.write("trivial.mlir", TRIVIAL)

    def rows() -> Rows:
        native = [bench.mlir_opt, "-allow-unregistered-dialect", path]
        for flags in [], [f"-{COMPATIBLE}"], [f"-{PRECISE}"]:
            # In turns, so that a change in the machine's load falls on both.
            turns = [(run(bench.bin / "tf-opt", path, *flags).seconds, run(*native).seconds) for _ in range(20)]
            ours, theirs = map(min, zip(*turns, strict=True))
            yield f"`{' '.join(['tf-opt', *flags])}`", ours * 1e3, theirs * 1e3, ours / theirs

    print_table("A trivial file, whole process (ms)", ["Command", "irtool", "`mlir-opt`", "÷ `mlir-opt`"], rows())


def whole_process(bench: Bench) -> None:
    def rows() -> Rows:
        lit = list(bench.conformance.glob("lit/shape_inference.mlir"))
        for path in [*lit, *sorted(bench.keras_models.glob("*.islands.located.mlir"))]:
            flags = ["-verify-diagnostics"] if path in lit else []
            ours = best_of(5, bench.bin / "tf-opt", path, f"-{COMPATIBLE}", *flags)
            theirs = min(bench.worker("tensorflow", COMPATIBLE, path) for _ in range(2 if path in lit else 1))
            yield path.name.split(".")[0], count_ops(path), *ours[:2], *theirs[:2], theirs.seconds / ours.seconds

    header = ["File", "Ops", "irtool s", "MB", "TensorFlow s", "MB", "Times faster"]
    print_table(f"`tf-opt -{COMPATIBLE}`, whole process", header, rows())


def _model_groups(bench: Bench) -> dict[str, list[Path]]:
    groups = {f"fresh, {form}": sorted(bench.keras_models.glob(f"[!m]*.{form}.mlir")) for form in FORMS}
    if bench.reference_models:
        groups["reference, located"] = bench.reference_models
        groups["reference, bare"] = [
            bench.write(f"bare.{path.name}", run(bench.bin / "tf-opt", path, keep_output=True).output)
            for path in bench.reference_models
        ]
    return groups


def _per_op(bench: Bench, engine: str, pipeline: str, groups: dict[str, list[Path]]) -> list[float]:
    """Microseconds, for each group. irtool gets new processes for each, so that no model is seen in two forms."""
    warm_up = bench.keras_models / "mlp_train.islands.located.mlir"
    if engine == "tensorflow":  # It takes seconds to start, and makes a new context for each call.
        every = [path for paths in groups.values() for path in paths]
        seconds = dict(zip(every, bench.in_process(engine, pipeline, warm_up, every), strict=True))
        totals = [sum(map(seconds.__getitem__, paths)) for paths in groups.values()]
    else:
        totals = [sum(bench.in_process(engine, pipeline, warm_up, paths)) for paths in groups.values()]
    return [total / sum(map(count_ops, paths)) * 1e6 for total, paths in zip(totals, groups.values(), strict=True)]


def in_process(bench: Bench) -> None:
    groups = _model_groups(bench)
    engines = [("tensorflow", COMPATIBLE), ("irtool_text", COMPATIBLE), ("irtool_text", PRECISE)]
    columns = [_per_op(bench, *each, groups) for each in engines]
    rows = [
        (name, sum(map(count_ops, groups[name])), theirs, ours, ours / theirs, precise, precise / ours)
        for name, theirs, ours, precise in zip(groups, *columns, strict=True)
    ]
    header = ["Models", "Ops", "TensorFlow", f"`{COMPATIBLE}`", "÷ TensorFlow", f"`{PRECISE}`", f"÷ `{COMPATIBLE}`"]
    print_table("`run_pass_pipeline` in a loaded process (µs per op)", header, rows)


def standard_pipeline(bench: Bench) -> None:
    groups = {
        name: paths for name, paths in _model_groups(bench).items() if name.endswith(("islands.located", " located"))
    }
    columns = [_per_op(bench, engine, STANDARD, groups) for engine in ("tensorflow", "irtool_text")]
    rows = [(name, theirs, ours, ours / theirs) for name, theirs, ours in zip(groups, *columns, strict=True)]
    print_table(
        f"`{STANDARD}` in a loaded process (µs per op)", ["Models", "TensorFlow", "irtool", "÷ TensorFlow"], rows
    )


def stablehlo(bench: Bench) -> None:
    *paths, warm_up = sorted(bench.exported("jax_models").iterdir())
    columns = [bench.in_process(engine, "8x128", warm_up, paths, repeats=3) for engine in ("jaxlib", "irtool_bytecode")]
    rows = [
        (path.stem, theirs * 1e3, ours * 1e3, ours / theirs) for path, theirs, ours in zip(paths, *columns, strict=True)
    ]
    header = ["Model", "jaxlib", "irtool", "÷ jaxlib"]
    print_table("Reading StableHLO bytecode and refining it, in a loaded process (ms)", header, rows)


def saved_model(bench: Bench) -> None:
    model = bench.exported("bert") / "saved_model" / "1"
    show = ["show", "--dir", model, "--tag_set", "serve", "--signature_def", "serving_default"]

    def rows() -> Rows:
        theirs = best_of(2, sys.executable, "-c", SAVED_MODEL_CLI, *show)
        for command in "check", "signature":
            ours = best_of(3, bench.bin / "irtool", command, model)
            yield f"`irtool {command}`", *ours[:2], *theirs[:2], theirs.seconds / ours.seconds

    header = ["Command", "s", "MB", "`saved_model_cli show` s", "MB", "Times faster"]
    print_table("A SavedModel of BERT-base, whole process", header, rows())


def text_graphs(bench: Bench) -> None:
    *paths, warm_up = sorted(bench.exported("text_graphs").iterdir())
    columns = [bench.in_process(engine, "", warm_up, paths, repeats=2) for engine in ("protobuf", "irtool_graph")]
    sizes = [path.stat().st_size / 1e6 for path in paths]
    rows = [(size, theirs, ours, ours / theirs) for size, theirs, ours in zip(sizes, *columns, strict=True)]
    header = ["MB", "`text_format.Parse`", "`irtool.load`", "÷ `Parse`"]
    print_table("A text GraphDef of weights, in a loaded process (s)", header, rows)


def exponential(bench: Bench) -> None:
    def rows() -> Rows:
        for kind, size in (("whiles", 18), ("diamond", 20)):
            if kind in bench.kinds:
                warm_up, path = (bench.write(f"{kind}{each}.mlir", bench.kinds[kind](each)) for each in (2, size))
                (theirs,) = bench.in_process("tensorflow", COMPATIBLE, warm_up, [path], repeats=1)
                ours = [bench.in_process("irtool_text", each, warm_up, [path])[0] for each in (COMPATIBLE, PRECISE)]
                yield f"{kind} {size}", theirs * 1e3, *(part for each in ours for part in (each * 1e3, theirs / each))

    columns = [column for name in (COMPATIBLE, PRECISE) for column in (f"`{name}`", "Times faster")]
    print_table("Where TensorFlow is exponential (ms, in process)", ["Structure", "TensorFlow", *columns], rows())
