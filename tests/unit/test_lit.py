"""Each file of the lit suite as a pytest test. One run of lit, on all cores, serves those that are selected."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = sorted(
    path.relative_to(ROOT).as_posix() for path in (ROOT / "tests/lit").rglob("*.mlir") if "Inputs" not in path.parts
)


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    selected = [item.callspec.params["file"] for item in request.session.items if item.originalname == "test_lit_file"]
    report = tmp_path_factory.mktemp("lit") / "report.json"
    command = [sys.executable, "-c", "from lit.main import main; main()", "-v", "-o", report, *selected]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert report.exists(), done.stderr
    return {test["name"].removeprefix("irtool :: "): test for test in json.loads(report.read_text())["tests"]}


@pytest.mark.parametrize("file", FILES)
def test_lit_file(results, file):
    assert results[file]["code"] == "PASS", results[file]["output"]
