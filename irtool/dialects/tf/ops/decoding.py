"""Decoding CSV, raw bytes, tensors and protocol buffers."""

import re

from irtool.dialects.tf.ops.array_misc import byte_width
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import scalar, scalars, unchanged, unknown
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import (
    UNKNOWN,
    Shape,
    Tensor,
    at_most,
    concat,
    data_decides,
    divisible,
    element_count,
    merge,
    require,
    require_to_run,
    subshape,
)
from irtool.values import Array, NoValues, OpFails, Runtime, fail_unless, np, numpy_dtype
from irtool.values.dense import DENSE
from irtool.values.numerals import parsed_numbers
from irtool.values.texts import encoded, mapped, string_array

_WINDOW_BITS = {"ZLIB": 15, "GZIP": 31}
_CHUNK_BYTES = 1 << 24

rule("DecodeCompressed")(unchanged)
rule("ParseTensor")(unknown)
rule("SerializeTensor")(scalar)


@rule("DecodeCSV")
def decode_csv(records: Tensor, defaults: list[Tensor]) -> Shape:
    for default in defaults:
        require(
            at_most(element_count(default.at_most(1)), 1),
            "Shape of a default must be a length-0 or length-1 vector, or a scalar",
        )
    data_decides()
    return records.shape


@values("DecodeCSV")
def decode_csv_values(
    records: Array,
    defaults: list[Array],
    *,
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: tuple[int, ...],
    result_dtypes: list[str],
) -> list[Array]:
    delimiter = encoded(field_delim)
    fail_unless(len(delimiter) == 1, "field_delim should be only 1 char")
    fail_unless([*select_cols] == sorted({*select_cols} - {-1}), "select_cols should be strictly increasing indices")
    rows = [_fields(record, delimiter, use_quote_delim, select_cols) for record in records.flat]
    fail_unless(all(len(row) == len(defaults) for row in rows), f"Each record must have {len(defaults)} fields")
    columns = []
    for position, (default, dtype) in enumerate(zip(defaults, result_dtypes, strict=True)):
        texts = string_array([row[position] for row in rows])
        is_given = mapped(lambda text: text not in (b"", encoded(na_value)), texts).astype(bool)
        fail_unless(default.size or is_given.all(), f"Field {position} is required but missing in a record")
        column = np.resize(default, len(rows))
        column[is_given] = texts[is_given] if dtype == "string" else parsed_numbers(texts[is_given], dtype)
        columns.append(column.reshape(records.shape))
    return columns


def _fields(record: bytes, delimiter: bytes, has_quotes: bool, selected: tuple[int, ...]) -> list[bytes]:
    """Line breaks are skipped where a field would start. What follows the last selected field is not read."""
    end = re.escape(delimiter)
    quoted, plain = (rb'"((?:[^"]|"")*)"', b'"') if has_quotes else (rb"(?!)()", b"")
    field = re.compile(rb"(?:%s|([^%s%s\r\n]*))(?:%s|\Z)" % (quoted, plain, end, end))
    fields: list[bytes] = []
    start = 0
    while start < len(record) and not (selected and len(fields) > selected[-1]):
        if record[start] in b"\r\n":
            start += 1
        elif found := field.match(record, start):
            fields.append(found[2] if found[1] is None else found[1].replace(b'""', b'"'))
            start = found.end()
        else:
            raise OpFails(f"Field {len(fields)} of a record has a stray quote or line break")
    fields += [b""] * record.endswith(delimiter)
    return [fields[column] for column in selected if column < len(fields)] if selected else fields


@rule("DecodeRaw")
def decode_raw(bytes: Tensor) -> Shape:
    data_decides()
    return concat(bytes.shape, (UNKNOWN,))


@values("DecodeRaw")
@exact_dtypes
def decode_raw_values(texts: Array, *, little_endian: bool, result_dtypes: list[str]) -> Array:
    dtype, lengths = numpy_dtype(result_dtypes[0]), {*map(len, texts.flat)} or {0}
    fail_unless(len(lengths) == 1, "DecodeRaw requires input strings to all be the same size")
    count, rest = divmod(lengths.pop(), dtype.itemsize)
    fail_unless(not rest, f"The length of the input is not a multiple of {dtype.itemsize}")
    numbers = np.frombuffer(b"".join(texts.flat), dtype).reshape(*texts.shape, count)
    return numbers if little_endian else numbers.byteswap()


@rule("DecodePaddedRaw")
def decode_padded(input_bytes: Tensor, fixed_length: Tensor, *, out_type: str) -> Shape:
    scalars(fixed_length)
    length, width = checked_size(fixed_length.scalar(), "fixed_length"), byte_width(out_type)
    require_to_run(at_most(1, length), "fixed_length must be positive")
    require_to_run(divisible(length, width), "fixed_length ({}) must be a multiple of {} bytes", length, width)
    return concat(input_bytes.shape, (length // width,))


@values("DecodePaddedRaw")
@exact_dtypes
def decode_padded_values(texts: Array, length: Array, *, little_endian: bool, results: list[Tensor]) -> Array:
    if not texts.size:
        return np.empty(DENSE.sizes(results[0]))
    padded = mapped(lambda text: text[:length].ljust(length, b"\0"), texts)
    return decode_raw_values(padded, little_endian=little_endian, result_dtypes=[results[0].dtype])


@values("DecodeCompressed")
def decompress(texts: Array, *, compression_type: str, runtime: Runtime) -> Array:
    import zlib

    fail_unless(compression_type in ("", *_WINDOW_BITS), "Only ZLIB, GZIP or NONE are supported compressions")
    total = 0

    def inflate(text: bytes) -> bytes:
        nonlocal total
        stream, chunks = zlib.decompressobj(_WINDOW_BITS[compression_type]), []
        while chunk := stream.decompress(text, _CHUNK_BYTES):
            chunks.append(chunk)
            runtime.reserve(2 * (total := total + len(chunk)))
            text = stream.unconsumed_tail
        if not stream.eof or stream.unused_data:
            raise NoValues("with a stream that is cut short, or followed by more")
        return b"".join(chunks)

    try:
        return mapped(inflate, texts) if compression_type else texts
    except zlib.error as error:
        raise OpFails(str(error)) from None


@values("ParseTensor")
@exact_dtypes
def parse_tensor(serialized: Array, *, result_dtypes: list[str]) -> Array:
    from irtool.formats.graphdef.tensors import parsed_tensor

    fail_unless(serialized.ndim == 0, "Expected `serialized` to be a scalar")
    return parsed_tensor(serialized.item(), result_dtypes[0])


@values("SerializeTensor")
@exact_dtypes
def serialize_tensor(x: Array, *, operand_dtypes: list[str]) -> bytes:
    from irtool.formats.graphdef.tensors import serialized_tensor

    return serialized_tensor(x, operand_dtypes[0])


@rule("DecodeProtoV2")
def decode_proto(bytes: Tensor, *, output_types: tuple[str, ...]) -> list[Shape]:
    return [concat(bytes.shape, (len(output_types),)), *[concat(bytes.shape, (UNKNOWN,))] * len(output_types)]


@rule("EncodeProto")
def encode_proto(sizes: Tensor, values: list[Tensor]) -> Shape:
    return merge(*[subshape(value.at_least(1), 0, -1) for value in values])
