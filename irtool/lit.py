"""Set-up for a lit suite. The whole of its `lit.cfg.py` can be `import irtool.lit; irtool.lit.configure(config)`."""

import os
import shlex
import sys
from importlib import import_module
from typing import Any


def configure(config: Any) -> None:
    """Make `.mlir` files tests, in which `tf-opt`, `irtool`, `FileCheck`, `not` and `%python` work.

    `FileCheck` is the `filecheck` package, or the program that the environment variable FILECHECK names.
    """
    config.test_format = import_module("lit.formats").ShTest()  # Its own shell has `not` built in.
    config.suffixes = {*config.suffixes, ".mlir"}
    config.excludes = {*config.excludes, "Inputs", "Output"}
    if config.name == "<unnamed>":
        config.name = "tf-opt"
    config.environment.update({name: value for name, value in os.environ.items() if name.startswith("PYTHON")})
    python = shlex.quote(sys.executable)
    tools = {
        "irtool": f"{python} -P -m irtool",
        "tf-opt": f"{python} -P -m irtool opt",
        "FileCheck": shlex.quote(file_check) if (file_check := os.getenv("FILECHECK")) else f"{python} -P -m filecheck",
        "%python": python,
    }
    config.substitutions += [
        (rf"(?<![^\s|;&(]){name}(?![^\s|;&)<>])", command.replace("\\", r"\\")) for name, command in tools.items()
    ]
