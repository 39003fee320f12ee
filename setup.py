"""Indexes the families of ops, and compiles the modules that pyproject.toml lists with mypyc. Both only save time.

An editable install compiles nothing. IRTOOL_COMPILE=0 skips it for any other, and IRTOOL_COMPILE=1 makes a failure
to compile an error.
"""

import contextlib
import os
import platform
import subprocess
import sys
import tomllib
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

CHOICE = os.environ.get("IRTOOL_COMPILE")
COMPILED = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["tool"]["irtool"]["compiled"]
MYPY_OPTIONS = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports", "--no-site-packages"]


class IndexFamilies(build_py):
    def run(self) -> None:
        super().run()
        command = [sys.executable, "-B", "-m", "irtool.opdefs.indexing", "irtool.passes.compat.quirks"]
        subprocess.run(command, cwd="." if self.editable_mode else self.build_lib, check=True)


class CompileCore(build_ext):
    def run(self) -> None:
        self.extensions = []
        if self.editable_mode:
            return
        self.remove_extensions()  # An earlier build's would hide today's sources.
        try:
            self.distribution.ext_modules = self.translate()
            command = build_ext(self.distribution)
            command.build_lib, command.build_temp, command.force = self.build_lib, self.build_temp, True
            command.ensure_finalized()
            command.run()
        except (Exception, SystemExit) as error:
            if CHOICE == "1":
                raise
            self.warn(f"irtool will run as plain Python, since it could not be compiled: {error}")
            self.remove_extensions()

    def translate(self) -> list[Extension]:
        """It reads the copy in the build folder, where `passes` has its place inside `irtool`."""
        from mypyc.build import mypycify

        generated = os.path.abspath(self.build_temp)
        with contextlib.chdir(self.build_lib):
            # Little time is spent in the generated code itself, so more optimization would only slow the install.
            arguments = [*MYPY_OPTIONS, f"--cache-dir={os.devnull}", *COMPILED]
            return mypycify(arguments, opt_level="1", debug_level="0", target_dir=generated, group_name="irtool.core")

    def remove_extensions(self) -> None:
        for path in Path(self.build_lib).rglob("*"):
            if path.suffix in (".so", ".pyd"):
                path.unlink()


if CHOICE == "0" or platform.python_implementation() != "CPython":
    setup(cmdclass={"build_py": IndexFamilies})
else:
    # The real extensions are known only once the sources are translated. This one makes setuptools call for them.
    setup(ext_modules=[Extension("irtool.core", [])], cmdclass={"build_py": IndexFamilies, "build_ext": CompileCore})
