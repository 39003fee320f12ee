"""TensorFlow's protocol buffers, read from files."""

import os
import re
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, message_factory, text_format
from google.protobuf.message import DecodeError

from irtool import ir
from irtool.formats.format import Content, file_error
from irtool.formats.graphdef.kinds import holds_a_node, is_other_text

Message = Any
"""The message classes are made at run time, so type checkers know nothing of their fields."""

SCHEMA_PATH = os.path.join(os.path.dirname(__file__), "schema.binpb")

_LONGEST_COMPLAINT = 300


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


def new_message(kind: str) -> Message:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"tensorflow.{kind}"))()


def read_message(content: Content, kind: str) -> Message:
    message, source = new_message(kind), content.source
    try:
        if source.text:
            text_format.Parse(source.text, message, descriptor_pool=_pool())
        else:
            message.ParseFromString(content.data)
    except DecodeError:
        problem = "it is truncated, corrupt or nested too deeply"
        raise file_error(source.name, f"the file is not a binary {kind}: {problem}") from None
    except RecursionError:
        raise file_error(source.name, f"the {kind} is nested too deeply") from None
    except (text_format.ParseError, ValueError) as error:
        raise _text_error(source, kind, str(error)) from None
    return message


def is_other_message(content: Content) -> bool:
    """Whether a file that is no valid graph is a sound message of another kind, and not a damaged graph."""
    if not content.data:
        return is_other_text(content.source.text)
    try:
        empty_pb2.Empty.FromString(content.data)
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
        complaint = complaint[place.end() :].removeprefix(f"'{lines[line]}': ")
    return ir.Error([ir.diagnose(source, position, "error", f"not a text {kind}: {complaint[:_LONGEST_COMPLAINT]}")])
