"""TensorFlow's protocol buffers, read from files."""

import os
import re
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from irtool import ir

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


def read_message(path: str, kind: str) -> tuple[Message, ir.Source]:
    """The message in a file, and its text, which is empty unless the file is a `.pbtxt`."""
    message, text = new_message(kind), ""
    try:
        if path.lower().endswith(".pbtxt"):
            with open(path, encoding="utf-8-sig") as lines:
                text = lines.read()
            text_format.Parse(text, message, descriptor_pool=_pool())
        else:
            with open(path, "rb") as file:
                message.ParseFromString(file.read())
    except OSError as error:
        raise file_error(path, f"cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise file_error(path, "the file is not UTF-8 text; a binary graph must be named .pb") from None
    except DecodeError:
        problem = "it is truncated, corrupt or nested too deeply, or it is text, which must be named .pbtxt"
        raise file_error(path, f"the file is not a binary {kind}: {problem}") from None
    except RecursionError:
        raise file_error(path, f"the {kind} is nested too deeply") from None
    except (text_format.ParseError, ValueError) as error:
        raise _text_error(ir.Source(path, text), kind, str(error)) from None
    return message, ir.Source(path, text)


def file_error(path: str, message: str) -> ir.Error:
    return ir.Error([ir.Diagnostic("error", message, path)])


def _text_error(source: ir.Source, kind: str, complaint: str) -> ir.Error:
    """protobuf starts its complaint with the line and the column, and often with the whole text of the line."""
    position = -1
    if place := re.match(r"(\d+):(\d+) : ", complaint):
        lines = source.text.split("\n")
        line = min(int(place[1]), len(lines)) - 1
        position = sum(map(len, lines[:line])) + line + min(int(place[2]) - 1, len(lines[line]))
        complaint = complaint[place.end() :].removeprefix(f"'{lines[line]}': ")
    return ir.Error([ir.diagnose(source, position, "error", f"not a text {kind}: {complaint[:_LONGEST_COMPLAINT]}")])
