"""The files that are generated from the rules say what the rules say today."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]


def generated(module, expression):
    """In a process of its own, because other tests register rules."""
    code = f"from tools.{module} import *; print({expression}, end='')"
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_page_of_ops_is_current():
    page = (ROOT / "docs/ops.md").read_text()
    assert page == generated("generate_op_status", "page_text()"), "run tools/generate_op_status.py"
