"""What the checks are given: a module in some form, and real runs of it."""

import tempfile
from typing import NamedTuple

import irtool
from tools.soundness.program import Run


class Written(NamedTuple):
    """MLIR text, or a GraphDef in binary form with the `outputs` to fetch. With none, any node may be fetched.

    `results` has the names of the values that an op gives, by its node's name and its own; `parameters` a function's.
    """

    content: str | bytes
    results: dict[tuple[str, str], list[str]]
    parameters: dict[str, list[str]]
    outputs: tuple[str, ...] = ()


class Case(NamedTuple):
    """It has no fixed point if a variable states a shape. A first pass doubts an assignment that only a later op
    confirms, since the variable outlives a run that fails there; a second trusts the types that the first wrote.
    """

    form: str
    written: Written
    runs: list[Run]


def open_module(written: Written) -> irtool.Module:
    if isinstance(written.content, str):
        return irtool.parse(written.content)
    with tempfile.NamedTemporaryFile(suffix=".pb") as file:
        file.write(written.content)
        file.flush()
        return irtool.load(file.name, outputs=written.outputs)
