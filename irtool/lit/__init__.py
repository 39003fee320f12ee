"""Set-up for a lit suite. The whole of its `lit.cfg.py` can be `import irtool.lit; irtool.lit.configure(config)`."""

import os
import shlex
import sys
from importlib import import_module
from typing import Any

_PYTHON = shlex.quote(sys.executable)
TOOLS = {"irtool": f"{_PYTHON} -P -m irtool", "tf-opt": f"{_PYTHON} -P -m irtool opt", "%python": _PYTHON}


def configure(config: Any) -> None:
    """Make `.mlir` files tests, in which `tf-opt`, `irtool`, `FileCheck`, `not` and `%python` work.

    `FileCheck` is the `filecheck` package, or the program that the environment variable FILECHECK names.
    """
    config.test_format = import_module("lit.formats").ShTest()  # lit's own shell has `not` built in.
    config.suffixes = {*config.suffixes, ".mlir"}
    config.excludes = {*config.excludes, "Inputs", "Output"}
    if config.name == "<unnamed>":
        config.name = "tf-opt"
    config.environment.update(
        {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "COVERAGE_"))}
    )
    file_check = shlex.quote(program) if (program := os.getenv("FILECHECK")) else f"{_PYTHON} -P -m filecheck"
    tools = {**TOOLS, "FileCheck": file_check}
    config.substitutions += [(as_command(name), command.replace("\\", r"\\")) for name, command in tools.items()]


def as_command(name: str) -> str:
    """A regular expression for `name` as a whole word of a shell command."""
    return rf"(?<![^\s|;&(]){name}(?![^\s|;&)<>])"
