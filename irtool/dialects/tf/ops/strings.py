"""Strings and Unicode."""

from irtool.dialects.tf.ops.ragged import check_row_splits
from irtool.dialects.tf.ops.reductions import reduction
from irtool.dialects.tf.ops.segments import counted_segments
from irtool.opdefs.common_rules import fixed, scalars, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, broadcast, element_count, merge, require

rule("""
    AsString DecodeBase64 EncodeBase64 StaticRegexFullMatch StaticRegexReplace StringLength StringLower StringStrip
    StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper UnicodeScript
    UnicodeTranscode _TensorToHashBucketFast
""")(unchanged)
rule("StringSplit StringSplitV2")(fixed("[?] [] -> [?,2] [?] [2]"))
rule("StringNGrams")(fixed("[?] [n] -> [?] [n]"))
rule("ReduceJoin")(reduction)
rule("UnsortedSegmentJoin")(counted_segments)


@rule("RegexFullMatch RegexReplace")
def regex(input: Tensor, *patterns: Tensor) -> Shape:
    scalars(*patterns)
    return input.shape


@rule("StringFormat")
def format_tensors(inputs: list[Tensor], *, template: str, placeholder: str) -> Shape:
    places = template.count(placeholder) if placeholder else 0
    require(places == len(inputs), f"The template has {places} placeholders, but there are {len(inputs)} inputs")
    return ()


@rule("StringJoin")
def join(inputs: list[Tensor]) -> Shape:
    """Scalars go with any shape."""
    shapes = [input.shape for input in inputs if input.rank != 0]
    return merge(*shapes) if shapes else ()


@rule("Substr")
def substring(input: Tensor, pos: Tensor, length: Tensor) -> Shape:
    return broadcast(input.shape, merge(pos.shape, length.shape))


@rule("UnicodeDecode UnicodeDecodeWithOffsets")
def unicode_decode(input: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    return [(element_count(input.shape) + 1,), *[(UNKNOWN,)] * (len(result_dtypes) - 1)]


@rule("UnicodeEncode")
def unicode_encode(values: Tensor, splits: Tensor) -> Shape:
    check_row_splits([splits], values.dims(1)[0])
    return (splits.dims(1)[0] - 1,)
