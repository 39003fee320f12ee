"""Rows of `op_rows` in which ops follow each other: `Op operands ; Op $0 operands -> results`.

`$0` and `$1` are the latest handle and the latest flow value. A result written as a value must have that value.
"""

from op_rows import literal, tensor

from irtool.dialects.tf.signatures import find_signature
from irtool.opdefs.binding import Node
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.parts import full_name, rule

HANDLE_DTYPES = ("resource", "variant")


def result_dtypes(op, count):
    ports = find_signature(op).results
    dtypes = [port.type if port.type in DTYPES_BY_NUMBER.values() else "i32" for port in ports]
    return dtypes + dtypes[-1:] * (count - len(dtypes))


def run_chain(line, registry=rule):
    """What the last op gives, and what the row expects of it."""
    calls, outcome = line.split(" -> ")
    latest = {}
    *leading, last = calls.split(" ; ")
    for call in leading:
        for result in run_call(call, latest, 0, rule):
            is_handle = result.dtype in HANDLE_DTYPES
            if is_handle or result.handle:
                latest["$0" if is_handle else "$1"] = result
    is_error = outcome[0].isalpha()
    return run_call(last, latest, 0 if is_error else len(outcome.split()), registry), outcome


def run_call(call, latest, count, registry):
    name, *words = call.split()
    op = full_name(name)
    attributes = {key: literal(text) for key, text in (word.split("=", 1) for word in words if word[0].isalpha())}
    operands = [latest.get(word) or tensor(word) for word in words if not word[0].isalpha()]
    node = Node(op, operands, attributes, result_dtypes(op, count))
    if name in ("AddN", "ZerosLike"):
        node = node._replace(result_dtypes=[operands[0].dtype])
    return evaluate(node, apply_rule(registry.find(op), node))


def check_chain(line, registry=rule):
    results, outcome = run_chain(line, registry)
    expected = [tensor(word) for word in outcome.split()]
    assert [(each.shape, each.value) for each in results] == [(each.shape, each.value) for each in expected]
