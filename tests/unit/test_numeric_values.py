"""What example rows cannot show of the numeric ops: accuracy, state from call to call, and the dialect `arith`."""

import math
import subprocess
import sys

import numpy as np
import pytest

import irtool
from irtool.rewrite import splat_of
from irtool.values import functions, products


@pytest.mark.parametrize(("ours", "exact"), [(functions.erf, math.erf), (functions.erfc, math.erfc)])
def test_error_functions_are_within_a_few_ulp(ours, exact):
    x = np.concatenate([np.linspace(-9, 9, 40001), np.geomspace(1e-30, 1, 500)]).astype(np.float32)
    expected = np.array([exact(each) for each in x.tolist()])
    assert (abs(ours(x) - expected) <= 8 * abs(np.spacing(expected.astype(np.float32)))).all()


def test_gelu_needs_no_scipy():
    code = """import sys, numpy; from irtool.values.functions import erf, erfc
x = numpy.ones(3, "f"); print(round(float((erf(x) + erfc(x)).sum())), "scipy" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "3 False\n"


def test_a_contraction_stretches_a_size_of_1():
    a, b = np.arange(3.0).reshape(3, 1), np.arange(4.0).reshape(1, 4)
    assert products.contracted(a, "ij", b, "ij", "i").tolist() == (a * b).sum(1).tolist()


def drawn_twice(attributes, seed=0):
    module = irtool.parse(f"""
    func.func private @draw() -> tensor<3xf32> {{
      %shape = "tf.Const"() {{value = dense<3> : tensor<1xi32>}} : () -> tensor<1xi32>
      %0 = "tf.RandomUniform"(%shape) {{{attributes}}} : (tensor<1xi32>) -> tensor<3xf32>
      return %0 : tensor<3xf32>
    }}
    func.func @main() -> (tensor<3xf32>, tensor<3xf32>) {{
      %0 = func.call @draw() : () -> tensor<3xf32>
      %1 = func.call @draw() : () -> tensor<3xf32>
      return %0, %1 : tensor<3xf32>, tensor<3xf32>
    }}""")
    return [each.tolist() for each in irtool.run(module, {}, seed=seed).values()]


def test_a_seeded_op_goes_on_where_it_stopped():
    in_tensorflow = [[0.023186326, 0.09948754, 0.5691265], [0.7791548, 0.63284385, 0.9757682]]
    np.testing.assert_allclose(drawn_twice("seed = 7 : i64, seed2 = 11 : i64"), in_tensorflow, rtol=1e-6)


def test_an_op_without_a_seed_follows_that_of_the_run():
    first, second = drawn_twice("")
    assert first != second
    assert drawn_twice("") == [first, second] != drawn_twice("", seed=1)


def module_of(op, source, target, *operands, attributes=""):
    constants = "".join(
        f"%{index} = arith.constant dense<{each}> : tensor<{source}>\n" for index, each in enumerate(operands)
    )
    names, types = (
        ", ".join(f"%{index}" for index in range(len(operands))),
        ", ".join([f"tensor<{source}>"] * len(operands)),
    )
    results = ", ".join(f"tensor<{each}>" for each in target.split())
    outputs = ", ".join(f"%r{index}" for index in range(len(target.split())))
    return irtool.parse(f"""func.func @main() -> ({results}) {{
      {constants}{outputs} = "arith.{op}"({names}) {attributes} : ({types}) -> ({results})
      return {outputs} : {results}
    }}""")


def computed(module):
    return [each.item() for each in irtool.run(module, {}).values()]


def folded(module):
    module.run("canonicalize")
    return splat_of(module.functions[0].body.last.operands[0])


@pytest.mark.parametrize(
    ("op", "source", "target", "operands", "expected"),
    [
        ("addi", "i8", "i8", (100, 100), -56),
        ("addi", "i1", "i1", ("true", "true"), False),
        ("maxsi", "i1", "i1", ("true", "false"), False),
        ("divui", "i8", "i8", (-2, 3), 84),
        ("ceildivsi", "i32", "i32", (-7, 2), -3),
        ("ceildivui", "i8", "i8", (-1, 2), -128),
        ("minui", "index", "index", (-2, 3), 3),
        ("shrui", "i16", "i16", (-1, 12), 15),
        ("shrsi", "i16", "i16", (-16, 2), -4),
        ("shli", "i8", "i8", (3, 7), -128),
        ("extui", "i8", "i32", (-1,), 255),
        ("extsi", "i1", "i32", ("true",), -1),
        ("trunci", "i32", "i1", (2,), False),
        ("uitofp", "i8", "f32", (-1,), 255),
        ("extf", "f16", "f32", (1.5,), 1.5),
    ],
)
def test_arith_runs_as_it_folds(op, source, target, operands, expected):
    module = module_of(op, source, target, *operands)
    assert computed(module) == [expected] == [folded(module)]


@pytest.mark.parametrize(
    ("op", "source", "target", "operands", "expected"),
    [
        ("addui_extended", "i8", "i8 i1", (-1, 2), [1, True]),
        ("mulsi_extended", "i64", "i64 i64", (-(2**62), 8), [0, -2]),
        ("mului_extended", "i8", "i8 i8", (-1, -1), [1, -2]),
        ("maxnumf", "f32", "f32", ("0x7FC00000", 2.0), [2]),
        ("remf", "f32", "f32", (-7.0, 2.0), [-1]),
        ("fptoui", "f32", "i8", (200.5,), [-56]),
        ("truncf", "f64", "f16", (2049.0,), [2048]),
        ("bitcast", "f32", "i32", (1.0,), [0x3F800000]),
    ],
)
def test_arith_runs(op, source, target, operands, expected):
    assert computed(module_of(op, source, target, *operands)) == expected


@pytest.mark.parametrize(
    ("op", "source", "operands", "holding"),
    [
        ("cmpi", "i8", (-1, 1), {1, 2, 3, 8, 9}),
        ("cmpf", "f32", (1.0, 2.0), {4, 5, 6, 7, 11, 12, 13, 15}),
        ("cmpf", "f32", ("0x7FC00000", 2.0), {*range(8, 16)}),
    ],
)
def test_predicates(op, source, operands, holding):
    for predicate in range(10 if op == "cmpi" else 16):
        module = module_of(op, source, "i1", *operands, attributes=f"{{predicate = {predicate} : i64}}")
        assert computed(module) == [predicate in holding] == [folded(module)]


@pytest.mark.parametrize(("op", "operands"), [("divsi", (1, 0)), ("shli", (1, 32))])
def test_what_is_undefined_has_no_values(op, operands):
    module = module_of(op, "i32", "i32", *operands)
    with pytest.raises(irtool.Error, match="not defined"):
        computed(module)
    assert folded(module) is None
