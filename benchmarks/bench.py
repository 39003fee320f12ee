"""What every measurement needs: irtool as pip installs it, and the files to time it on."""

import gzip
import runpy
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from benchmarks import structures
from benchmarks.process import Run, run

HERE = Path(__file__).resolve().parent
FORMS = ("islands.located", "islands.bare", "flat.located", "flat.bare")


class Bench:
    """`conformance` is a folder of reference suites, which adds its models and structures if it exists."""

    def __init__(self, folder: Path, conformance: Path) -> None:
        self.folder = folder.resolve()
        self.conformance = conformance.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def bin(self) -> Path:
        """A new virtual environment, so that the package is compiled and has only its own dependencies."""
        venv.create(self.folder / "venv", clear=True, with_pip=True)
        scripts = self.folder / "venv" / "bin"
        subprocess.run([scripts / "pip", "install", "--quiet", f"{HERE.parent}[graphdef]"], check=True)
        return scripts

    @cached_property
    def fresh(self) -> Path:
        """The folder of the models that `benchmarks.export` writes. They are kept from run to run."""
        models = self.folder / "fresh"
        if not models.exists():
            unfinished = self.folder / "exporting"
            unfinished.mkdir(exist_ok=True)
            run(sys.executable, HERE / "export.py", unfinished)
            shutil.move(unfinished, models)
        return models

    @cached_property
    def reference_models(self) -> list[Path]:
        packed = [path for path in self.conformance.glob("models/*.mlir.gz") if ".expected." not in path.name]
        return [self.write(path.stem, gzip.decompress(path.read_bytes()).decode()) for path in sorted(packed)]

    @cached_property
    def kinds(self) -> dict[str, Callable[[int], str]]:
        """Each structure's name, and the function that writes a module of a given size."""
        script = self.conformance / "synthetic.py"
        reference = runpy.run_path(str(script)) if script.exists() else {"KINDS": ()}
        return {kind: partial(reference["module"], kind) for kind in reference["KINDS"]} | structures.KINDS

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return path

    def worker(self, engine: str, pipeline: str, *paths: Path) -> Run:
        python = self.bin / "python" if engine == "irtool" else sys.executable
        return run(python, HERE / "worker.py", engine, pipeline, *paths, keep_output=True)

    def in_process(self, engine: str, pipeline: str, warm_up: Path, paths: list[Path], repeats: int = 3) -> list[float]:
        """Each file's seconds in a loaded engine: the best of several new processes."""
        runs = [self.worker(engine, pipeline, warm_up, *paths).output.split()[1:] for _ in range(repeats)]
        return [min(map(float, column)) for column in zip(*runs, strict=True)]
