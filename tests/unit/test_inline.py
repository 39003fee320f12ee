"""The inliner on call graphs that are too large to write out."""

import pytest

import irtool


def chain(length, calls_per_level):
    functions = []
    for level in range(length):
        calls = f"call @f{level + 1}() : () -> ()\n" * (calls_per_level if level + 1 < length else 0)
        note = f'"tf.Note"() {{level = {level}, is_stateless = true}} : () -> ()'
        functions.append(f"func.func {'private' if level else ''} @f{level}() {{ {note} {calls} return }}")
    return irtool.parse("\n".join(functions))


def test_a_long_chain_keeps_its_order():
    module = chain(1200, 1)
    module.run("inline")
    (function,) = module.functions
    assert [op.attributes["level"].value for op in function.body if op.attributes] == list(range(1200))


def test_too_many_copies_are_refused_before_any_is_made():
    module = chain(40, 2)
    before = str(module)
    with pytest.raises(irtool.Error, match="would add more than 1,000,000 ops"):
        module.run("inline")
    assert str(module) == before


def test_a_callee_over_the_threshold_stays():
    module = chain(2, 1)
    module.run("inline{inlining-threshold=50}")
    assert len(module.functions) == 2
    module.run("inline{inlining-threshold=70}")
    assert len(module.functions) == 1
