"""The measurements that have no peer, a table each."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import COMPATIBLE, HERE, PRECISE, Bench
from benchmarks.process import Rows, best_of, print_table, run
from benchmarks.structures import frozen_model

PASSES = (COMPATIBLE, PRECISE)


def commands(bench: Bench) -> None:
    models = [bench.keras_models / name for name in ("mlp_train", "xception_train")]

    def rows() -> Rows:
        jobs = [["opt"], *(["opt", f"-{name}"] for name in (*PASSES, "tf-standard-pipeline"))]
        for job in [*jobs, ["shapes"], ["shapes", "--json"], ["check"], ["explain"], ["signature"]]:
            paths = [f"{model}.islands.located.mlir" for model in models]
            yield f"`{' '.join(job)}`", *(best_of(3, bench.bin / "irtool", *job, path).seconds for path in paths)
        yield "`import`", *(best_of(3, bench.bin / "irtool", "import", f"{model}.pb").seconds for model in models)

    print_table("Each command, whole process (s)", ["Command", "A small model", "A large one"], rows())


def one_op(bench: Bench) -> None:
    lines = run(bench.bin / "python", HERE / "one_op.py", keep_output=True).output.splitlines()
    print_table("`infer_shapes`", ["Op", "µs per call"], [(op, float(time)) for op, time in map(str.split, lines)])


def frozen_graph(bench: Bench) -> None:
    model, copy = bench.exported("frozen_graph") / "frozen.pb", bench.folder / "copy.pb"

    def rows() -> Rows:
        for job in ["check"], ["shapes"], ["signature"], ["opt", f"-{COMPATIBLE}"], ["import", "-o", copy]:
            yield f"`{' '.join(map(str, job[:2]))}`", *run(bench.bin / "irtool", *job, model)[:2]
        copy.unlink()

    print_table(f"A frozen graph of {model.stat().st_size / 1e9:.1f} GB, whole process", ["Command", "s", "MB"], rows())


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
