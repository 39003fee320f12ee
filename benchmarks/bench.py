"""What every measurement needs: irtool as pip installs it, and the files to time it on."""

import gzip
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from benchmarks import structures
from benchmarks.process import Run, run

HERE = Path(__file__).resolve().parent
FORMS = ("islands.located", "islands.bare", "flat.located", "flat.bare")
COMPATIBLE, PRECISE, STANDARD = "tf-shape-inference", "refine-shapes", "tf-standard-pipeline"


class Bench:
    """`conformance` is a folder of reference suites, which adds its models and structures if it exists.

    irtool runs on `python`, or in the environment where it is `installed`, and its peers run on this Python.
    `mlir_opt` is None if there is none to compare with.
    """

    def __init__(
        self, folder: Path, conformance: Path, python: str, mlir_opt: str | None, installed: Path | None
    ) -> None:
        self.folder = folder.resolve()
        self.conformance = conformance.resolve()
        self.python = python
        self.mlir_opt = mlir_opt
        self.installed = installed
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def bin(self) -> Path:
        """A new virtual environment, so that the package is compiled and has only its own dependencies."""
        if self.installed:
            return self.installed.resolve() / "bin"
        subprocess.run([self.python, "-m", "venv", "--clear", self.folder / "venv"], check=True)
        scripts = self.folder / "venv" / "bin"
        install = [scripts / "pip", "install", "--quiet", HERE.parent]
        subprocess.run(install, check=True, env={"IRTOOL_COMPILE": "1", **os.environ})
        return scripts

    def versions(self) -> str:
        programs = [self.bin / "irtool", self.bin / "python"]
        return " on ".join(run(program, "--version", keep_output=True).output.strip() for program in programs)

    def exported(self, script: str) -> Path:
        """The folder of what a script in `benchmarks/exports` writes. It is kept from run to run."""
        models = self.folder / script
        if not models.exists():
            unfinished = self.folder / "exporting"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            run(sys.executable, HERE / "exports" / f"{script}.py", unfinished)
            shutil.move(unfinished, models)
        return models

    @cached_property
    def keras_models(self) -> Path:
        return self.exported("keras_models")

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
        python = self.bin / "python" if engine.startswith("irtool") else sys.executable
        return run(python, HERE / "worker.py", engine, pipeline, *paths, keep_output=True)

    def in_process(self, engine: str, pipeline: str, warm_up: Path, paths: list[Path], repeats: int = 5) -> list[float]:
        """Each file's seconds in a loaded engine: the best of several new processes."""
        runs = [self.worker(engine, pipeline, warm_up, *paths).output.split()[1:] for _ in range(repeats)]
        return [min(map(float, column)) for column in zip(*runs, strict=True)]
