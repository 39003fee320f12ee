"""Indexes the families of ops, and compiles the modules that pyproject.toml lists with mypyc. Both only save time.

An editable install compiles nothing. IRTOOL_COMPILE=0 skips it for any other, and IRTOOL_COMPILE=1 makes a failure
to compile an error.
"""

import ast
import contextlib
import os
import platform
import re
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


def restore_docstrings(generated: Path) -> None:
    """mypyc drops docstrings, and the signatures whose defaults are not literals. Put them into its C, for `help()`."""
    docs = {}
    for source in map(Path, COMPILED):
        parts = source.with_suffix("").parts
        for names, doc in documented(ast.parse(source.read_bytes()).body):
            # A name in C starts with as much of its module's path as makes it unique.
            docs.update({"___".join((*parts[start:], *names)): doc for start in range(len(parts))})

    def restored(match: re.Match[str]) -> str:
        doc = docs.get(match["name"])
        return match["head"] + '"{}"'.format("".join(f"\\{byte:03o}" for byte in doc.encode())) if doc else match[0]

    heads = [
        r"\(PyCFunction\)CPyPy_(?P<name>\w+),\s+[A-Z_| ]+, PyDoc_STR\(",
        r"PyTypeObject CPyType_(?P<name>\w+)_template_ = \{[^}]*?\.tp_doc = PyDoc_STR\(",
    ]
    for path in generated.rglob("__native*.c"):
        text = path.read_text("utf-8")
        for head in heads:
            text = re.sub(rf'(?P<head>{head})(?:NULL|"(?:[^"\\]|\\.)*")', restored, text)
        path.write_text(text, "utf-8")


def documented(body: list[ast.stmt], owner: tuple[str, ...] = ()):
    """Each public function, class and method, with its documentation in the form that CPython reads."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            signature = ""
            if isinstance(node, ast.FunctionDef):
                signature = re.sub(r"^self\b", "$self", parameters(node))
            else:
                yield from documented(node.body, (node.name,))
                for constructor in (each for each in node.body if getattr(each, "name", "") == "__init__"):
                    signature = re.sub(r"^self(, /)?(, )?", "", parameters(constructor))
            yield (*owner, node.name), f"{node.name}({signature})\n--\n\n{ast.get_docstring(node) or ''}"


def parameters(function: ast.FunctionDef) -> str:
    """A signature in C can have no annotations, and only literal defaults."""
    arguments = function.args
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    for defaults in (arguments.defaults, arguments.kw_defaults):
        defaults[:] = [each if each is None or is_literal(each) else ast.Constant(...) for each in defaults]
    return ast.unparse(arguments)


def is_literal(default: ast.expr) -> bool:
    """An empty tuple counts, since the default of a pass's option says what kind it is."""
    return isinstance(default, ast.Constant) or ast.unparse(default) == "()"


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
            extensions = mypycify(
                arguments, opt_level="1", debug_level="0", target_dir=generated, group_name="irtool.core"
            )
            restore_docstrings(Path(generated))
        return extensions

    def remove_extensions(self) -> None:
        for path in Path(self.build_lib).rglob("*"):
            if path.suffix in (".so", ".pyd"):
                path.unlink()


if CHOICE == "0" or platform.python_implementation() != "CPython":
    setup(cmdclass={"build_py": IndexFamilies})
else:
    # The real extensions are known only once the sources are translated. This one makes setuptools call for them.
    setup(ext_modules=[Extension("irtool.core", [])], cmdclass={"build_py": IndexFamilies, "build_ext": CompileCore})
