"""TensorFlow's protocol buffers, read from files."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, message_factory, text_format
from google.protobuf.message import DecodeError

from irtool import ir
from irtool.formats.format import Content, file_error
from irtool.formats.graphdef.kinds import binary_kind, holds_a_node, is_other_text
from irtool.formats.graphdef.wire import Contents

Message = Any
"""The message classes are made at run time, so type checkers know nothing of their fields."""

SCHEMA_PATH = os.path.join(os.path.dirname(__file__), "schema.binpb")

_LONGEST_COMPLAINT = 300
_PIECE = 1 << 13
_ESCAPE = re.compile(r"\\(?<!\\\\)")  # A backslash that does not follow another.
_ESCAPED_BYTES = {0xDC00 + byte: f"\\{byte:o}" for byte in range(0x80, 0x100)}


class GraphError(Exception):
    """A fault in the graph. `position` is an offset into its text, or -1. `node` is the one at fault, if any."""

    def __init__(self, message: str, position: int = -1, node: str | None = None) -> None:
        self.message, self.position, self.node = message, position, node


@cache
def _pool() -> descriptor_pool.DescriptorPool:
    """A pool of our own, so that TensorFlow can be loaded in the same process."""
    pool = descriptor_pool.DescriptorPool()
    with open(SCHEMA_PATH, "rb") as schema:
        for file in descriptor_pb2.FileDescriptorSet.FromString(schema.read()).file:
            pool.Add(file)
    return pool


@cache
def message_class(kind: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"tensorflow.{kind}"))


def new_message(kind: str) -> Message:
    return message_class(kind)()


def read_message(content: Content, kind: str, contents: Contents | None = None) -> Message:
    """The large tensors of a mapped file go to `contents`."""
    message, source = new_message(kind), content.source
    try:
        if source.text:
            text_format.ParseLines(_lines(source.text), message, descriptor_pool=_pool())  # type: ignore[attr-defined]
        else:
            _parse(message, content.data, contents)
    except DecodeError:
        problem = "it is truncated, corrupt or nested too deeply"
        raise file_error(source.name, f"the file is not a binary {kind}: {problem}") from None
    except RecursionError:
        raise file_error(source.name, f"the {kind} is nested too deeply") from None
    except (text_format.ParseError, ValueError) as error:
        raise _text_error(source, kind, str(error)) from None
    return message


def _parse(message: Message, data: bytes | memoryview, contents: Contents | None) -> None:
    if contents and isinstance(data, memoryview):
        try:
            data = contents.take_from(data, message.DESCRIPTOR.name)
        except ValueError:
            raise DecodeError from None
    message.ParseFromString(data)


def _lines(text: str) -> Iterator[str]:
    """The lines, one at a time, with each long string cut into adjacent ones, which mean the same.

    protobuf matches a string with a regular expression that keeps a state for each escape: 30 MB of weights in one
    string take it ten times as long as in pieces, and gigabytes of memory.
    """
    for match in re.finditer(r"(?m)^.*", text):
        line = match[0]
        if not line.isascii():  # protobuf takes a byte that is not UTF-8 only as an escape.
            line = line.translate(_ESCAPED_BYTES)
        # Only strings have escapes, and without a bare ' all strings are in double quotes.
        if len(line) > _PIECE and not re.search(r"'(?<!\\')", line):
            cuts = [0]
            while escape := _ESCAPE.search(line, cuts[-1] + _PIECE):
                cuts.append(escape.start())
            line = '" "'.join(line[start:stop] for start, stop in pairwise([*cuts, len(line)]))
        yield line


def is_other_message(content: Content) -> bool:
    """Whether a file that is no valid graph is a sound message of another kind, and not a damaged graph."""
    if not content.data:
        return is_other_text(content.source.text)
    if content.source.name.lower().endswith(".meta"):  # Many programs use this suffix, for any kind of file.
        return not binary_kind(content.data) and not holds_a_node(content.data)
    try:
        empty_pb2.Empty.FromString(bytes(content.data))
    except DecodeError:
        return False
    return not holds_a_node(content.data)


def _text_error(source: ir.Source, kind: str, complaint: str) -> ir.Error:
    """protobuf starts its complaint with the line and the column, and often with the whole text of the line."""
    position = -1
    if place := re.match(r"(\d+):(\d+) : ", complaint):
        lines = source.text.split("\n")
        line = min(int(place[1]), len(lines)) - 1
        position = sum(map(len, lines[:line])) + line + min(int(place[2]) - 1, len(lines[line]))
        complaint = complaint[place.end() :].removeprefix(f"'{next(_lines(lines[line]))}': ")
    return ir.Error([ir.diagnose(source, position, "error", f"not a text {kind}: {complaint[:_LONGEST_COMPLAINT]}")])
