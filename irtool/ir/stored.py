"""What a saved model holds beside its code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

SETUP_OP = "irtool.setup"
"""It stands directly in the module, and names the functions of `Stored.setup`."""


class Setup(NamedTuple):
    """A function that gives variables or tables their contents. It returns nothing.

    Each argument is a scalar string, and `files` has the path to pass for it: the checkpoint's prefix, or an asset.
    The model chose the assets' names, so they may lead out of its folder.
    """

    function: str
    files: Sequence[str]
    restores: bool


class Stored(NamedTuple):
    """`setup` is in the order to run, once, before any other function.

    Functions share a variable or a table when the ops that make its handle have the same `container` and
    `shared_name`. Where that name is empty, the name of the node stands for it.

    `checkpoint` is the prefix of the files that the model restores from, whether or not they exist. `meta_graph` is
    the MetaGraphDef as it was read, with its tags, signatures and collections. That of a bare GraphDef is empty.
    `graph` is the GraphDef, for the names that the IR has no place for. It may lack the bytes of large constants.
    """

    folder: str
    checkpoint: str | None
    setup: Sequence[Setup]
    meta_graph: Any
    graph: Any
