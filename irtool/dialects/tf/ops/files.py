"""Readers, files, checkpoints and summaries."""

from functools import partial

from irtool.opdefs.common_rules import fixed, scalar, unknown
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Element, Shape, Tensor, require, same
from irtool.values import Array, OpFails, Runtime, fail_unless, numpy_dtype
from irtool.values.state import Deferred

rule("""
    AudioSummary AudioSummaryV2 FixedLengthRecordReaderV2 HistogramSummary IdentityReaderV2 ImageSummary MergeSummary
    ReaderNumRecordsProduced ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted ReaderNumWorkUnitsCompletedV2
    ReaderRead ReaderReadV2 ReaderSerializeState ReaderSerializeStateV2 ScalarSummary SummaryWriter TFRecordReaderV2
    TensorSummary TensorSummaryV2 TextLineReaderV2 WholeFileReaderV2
""")(scalar)
rule("FixedLengthRecordReader IdentityReader LMDBReader TFRecordReader TextLineReader WholeFileReader")(fixed("-> [2]"))
rule("ReadFile ShardedFilename ShardedFilespec")(fixed("[] [] [] -> []"))
rule("ReaderReadUpTo ReaderReadUpToV2")(fixed("* * [] -> [?]"))
rule("MatchingFiles")(fixed("-> [?]"))
rule("DTensorRestoreV2 Restore")(unknown)


@rule("RecordInput")
def record_input(*, batch_size: int) -> Shape:
    return (batch_size,)


@rule("GenerateVocabRemapping")
def vocabulary_remapping(new_file: Tensor, old_file: Tensor, *, num_new_vocab: int) -> list[Shape]:
    return [(num_new_vocab,), ()]


@rule("LoadAndRemapMatrix")
def remapped_matrix(*operands: Tensor, num_rows: int, num_cols: int) -> Shape:
    return (num_rows, num_cols)


@rule("RestoreSlice")
def restore_slice(pattern: Tensor, name: Tensor, spec: Tensor) -> Shape:
    return _slice_shape(*(spec.value or (UNKNOWN,)))


@rule("RestoreV2")
def restore(prefix: Tensor, names: Tensor, specs: Tensor, *, result_dtypes: list[str]) -> list[Shape] | None:
    for vector in (names, specs):
        same(vector.dims(1)[0], len(result_dtypes))
    return None if specs.value is None else list(map(_slice_shape, specs.value))


@values("RestoreV2")
def restored(
    prefix: Array, names: Array, specs: Array, *, result_dtypes: list[str], runtime: Runtime
) -> list[Deferred]:
    checkpoint = runtime.checkpoint(prefix.item())
    tensors = []
    for name, spec, dtype in zip(names, specs, result_dtypes, strict=True):
        key, part = name.decode("utf-8", "surrogateescape"), spec.decode("utf-8", "surrogateescape")
        entry, ranges = checkpoint.locate(key, part)
        fail_unless(entry.dtype == dtype, f"the checkpoint holds '{key}' as {entry.dtype}, not as {dtype}")
        tensors.append(Deferred(tuple(map(len, ranges)), numpy_dtype(dtype), partial(checkpoint.read, key, part)))
    return tensors


@values("MergeV2Checkpoints Save SaveSlices SaveV2 WriteFile")
def refuse_to_write(*operands: Array) -> None:
    raise OpFails("a run writes no file")


@values("ReadFile")
def read_file(path: Array, *, runtime: Runtime) -> bytes:
    with runtime.open(path.item()) as file:
        return file.read()


@values("ShardedFilename")
def shard_name(base: Array, shard: Array, count: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (base.item(), shard.item(), count.item())


@values("ShardedFilespec")
def shard_pattern(base: Array, count: Array) -> bytes:
    return b"%s-?????-of-%05d" % (base.item(), count.item())


def _slice_shape(spec: Element) -> Shape:
    """`4 5 0,2:-` is two rows from row 0, and all columns, of a 4 by 5 tensor. An empty one is the whole of any."""
    if not isinstance(spec, str) or not spec:
        return None
    *sizes, slices = spec.split()
    extents = slices.split(":")
    require(len(extents) == len(sizes), f"Invalid shape and slice specification: {spec[:80]}")
    return tuple(
        int(size if extent == "-" else extent.split(",")[1]) for size, extent in zip(sizes, extents, strict=True)
    )
