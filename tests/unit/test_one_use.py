import pytest

import irtool


def shared_callees(levels, calls):
    functions = [
        f"func.func @f{level}() {{\n" + f"call @f{level + 1}() : () -> ()\n" * calls + "return }"
        for level in range(levels)
    ]
    return irtool.parse("\n".join([*functions, f"func.func private @f{levels}()"]))


def test_each_level_of_shared_callees_doubles_the_copies():
    module = shared_callees(8, calls=2)
    module.run("tf-guarantee-all-funcs-one-use")
    callees = [op.attributes["callee"] for op in module.walk() if op.name == "func.call"]
    assert len(module.functions) == 2**9 - 1
    assert len(set(callees)) == len(callees) == 2**9 - 2


def test_too_many_copies_are_refused_before_any_is_made():
    module = shared_callees(60, calls=2)
    with pytest.raises(irtool.Error, match="would add more than 1,000,000 ops"):
        module.run("tf-guarantee-all-funcs-one-use")
    assert len(module.functions) == 61


def test_a_deep_chain_is_copied_without_recursion():
    module = shared_callees(2000, calls=1)
    call = module.lookup("f0").body.first
    call.clone().insert_before(call)
    module.run("tf-guarantee-all-funcs-one-use")
    assert len(module.functions) == 4001
