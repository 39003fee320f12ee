"""An index of families only saves time: whatever it says, an op gets the function that its family registers."""

import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest

ROOT = Path(__file__).absolute().parents[2]
NEW_RULE = '\n\n@rule("BrandNew")\ndef brand_new(x: Tensor) -> Shape:\n    return (7,)\n'
QUESTION = """
import irtool
from irtool.opdefs.parts import rule
print(irtool.__file__, *[getattr(rule.find(f"tf.{op}"), "__name__", None) for op in ("MatMul", "BrandNew", "Missing")])
"""


@pytest.mark.parametrize("index", ["out of date", "written anew", "missing"])
def test_a_rule_is_added_by_editing_one_file(tmp_path, index):
    package = copytree(ROOT / "irtool", tmp_path / "irtool", ignore=ignore_patterns("__pycache__", "*.so", "index.tsv"))
    rules = package / "dialects/tf/ops"
    write_index = [sys.executable, "-m", "irtool.opdefs.indexing"]
    if index == "out of date":
        subprocess.run(write_index, cwd=tmp_path, check=True)
    with open(rules / "matmul.py", "a") as family:
        family.write(NEW_RULE)
    if index == "written anew":
        subprocess.run(write_index, cwd=tmp_path, check=True)
        assert "tf.BrandNew\trule=matmul\n" in (rules / "index.tsv").read_text()
    answer = subprocess.run([sys.executable, "-c", QUESTION], cwd=tmp_path, stdout=subprocess.PIPE, text=True).stdout
    assert answer.split() == [str(package / "__init__.py"), "matmul", "brand_new", "None"]
