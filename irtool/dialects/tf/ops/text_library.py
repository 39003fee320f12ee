"""The ops of the `tensorflow_text` library with which BERT's preprocessing splits strings into rows of tokens."""

from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, data_decides

_TOKENS = (UNKNOWN,)

rule("CaseFoldUTF8 NormalizeUTF8")(unchanged)


@rule("RegexSplitWithOffsets")
def regex_split(texts: Tensor, delimiters: Tensor, kept_delimiters: Tensor) -> list[Shape]:
    return [_TOKENS, _TOKENS, _TOKENS, (texts.dims(1)[0] + 1,)]


@rule("WordpieceTokenizeWithOffsets")
def wordpieces(words: Tensor, vocabulary: Tensor, *, output_row_partition_type: str = "row_lengths") -> list[Shape]:
    data_decides()
    (count,) = words.dims(1)
    return [_TOKENS, (count + 1 if output_row_partition_type == "row_splits" else count,), _TOKENS, _TOKENS]
