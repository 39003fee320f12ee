"""The page of ops may lag behind a new rule, but it never claims one that is missing."""

import re
from pathlib import Path

from irtool.opdefs.parts import rule

PAGE = Path(__file__).absolute().parents[2] / "docs" / "ops.md"


def test_each_op_that_the_page_lists_with_a_rule_has_one():
    section = PAGE.read_text().split("\n## Rule\n")[1].split("\n## ")[0]
    listed = re.findall(r"`(\w+)`", section)
    assert len(listed) > 1500
    assert [op for op in listed if not rule.find(f"tf.{op}")] == []
