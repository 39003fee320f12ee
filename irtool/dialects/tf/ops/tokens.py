"""Splitting strings into tokens, and joining tokens into n-grams."""

import re
from collections.abc import Callable
from itertools import chain, pairwise

from irtool.dialects.tf.ops.sparse_checks import Known, with_dense_shape
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import UNKNOWN, Tensor
from irtool.values import Array, Runtime, fail_unless, np
from irtool.values.rows import row_lengths, sparse_layout, splits_of
from irtool.values.texts import encoded, string_array

rule("StringSplit StringSplitV2")(fixed("[?] [] -> [?,2] [?] [2]"))


@partial_values("StringSplit StringSplitV2")
def known_rows(input: Tensor, separator: Tensor) -> Known:
    return with_dense_shape((input.dim(0), UNKNOWN))


def _tokens(texts: Array, split: Callable[[bytes], list[bytes]]) -> list[Array]:
    rows = [*map(split, texts.tolist())]
    indices, dense_shape = sparse_layout([*map(len, rows)])
    return [indices, string_array(chain.from_iterable(rows)), dense_shape]


@values("StringSplit")
def split_at_bytes(texts: Array, delimiters: Array, *, skip_empty: bool) -> list[Array]:
    """With no delimiter, each byte is a token."""
    if not delimiters.item():
        return _tokens(texts, re.compile(b".", re.DOTALL).findall)
    split = re.compile(b"[%s]" % re.escape(delimiters.item())).split
    return _tokens(texts, lambda text: [token for token in split(text) if token or (text and not skip_empty)])


@values("StringSplitV2")
def split_at_separator(texts: Array, separator: Array, *, maxsplit: int) -> list[Array]:
    """With no separator, runs of white space divide the tokens."""

    def split(text: bytes) -> list[bytes]:
        if maxsplit == 0:
            return [text]
        tokens = text.split(separator.item() or None, maxsplit)
        # What follows the last split that is allowed is a token, even if it is empty.
        return [*tokens, b""] if not separator.item() and len(tokens) == maxsplit else tokens

    return _tokens(texts, split)


rule("StringNGrams")(fixed("[?] [n] -> [?] [n]"))


@values("StringNGrams")
def ngrams(
    tokens: Array,
    splits: Array,
    *,
    separator: str,
    ngram_widths: tuple[int, ...],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
    runtime: Runtime,
) -> list[Array]:
    fail_unless(min(ngram_widths, default=1) > 0, "ngram_widths must contain positive values")
    if splits.size:
        row_lengths(splits, tokens.size)
    if not tokens.size or not splits.size:
        return [np.full_like(tokens, b""), np.zeros_like(splits)]
    join = encoded(separator).join

    def padded(row: list[bytes], count: int) -> list[bytes]:
        runtime.reserve(count * (count + len(row)) * (len(left_pad + right_pad) + 2 * len(separator) + 1))
        return [encoded(left_pad)] * count + row + [encoded(right_pad)] * count

    def ngrams_of(row: list[bytes]) -> list[bytes]:
        found = []
        for width in ngram_widths:
            words = padded(row, width - 1 if pad_width < 0 else min(pad_width, width - 1))
            found += [join(words[start : start + width]) for start in range(len(words) - width + 1)]
        if found or not row or not preserve_short_sequences:
            return found
        fail_unless(pad_width >= 0, "Pad width should be >= 0 when preserve_short_sequences is True")
        return [join(padded(row, pad_width))]

    rows = [ngrams_of(tokens[start:stop].tolist()) for start, stop in pairwise(splits.tolist())]
    return [string_array(chain.from_iterable(rows)), splits_of([*map(len, rows)])]
