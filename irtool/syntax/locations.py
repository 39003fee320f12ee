"""What an op's location says: its TensorFlow node, and the line of the user's code that made it."""

import re
from collections.abc import Callable

from irtool import ir
from irtool.syntax.strings import unquote

# The pieces of a location's text that matter: an alias, or a string with any line and column.
LOCATION_PIECE = r'(?a)#[\w$.-]+|"(?:[^"\\]++|\\.)*+"(?:\s*:\s*\d{1,10}(?:\s*:\s*\d{1,10})?)?|//.*'
_TENSORFLOW_FILE = r'(?:^"|[/\\])(?:tensorflow[/\\]+(?:python|core|compiler|dtensor|lite)|(?:tf_)?keras[/\\]+\w+)[/\\]'
_JAX_FILE = r'(?:^"|[/\\])(?:(?:jax|haiku|optax)[/\\]+(?:_src|experimental)|flax[/\\]+\w+|equinox)[/\\]'


def node_name(module: ir.Module, op: ir.Operation) -> str | None:
    """The name of the op's TensorFlow node, without any `@function` suffix."""
    return location_name(module, op.location)


def node_and_function(module: ir.Module, op: ir.Operation) -> tuple[str, str]:
    """The names of the op's node, and of the function that the node was in. Each is empty if there is none."""
    piece = _first_piece(module, op.location, _is_node_name)
    node, _, function = _value(piece).partition("@") if piece else ("", "", "")
    return node, function


def location_name(module: ir.Module, location: str | None) -> str | None:
    """The first name in the text of a location."""
    piece = _first_piece(module, location, _is_node_name)
    return piece and _value(piece).partition("@")[0]


def user_frame(module: ir.Module, op: ir.Operation) -> tuple[str, int, int] | None:
    """The file, line and column of the innermost frame outside TensorFlow, JAX and their libraries of layers."""
    # A call site names its callee first, but TensorFlow writes stacks outermost first, ending inside its own code.
    last_frame = _first_piece(module, op.location, _is_frame, backwards=True)
    if last_frame is None:
        return None
    is_reversed = re.search(_TENSORFLOW_FILE, last_frame) is not None
    piece = _first_piece(module, op.location, _is_user_frame, backwards=is_reversed)
    if piece is None:
        return None
    file, _, numbers = piece.rpartition('"')
    line, column, *_ = [*numbers.split(":")[1:], "0"]
    return _value(file + '"'), int(line), int(column)


def _is_node_name(piece: str) -> bool:
    """TensorFlow fuses the op's type, written `"Type:"`, with the node's name."""
    return piece.endswith('"') and not piece.endswith(':"') and piece != '""'


def _is_frame(piece: str) -> bool:
    return not piece.endswith('"')


def _is_user_frame(piece: str) -> bool:
    return _is_frame(piece) and not piece.startswith('"<') and not re.search(f"{_TENSORFLOW_FILE}|{_JAX_FILE}", piece)


def _value(literal: str) -> str:
    try:
        return unquote(literal)
    except ValueError:
        return literal[1:-1]


def _first_piece(
    module: ir.Module, location: str | None, is_wanted: Callable[[str], bool], backwards: bool = False
) -> str | None:
    """The first string that is wanted, in the order of the text with aliases written out."""
    if location is None:
        return None
    definitions = module.aliases.locations
    found = module.aliases.searches.setdefault((is_wanted, backwards), {})
    step = -1 if backwards else 1
    stack = [("", iter(re.findall(LOCATION_PIECE, location)[::step]))]
    while stack:
        piece = next(stack[-1][1], None)
        if piece is None:
            stack.pop()
        elif piece in definitions and piece not in found:
            found[piece] = None
            stack.append((piece, iter(re.findall(LOCATION_PIECE, definitions[piece])[::step])))
        elif result := piece if piece[0] == '"' and is_wanted(piece) else found.get(piece):
            found.update((alias, result) for alias, _ in stack[1:])
            return result
    return None


def creation_notes(module: ir.Module, op: ir.Operation) -> list[ir.Diagnostic]:
    """A note at the line of the user's code that made the op, if its location has one."""
    frame = user_frame(module, op)
    return [ir.Diagnostic("note", "the op was created here", *frame)] if frame else []
