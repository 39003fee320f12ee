"""What the checks are given: a module in some form, and real runs of it."""

from typing import NamedTuple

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
    form: str
    written: Written
    runs: list[Run]
