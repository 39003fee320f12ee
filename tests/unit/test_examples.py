"""irtool agrees with what TensorFlow and JAX gave for the rows in `examples/`. `docs/testing.md` has their format."""

import sys
from pathlib import Path

import pytest

# Last, so that an installed irtool comes before the checkout's.
sys.path.append(str(Path(__file__).absolute().parents[2]))

from tools.examples.checks import fault_of
from tools.examples.rows import FOLDER, read_rows

FILES = sorted(FOLDER.glob("*/*.txt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_rows(path):
    faults = [f"{path.name}:{row.line}: {row.call}\n    {fault}" for row in read_rows(path) if (fault := fault_of(row))]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
