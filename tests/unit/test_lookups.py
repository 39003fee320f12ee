"""Searches that are built for speed, against the plain way to get the same answer."""

import random

from irtool import ir
from irtool.opdefs.op_table import OpTable


def test_lines_and_columns_of_a_long_text():
    lengths = random.Random(0).choices([0, 1, 70, 1023, 1024, 3000], k=40)
    text = "\n".join("x" * length for length in lengths)
    source = ir.Source("long", text, first_line=5)
    for position in [*range(0, len(text), 97), *range(0, len(text), 1024), len(text)]:
        *lines_before, start = text[:position].split("\n")
        assert source.line_and_column(position) == (5 + len(lines_before), len(start) + 1)


def test_a_row_is_found_by_its_whole_name_in_any_order(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("# heading\ntf.AddV2\tlong\ntf.Add\tshort\tmore\ntf.Abs\n")
    table = OpTable(str(path))
    assert table.ops() == ["tf.AddV2", "tf.Add", "tf.Abs"]
    assert [table.row(op) for op in table.ops()] == ["long", "short\tmore", ""]
    assert [table.row(op) for op in ("", "tf.Ad", "tf.AddV", "tf.Z")] == [None] * 4
