"""The operands, results and attributes of TensorFlow's registered ops. `tools/generate_signatures.py` writes them."""

import json
import os
from functools import cache, lru_cache

from irtool.opdefs.op_table import OpTable
from irtool.opdefs.signature import Port, Signature

SIGNATURES = OpTable(os.path.join(os.path.dirname(__file__), "signatures.tsv"))
CHOICES = OpTable(os.path.join(os.path.dirname(__file__), "signatures.choices.tsv"))
"""The lists of allowed values, which many attributes share, by number."""


@cache
def _choices(number: int) -> list[str]:
    choices: list[str] = json.loads(CHOICES.row(str(number)) or "")
    return choices


@lru_cache(maxsize=4096)
def find_signature(op: str) -> Signature | None:
    """The signature of an op by its name in the IR, such as `tf.MatMul`."""
    row = SIGNATURES.row(op)
    if row is None:
        return None
    operands, results, attributes, defaults, is_stateful, allowed, minimums, removed_in = json.loads(row)
    return Signature(
        tuple(Port(*port) for port in operands),
        tuple(Port(*port) for port in results),
        attributes,
        defaults,
        is_stateful,
        {name: _choices(number) for name, number in allowed.items()},
        minimums,
        removed_in,
    )
