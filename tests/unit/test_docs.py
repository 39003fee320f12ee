"""Runs the examples in the README and under docs/.

The fenced blocks of a page run in order, in a scratch folder that holds a copy of examples/:

- `file=NAME` after the language writes the block to that file; if the file exists, it must be the same.
- `console`: each `$ command` must print the lines below it, where `...` matches anything. It may fail only if
  those lines say "error".
- `python` is executed and `pycon` is a doctest, in one namespace. `mlir` must parse.
- `sh` is for commands that need the network, TensorFlow or minutes. It and the languages of fragments are not run.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import irtool

ROOT = Path(__file__).absolute().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\S*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(text):
    assert text.startswith("$ ")
    for command, shown in COMMAND.findall(text):
        done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert doctest.OutputChecker().check_output(shown, done.stdout, LOOSELY), f"$ {command}\n{done.stdout}"
        assert done.returncode == 0 or "error" in shown, f"$ {command}\nexited with {done.returncode}"


def run_page(page):
    namespace = {"__name__": "page"}
    for language, file, text in BLOCK.findall(page.read_text()):
        if file and Path(file).exists():
            assert Path(file).read_text() == text, f"the page and {file} differ"
        elif file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(text)
        elif language == "console":
            run_console(text)
        elif language == "python":
            exec(text, namespace)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(text, namespace, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=LOOSELY).run(session, clear_globs=False).failed
            namespace = session.globs
        elif language == "mlir":
            irtool.parse(text)
        else:
            assert language in ("sh", "text", "json", "toml", "yaml"), f"a block has the language '{language}'"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    # In a process of its own, because pages register rules and passes.
    done = subprocess.run(
        [sys.executable, __file__, page], cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
