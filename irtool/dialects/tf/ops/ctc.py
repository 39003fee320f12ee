"""Connectionist temporal classification: its loss, and its decoders."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.activations import log_probabilities
from irtool.dialects.tf.ops.checks import (
    checked,
    kernel_only,
    require_lengths,
)
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import Known, with_dense_shape
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, at_most, require, same
from irtool.values import Array, NoValues, Runtime, ctc, fail_unless, np


@kernel_only
def _require_steps(inputs: Tensor, *others: Tensor) -> None:
    """The last operand has the length of each sequence."""
    require(at_most(1, inputs.dim(0)), "There must be at least one step")
    require_lengths(others[-1], inputs.dim(0))


rule("CTCLoss CTCLossV2")(checked(fixed("[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]"), _require_steps))
rule("CTCGreedyDecoder")(checked(fixed("[?,b,?] [b] -> [?,2] [?] [2] [b,1]"), _require_steps))


@rule("CTCBeamSearchDecoder")
def beam_search(inputs: Tensor, sequence_length: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    batch = same(inputs.dims(3)[1], *sequence_length.dims(1))
    require_lengths(sequence_length, inputs.dim(0))
    paths = len(result_dtypes) // 3
    return [*sparse_tensors(paths, 2), (batch, paths)]


@partial_values("CTCGreedyDecoder")
def known_decoded_rows(inputs: Tensor, sequence_length: Tensor) -> Known:
    return [*with_dense_shape((inputs.dim(1), UNKNOWN)), None]


def _sequences(logits: Array, lengths: Array) -> list[Array]:
    fail_unless(logits.size, "The inputs must not be empty")
    fail_unless(((lengths >= 0) & (lengths <= len(logits))).all(), f"A length is not in [0, {len(logits)}]")
    return [logits[:length, index] for index, length in enumerate(lengths)]


def _without_repeats(labels: Array) -> Array:
    return labels[np.diff(labels, prepend=-1) != 0]


def _sparse(rows: Sequence[Array]) -> list[Array]:
    """The indices, the values and the shape of a sparse matrix whose rows start with these."""
    lengths = np.array([*map(len, rows)])
    indices = np.argwhere(np.arange(lengths.max()) < lengths[:, None])
    return [indices, np.concatenate(rows), np.array([len(rows), lengths.max()])]


@values("CTCLoss")
def losses(
    logits: Array,
    indices: Array,
    labels: Array,
    lengths: Array,
    *,
    preprocess_collapse_repeated: bool,
    ctc_merge_repeated: bool,
    ignore_longer_outputs_than_inputs: bool,
) -> list[Array]:
    fail_unless(indices.shape[1] == 2 and (indices >= 0).all(), "The labels must be a sparse matrix")
    owners, blank = indices[:, 0], logits.shape[2] - 1
    fail_unless((owners < len(lengths)).all(), "A label belongs to no sequence")
    fail_unless(
        (np.diff(owners * (indices.max(initial=0) + 1) + indices[:, 1]) > 0).all(), "The labels are out of order"
    )
    fail_unless((labels >= 0).all(), "A label is negative")
    loss, gradient = np.zeros(len(lengths)), np.zeros_like(logits)
    for index, sequence in enumerate(_sequences(logits, lengths)):
        own = labels[owners == index]
        own = _without_repeats(own) if preprocess_collapse_repeated else own
        wanted = own[own < blank]
        fail_unless((own[: len(wanted)] < blank).all(), "A label follows a blank")
        fail_unless(len(own), f"Sequence {index} has no labels")
        if len(own) > len(sequence) and ignore_longer_outputs_than_inputs:
            continue
        fail_unless(len(wanted) <= len(sequence), "Not enough time for target transition sequence")
        if not len(wanted):
            raise NoValues("with only blanks for labels")
        logs = log_probabilities(sequence.astype(float))
        found = ctc.loss_and_gradient(logs, wanted, merges_repeats=ctc_merge_repeated)
        loss[index], gradient[: len(sequence), index] = found
    return [loss, gradient]


@values("CTCGreedyDecoder")
def likeliest_path(logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int) -> list[Array]:
    classes, sequences = logits.shape[2], _sequences(logits, lengths)
    fail_unless(-classes <= blank_index < classes, "blank_index is not a class")
    paths = [_without_repeats(each.argmax(1)) if merge_repeated else each.argmax(1) for each in sequences]
    costs = np.array([[-each.max(1).sum()] for each in sequences])
    return [*_sparse([path[path != blank_index % classes] for path in paths]), costs]


@values("CTCBeamSearchDecoder")
def likeliest_labels(
    logits: Array, lengths: Array, *, beam_width: int, merge_repeated: bool, result_dtypes: list[str], runtime: Runtime
) -> list[Array]:
    count = len(result_dtypes) // 3
    logs = [log_probabilities(each.astype(float)) for each in _sequences(logits, lengths)]
    if np.isnan(np.concatenate(logs)).any():
        raise NoValues("with logits that are not numbers")
    beams = [ctc.best_prefixes(each, beam_width, runtime.count_steps)[:count] for each in logs]
    fail_unless(min(map(len, beams)) == count, "The beam has fewer paths than top_paths")
    paths = [[np.array(prefix.labels(), int) for prefix in same_rank] for same_rank in zip(*beams, strict=True)]
    tensors = [_sparse([*map(_without_repeats, rows)] if merge_repeated else rows) for rows in paths]
    totals = np.array([[prefix.total for prefix in beam] for beam in beams])
    return [*[part for parts in zip(*tensors, strict=True) for part in parts], totals]
