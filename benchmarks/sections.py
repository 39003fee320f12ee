"""The measurements, a table each."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.bench import FORMS, HERE, Bench
from benchmarks.process import best_of, print_table, run
from benchmarks.structures import frozen_model

COMPATIBLE, PRECISE = "tf-shape-inference", "refine-shapes"
PASSES = (COMPATIBLE, PRECISE)
REPEATS = 3
GROWTH_SIZES = {"whiles": 20, "calls": 1000, "diamond": 1000}
DEFAULT_GROWTH_SIZE = 5000

Rows = Iterator[Sequence[object]]


def count_ops(path: Path) -> int:
    """The ops in generic form, which leaves out islands and other wrapping."""
    return len(re.findall(r'"[\w.]+"\(', re.sub(r"(?m)^#loc.*", "", path.read_text(encoding="utf-8"))))


def whole_process(bench: Bench) -> None:
    def rows() -> Rows:
        lit = list(bench.conformance.glob("lit/shape_inference.mlir"))
        for path in [*lit, *bench.reference_models, *sorted(bench.fresh.glob("*.islands.located.mlir"))]:
            flags = ["-verify-diagnostics"] if path in lit else []
            ours = best_of(REPEATS, bench.bin / "tf-opt", path, f"-{COMPATIBLE}", *flags)
            theirs = bench.worker("tensorflow", COMPATIBLE, path)
            yield path.name.split(".")[0], count_ops(path), *ours[:2], *theirs[:2], theirs.seconds / ours.seconds

    header = ["File", "Ops", "irtool s", "MB", "TensorFlow s", "MB", "Times faster"]
    print_table(f"`tf-opt -{COMPATIBLE}`, whole process", header, rows())


def commands(bench: Bench) -> None:
    small, large = (bench.fresh / name for name in ("mlp_train", "xception_train"))

    def rows() -> Rows:
        opt = [f"-{name}" for name in (*PASSES, "symbol-dce", "tf-guarantee-all-funcs-one-use")]
        jobs = [["opt"], *(["opt", flag] for flag in opt), ["opt", "-tf-executor-to-functional-conversion"]]
        jobs += [["shapes"], ["shapes", "--json"], ["check"], ["explain"]]
        for job in jobs:
            paths = [f"{small}.{FORMS[0]}.mlir", *(f"{large}.{form}.mlir" for form in FORMS)]
            yield f"`{' '.join(job)}`", *(best_of(REPEATS, bench.bin / "irtool", *job, path).seconds for path in paths)
        seconds = [best_of(REPEATS, bench.bin / "irtool", "import", f"{model}.pb").seconds for model in (small, large)]
        yield "`import` (from `.pb`)", *seconds, *[""] * (len(FORMS) - 1)

    print_table("Each command, whole process (s)", ["Command", "Small", *(f"Large, {form}" for form in FORMS)], rows())


def in_process(bench: Bench) -> None:
    def rows() -> Rows:
        groups = {f"fresh, {form}": sorted(bench.fresh.glob(f"*.{form}.mlir")) for form in FORMS}
        if bench.reference_models:
            groups["reference, located"] = bench.reference_models
            groups["reference, bare"] = list(map(_without_locations, bench.reference_models))
        warm_up = bench.fresh / "mlp_train.islands.located.mlir"
        for name, paths in groups.items():
            paths = [path for path in paths if not path.name.startswith("mlp_train")]
            ops = sum(map(count_ops, paths))
            engines = [("tensorflow", COMPATIBLE), ("irtool", COMPATIBLE), ("irtool", PRECISE)]
            theirs, ours, precise = (sum(bench.in_process(*each, warm_up, paths)) / ops * 1e6 for each in engines)
            yield name, ops, theirs, ours, ours / theirs, precise, precise / ours

    def _without_locations(path: Path) -> Path:
        return bench.write(f"bare.{path.name}", run(bench.bin / "tf-opt", path, keep_output=True).output)

    header = ["Models", "Ops", "TensorFlow", f"`{COMPATIBLE}`", "÷ TensorFlow", f"`{PRECISE}`", f"÷ `{COMPATIBLE}`"]
    print_table("`run_pass_pipeline` in a loaded process (µs per op)", header, rows())


def one_op(bench: Bench) -> None:
    lines = run(bench.bin / "python", HERE / "one_op.py", keep_output=True).output.splitlines()
    print_table("`infer_shapes`", ["Op", "µs per call"], [(op, float(time)) for op, time in map(str.split, lines)])


def growth(bench: Bench) -> None:
    def rows() -> Rows:
        for kind, generate in bench.kinds.items():
            size = GROWTH_SIZES.get(kind, DEFAULT_GROWTH_SIZE)
            warm_up, *paths = (bench.write(f"growth{each}.mlir", generate(each)) for each in (2, size, 10 * size))
            figures: list[float] = []
            for pipeline in PASSES:
                small, large = (bench.in_process("irtool", pipeline, warm_up, [path])[0] for path in paths)
                idle, lean, full = (bench.worker("irtool", pipeline, path).megabytes for path in (warm_up, *paths))
                # Growth of under a megabyte is the allocator's noise.
                figures += [large, large / small, (full - idle) / max(lean - idle, 1)]
            yield kind, 10 * size, *figures

    columns = [column for name in PASSES for column in (f"`{name}` s", "Time ×", "Memory ×")]  # noqa: RUF001
    print_table("Growth from a tenth of the size", ["Structure", "Size", *columns], rows())


def exponential(bench: Bench) -> None:
    def rows() -> Rows:
        for kind, size in (("whiles", 18), ("diamond", 20)):
            if kind in bench.kinds:
                warm_up, path = (bench.write(f"{kind}{each}.mlir", bench.kinds[kind](each)) for each in (2, size))
                (theirs,) = bench.in_process("tensorflow", COMPATIBLE, warm_up, [path], repeats=1)
                ours = [bench.in_process("irtool", pipeline, warm_up, [path])[0] for pipeline in PASSES]
                yield (
                    f"{kind} {size}",
                    theirs * 1e3,
                    *(figure for each in ours for figure in (each * 1e3, theirs / each)),
                )

    columns = [column for name in PASSES for column in (f"`{name}`", "Times faster")]
    print_table("Where TensorFlow is exponential (ms, in process)", ["Structure", "TensorFlow", *columns], rows())


def scale(bench: Bench) -> None:
    def files() -> Iterator[tuple[str, Path]]:
        for kind, size in (("chain", 10**6), ("calls", 10**4), ("whiles", 200)):
            if kind in bench.kinds:
                yield f"{kind} {size:,}", bench.write("scale.mlir", bench.kinds[kind](size))
        with open(bench.folder / "scale.mlir", "w", encoding="utf-8") as file:
            file.writelines(frozen_model(500))
        yield "500 MB of hex constants", bench.folder / "scale.mlir"

    def rows() -> Rows:
        for name, path in files():
            yield name, *(figure for each in PASSES for figure in run(bench.bin / "tf-opt", path, f"-{each}")[:2])
            path.unlink()

    columns = [column for name in PASSES for column in (f"`{name}` s", "MB")]
    print_table("Very large inputs, whole process", ["Input", *columns], rows())


SECTIONS = {each.__name__: each for each in (whole_process, commands, in_process, one_op, growth, exponential, scale)}
