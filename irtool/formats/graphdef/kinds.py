"""Which protocol buffer a file holds. The encodings do not say, so it is told from the first fields."""

import re

_FIRST_FIELD = r"(?:\s|#.*)*+(\w+)\s*+[:{<\[]"
_TEXT_KINDS = {
    **dict.fromkeys(("node", "library", "versions", "debug_info"), "GraphDef"),
    **dict.fromkeys(("meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def"), "MetaGraphDef"),
    **dict.fromkeys(("saved_model_schema_version", "meta_graphs"), "SavedModel"),
}

_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_FIELD_1, _FIELD_2 = rb"\x0a" + _LENGTH, rb"\x12" + _LENGTH
_NAME = _FIELD_1 + rb"[ -~]{1,2000}+"
_NODE = _NAME + _FIELD_2 + rb"\w"  # A node's name, and then its op.
_BINARY_KINDS = {
    _FIELD_1 + _NODE: "GraphDef",
    # A graph without nodes, whose library has a function with a signature.
    _FIELD_2 + _FIELD_1 + _FIELD_1 + _NAME + rb"[\x12\x1a\x22\x88]": "GraphDef",
    # A MetaGraph whose `meta_info_def` has a version or none, and then a list of ops.
    _FIELD_1 + rb"(?:" + _NAME + rb")?" + _FIELD_2 + _FIELD_1 + _NAME: "MetaGraphDef",
    # A MetaGraph whose `meta_info_def` is short or missing, and is followed by its graph.
    rb"(?:\x0a.{1,200}?)?" + _FIELD_2 + _FIELD_1 + _NODE: "MetaGraphDef",
    rb"\x08\x01" + _FIELD_2 + rb"[\x0a\x12]": "SavedModel",
}


def text_kind(text: str) -> str | None:
    first = re.match(_FIRST_FIELD, text)
    return first and _TEXT_KINDS.get(first[1])


def binary_kind(data: bytes | memoryview) -> str | None:
    return next((kind for start, kind in _BINARY_KINDS.items() if re.match(start, data, re.DOTALL)), None)


def is_other_text(text: str) -> bool:
    """Whether text that is no valid graph is some other message, and not a damaged graph."""
    if not re.match(_FIRST_FIELD, text) or re.search(r"""\bop\s*:\s*["']""", text):
        return False
    # MediaPipe's graphs have nodes too.
    return text_kind(text) is None or re.search(r"\bcalculator\s*:", text) is not None


def holds_a_node(data: bytes | memoryview) -> bool:
    """Whether a node with its name, its op and an input, a device or an attribute is anywhere in `data`."""
    return re.search(_NAME + _FIELD_2 + rb"_*[A-Z]\w+[\x1a\x22\x2a]", data) is not None
