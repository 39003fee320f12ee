"""The files that are generated from the rules say what the rules say today."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]


def generated(module, expression):
    """In a process of its own, because other tests register rules."""
    code = f"from tools.{module} import *; print({expression}, end='')"
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["rule", "evaluator", "quirk"])
def test_the_index_is_current(name):
    index = (ROOT / f"irtool/dialects/{name}s/index.tsv").read_text()
    assert index == generated("index_rules", f"index_text(registry.{name})"), "run tools/index_rules.py"


def test_the_page_of_ops_is_current():
    page = (ROOT / "docs/ops.md").read_text()
    assert page == generated("generate_op_status", "page_text()"), "run tools/generate_op_status.py"
