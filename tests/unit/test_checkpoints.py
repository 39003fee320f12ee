import mmap
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from irtool.checkpoints import Checkpoint, CheckpointError, CheckpointUnavailable, write_checkpoint
from irtool.checkpoints.table import read_table, table_bytes

# TensorFlow wrote this one, with two SaveV2 ops and MergeV2Checkpoints. "rows" and "columns" have a slice in each file.
SHARDED = Path(__file__).parent / "checkpoints/sharded"
ROWS = np.arange(400, dtype="i2").reshape(200, 2)


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(SHARDED.parent, tmp_path / "model")
    return tmp_path / "model/sharded"


def read_all(prefix):
    checkpoint = Checkpoint(prefix)
    checkpoint.check_files()
    keys = [key for key, entry in checkpoint.entries.items() if entry.dtype != "variant"]
    return {key: checkpoint.read(key).tolist() for key in keys}


def test_what_tensorflow_wrote_is_read():
    assert read_all(SHARDED) == {
        "columns": [[b"a", b"b", b"c"], [b"d", b"e", b"f"]],
        "flag": True,
        "narrow": [1, 0.5],
        "none": [],
        "odd": [1.5, -2],
        "rows": ROWS.tolist(),
        "words": [b"", b"a\0", b"x" * 200],
    }


def test_the_index_is_read_without_numpy():
    code = f"""import sys; from irtool.checkpoints import Checkpoint
print(Checkpoint({str(SHARDED)!r}).entries["narrow"][:3], "numpy" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "('narrow', 'bf16', (2,)) False\n"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [("200 2 0,70:-", ROWS[:70]), ("200 2 69,2:1,1", ROWS[69:71, 1:]), ("200 2 9,0:-", ROWS[:0])],
)
def test_a_slice_need_not_be_one_that_was_saved(spec, expected):
    np.testing.assert_array_equal(Checkpoint(SHARDED).read("rows", spec), expected, strict=True)


@pytest.mark.parametrize(
    ("key", "spec", "message"),
    [
        ("absent", "", "has no tensor 'absent'"),
        ("list", "", "does not read 'list', a variant"),
        ("rows", "100 2 0,70:-", r"has the shape \[200, 2\] in the checkpoint, not \[100, 2\]"),
        ("rows", "200 2 199,2:-", "is not a shape followed by a slice"),
        ("rows", "200 2 -", "is not a shape followed by a slice"),
    ],
)
def test_what_is_not_there_is_refused(key, spec, message):
    with pytest.raises(CheckpointError, match=message):
        Checkpoint(SHARDED).read(key, spec)


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


def test_only_unaligned_data_is_copied():
    checkpoint = Checkpoint(SHARDED)
    flag, odd = checkpoint.read("flag"), checkpoint.read("odd")
    assert is_mapped(flag) and not is_mapped(odd) and odd.flags.aligned
    assert not flag.flags.writeable and not odd.flags.writeable


def test_what_is_written_is_read_back(tmp_path):
    tensors = {
        "byte": np.int8(3),
        "turned": ROWS.T,
        "large": np.arange(200_000, dtype="f4"),
        "empty": np.zeros((0, 3), "c16"),
        "narrow": np.array([-3, 2], ml_dtypes.int4),
        "word": np.array(b"\0", object),
    }
    write_checkpoint(tmp_path / "new/c", iter(tensors.items()), {"byte": "qint8"})
    checkpoint = Checkpoint(tmp_path / "new/c")
    for key, array in tensors.items():
        np.testing.assert_array_equal(checkpoint.read(key), array, strict=True)
        assert [each for chunk in checkpoint.chunks(key) for each in chunk.tolist()] == array.reshape(-1).tolist()
    assert checkpoint.entries["byte"].dtype == "qint8" and is_mapped(checkpoint.read("large"))


@pytest.mark.parametrize("bad", [("a", np.ones(1)), ("", np.ones(1)), ("b", np.array(["text"]))])
def test_a_failed_write_leaves_the_old_files(tmp_path, bad):
    write_checkpoint(tmp_path / "c", {"old": np.ones(1)})
    with pytest.raises(CheckpointError):
        write_checkpoint(tmp_path / "c", [("a", np.zeros(2)), bad])
    assert read_all(tmp_path / "c") == {"old": [1]} and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("suffix", [".index", ".data-00001-of-00002"])
def test_files_that_are_not_at_hand_are_told_from_damage(copy, tmp_path, suffix):
    path = copy.with_suffix(suffix)
    path.rename(tmp_path / "outside")
    with pytest.raises(CheckpointUnavailable, match="there is no file"):
        read_all(copy)
    path.symlink_to(tmp_path / "outside")
    with pytest.raises(CheckpointUnavailable, match="leads out of the model's folder"):
        read_all(copy)
    assert Checkpoint(copy, folder=tmp_path).read("rows").shape == (200, 2)
    path.unlink()
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(CheckpointUnavailable, match="Git LFS pointer"):
        read_all(copy)
    path.write_bytes((tmp_path / "outside").read_bytes()[:-1])
    with pytest.raises(CheckpointError, match="cut short"):
        read_all(copy)


def mutated(data, generator):
    data = bytearray(data)
    place = generator.randrange(len(data) + 1)
    data[place : place + generator.choice([0, 1, 1, 1, 5])] = generator.choice(
        [b"", b"\0", b"\xff" * 9 + b"\1", generator.randbytes(1), generator.randbytes(1)]
    )
    return bytes(data)


def test_damaged_files_never_give_other_values(copy):
    generator, expected, refused = random.Random(0), read_all(copy), 0
    for path in sorted(copy.parent.glob("sharded.*")) * 80:
        data = path.read_bytes()
        path.write_bytes(mutated(data, generator))
        try:
            assert read_all(copy) == expected
        except CheckpointError:
            refused += 1
        path.write_bytes(data)
    assert refused > 150


def test_an_index_that_lies_under_good_checksums_is_refused_cleanly(copy):
    generator, index, refused = random.Random(0), copy.with_suffix(".index"), 0
    pairs = list(read_table(index.read_bytes()))
    for _ in range(int(os.environ.get("IRTOOL_FUZZ_RUNS", 400))):
        changed = [list(pair) for pair in pairs]
        pair, side = generator.choice(changed), generator.random() < 0.9
        pair[side] = mutated(pair[side], generator)
        index.write_bytes(table_bytes(map(tuple, changed)))
        try:
            read_all(copy)
        except CheckpointError:
            refused += 1
    assert refused > 250
