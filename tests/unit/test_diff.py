"""`irtool.diff` on straight code: proofs, tests, and the changes that it lists."""

import random

import numpy as np
import pytest
from short_diffs import XY, V, X, changes, compared
from short_modules import module
from test_run import WITH_VARIABLES

import irtool


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (XY, "a = AddV2(x, y); a", "b = Identity(y); c = StopGradient(x); a = Add(b, c); a"),
        (X, "c = Mul(2.0, 3.0); a = Mul(x, c); a", "a = Mul(6.0, x); a"),
        (X, "a = Sum(x, 0) {keep_dims = false}; unused = Exp(x); a", 'a = Sum(x, 0) {device = "/cpu:0"}; a'),
        (V, "AssignVariableOp(v, x); a = ReadVariableOp(v); a", "AssignVariableOp(v, x); a = Identity(x); a"),
        (X, "s = Shape(x) : i32; a = RandomUniform(s); a", "s = Shape(x) : i32; b = RandomUniform(s); b"),
    ],
)
def test_proved(arguments, old, new):
    assert compared(arguments, old, new).verdict == "proved"


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (X, "a = RealDiv(x, 3.0); a", "a = Mul(x, 0.33333334); a"),
        (XY, "a = Mul(x, 0.1); b = Mul(y, 0.1); c = Sub(a, b); c", "a = Sub(x, y); c = Mul(a, 0.1); c"),
        (X, "a = Reciprocal(x); b = Reciprocal(a); b", "b = Identity(x); b"),
        # Each whole number is a near tie for the Floor, and a few fall the other way.
        (
            {"x": "300x300xf32"},
            "r = Round(x); a = Mul(r, 0.1); b = Mul(a, 70.0); c = Floor(b); c",
            "r = Round(x); b = Mul(r, 7.0); c = Floor(b); c",
        ),
        (
            X,
            "s = Shape(x) : i32; r = RandomUniform(s); a = AddV2(r, r); a",
            "s = Shape(x) : i32; r = RandomUniform(s); a = Mul(r, 2.0); a",
        ),
        (X, "a = AddV2(x, x); b = Unknown(a); b", "a = Mul(x, 2.0); b = Unknown(a); b"),
    ],
)
def test_the_same_up_to_rounding(arguments, old, new):
    assert compared(arguments, old, new).verdict == "tested"


@pytest.mark.parametrize(
    ("arguments", "old", "new", "place"),
    [
        (XY, "a = Sub(x, y); a", "a = Sub(y, x); a", "operands swapped"),
        (X, "a = RealDiv(x, 255.0); b = Tanh(a); b", "a = RealDiv(x, 127.5); b = Tanh(a); b", "255.0 → 127.5"),
        (X, "a = Tanh(x); b = Neg(a); b", "a = Sigmoid(x); b = Neg(a); b", "Tanh → Sigmoid"),
        (X, "a = LeakyRelu(x); a", "a = LeakyRelu(x) {alpha = 0.3 : f32}; a", "alpha: 0.2 → 0.3"),
        (
            X,
            "s = Square(x); a = AddV2(s, 1.0e-5); b = Rsqrt(a); b",
            "s = Square(x); a = AddV2(s, 1.0e-3); b = Rsqrt(a); b",
            "1e-05 → 0.001",
        ),
        (X, "a = Minimum(x, 600.0); a", "a = Minimum(x, 700.0); a", "600.0 → 700.0"),
        (X, "a = Less(x, 0.0) : i1; a", "a = LessEqual(x, 0.0) : i1; a", "Less → LessEqual"),
        (X, "a = Sub(1.0, x); b = AddV2(a, 1.0e-10); c = Log(b); c", "a = Sub(1.0, x); c = Log(a); c", "layer/b"),
        (X, "a = Tanh(x); a", "h = Cast(x) : f16; w = Cast(h); a = Tanh(w); a", "layer/h"),
        (V, "AssignAddVariableOp(v, x); x", "x", "AssignAddVariableOp"),
        (X, "a = AddV2(x, 1.0); b = Unknown(a); b", "a = AddV2(x, 2.0); b = Unknown(a); b", "1.0 → 2.0"),
        # Two draws are not one.
        (
            X,
            "s = Shape(x) : i32; a = RandomUniform(s); b = RandomUniform(s); c = Sub(a, b); c",
            "s = Shape(x) : i32; a = RandomUniform(s); c = Sub(a, a); c",
            "layer/b",
        ),
        # The read has moved past the write.
        (V, "a = ReadVariableOp(v); AssignVariableOp(v, x); a", "AssignVariableOp(v, x); a = ReadVariableOp(v); a", ""),
        # A mask of -1e9 must not set the scale for the other elements.
        (XY, "a = AddV2(x, [0.0, 0.0, 0.0, -1.0e9]); a", "a = AddV2(x, [0.0, 0.01, 0.0, -1.0e9]); a", "0.01"),
    ],
)
def test_differs(arguments, old, new, place):
    comparison = compared(arguments, old, new)
    assert comparison.verdict == "differs"
    assert place in str(comparison).partition("they first part")[2].splitlines()[0]


def test_the_witness_shows_the_difference():
    old, new = module(XY, "a = Maximum(x, y)", "a"), module(XY, "a = Minimum(x, y)", "a")
    witness = irtool.diff(old, new).functions[0].witness
    assert not np.array_equal(irtool.run(old, witness)["layer/a"], irtool.run(new, witness)["layer/a"])


def test_an_added_op_that_can_fail_is_no_proof():
    comparison = compared(X, "a = Neg(x); a", "m = Max(x, [0, 1]); t = Less(m, 5.0) : i1; Assert(t, m); a = Neg(x); a")
    assert comparison.verdict == "differs"
    assert "the new version fails where the old one runs" in str(comparison)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = Mul(x, 0.0); a", "a = ZerosLike(x); a"),
        (
            "r = Sqrt(x); a = Less(r, 1.0) : i1; b = LogicalNot(a) : i1; b",
            "r = Sqrt(x); b = GreaterEqual(r, 1.0) : i1; b",
        ),
        ("a = Softplus(x); a", "e = Exp(x); a = Log1p(e); a"),
    ],
)
def test_only_an_infinity_or_a_nan_shows_it(old, new):
    comparison = compared(X, old, new)
    assert (comparison.verdict, len(comparison.warnings)) == ("tested", 1)


def test_a_changed_op_without_values_is_unknown():
    comparison = compared(X, "a = Unknown(x) {k = 1}; a", "a = Unknown(x) {k = 2}; a")
    assert (comparison.verdict, changes(comparison)) == ("unknown", [("changed", "layer/a", "k: 1 → 2")])


def test_an_op_that_has_no_values_only_for_nan_is_tested_on_the_rest():
    pooled = 'p = MaxPool3D(r) {ksize = [1, 1, 1, 1, 1], strides = [1, 1, 1, 1, 1], padding = "VALID"}; p'
    doubles = "d = Mul(x, 2.0)", "d = AddV2(x, x)"
    old, new = [f"{double}; r = Sqrt(d); {pooled}" for double in doubles]
    comparison = compared({"x": "1x1x1x1x1xf32"}, old, new)
    assert comparison.verdict == "tested"
    assert "no values for" in comparison.functions[0].notes[0]


@pytest.mark.parametrize(("new", "verdict"), [("AddV2(p, x)", "proved"), ("AddV2(p, p)", "differs")])
def test_arguments_are_paired_beside_a_named_placeholder(new, verdict):
    old, new = [f"p = PlaceholderWithDefault(1.0); a = {last}; a" for last in ("AddV2(x, p)", new)]
    found = compared(X, old, new).functions[0]
    assert (found.verdict, list(found.reasons)) == (verdict, [])


def test_a_constant_of_no_static_shape_is_unknown():
    text = """func.func @main() -> tensor<?xf32> {
      %0 = "tf.Const"() {value = dense_resource<blob> : tensor<?xf32>} : () -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    comparison = irtool.diff(text, text.replace("blob", "other"))
    assert comparison.verdict == "unknown"
    assert "no static shape" in comparison.functions[0].reasons[0]


def choosing(*lines):
    return module({"x": "3xf32"}, *lines, "k = ArgMax(a, 0) : i64", "k")


@pytest.mark.parametrize(("budget", "verdict"), [(1, "unknown"), (60_000, "tested")])
def test_a_few_equal_choices_do_not_hide_other_floats(monkeypatch, budget, verdict):
    monkeypatch.setattr("irtool.comparing.testing._STEPS_BUDGET", budget)
    assert irtool.diff(choosing("a = Mul(x, 2.0)"), choosing("a = Mul(x, 4.0)")).verdict == verdict
    assert irtool.diff(choosing("a = Mul(x, 2.0)"), choosing("a = AddV2(x, x)")).verdict == "tested"
    assert irtool.diff(choosing("b = Neg(x)", "a = Mul(b, 2.0)"), choosing("a = Neg(x)")).verdict == "tested"


def test_an_input_that_may_broadcast_is_drawn_at_full_size():
    def masked(weight):
        arguments = {"mask": "?x?xf32", "x": "?x?xf32"}
        return module(arguments, f"m = Mul(mask, {weight})", "s = AddV2(x, m)", "a = Softmax(s)", "a")

    found = irtool.diff(masked(3.0), masked(5.0)).functions[0]
    assert (found.verdict, found.inputs_tried) == ("differs", 1)
    assert found.witness["mask"].shape == found.witness["x"].shape


def chain(inserted_at=None):
    lines, last = [], "x"
    for layer in range(30):
        lines += [f"m{layer} = Mul({last}, 0.9)", f"t{layer} = Tanh(m{layer})"]
        lines += [f"extra = Neg(t{layer})"] * (layer == inserted_at)
        lines.append(f"a{layer} = AddV2({'extra' if layer == inserted_at else f't{layer}'}, {last})")
        last = f"a{layer}"
    return module(X, *lines, last)


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("layer", [0, 12, 29])
def test_one_inserted_op_is_one_change(layer, has_names):
    old, new = [irtool.parse(each).text(debug_info=has_names) for each in (chain(), chain(layer))]
    assert [(each.kind, each.op) for each in irtool.diff(old, new).functions[0].changes] == [("added", "Neg")]
    assert [(each.kind, each.op) for each in irtool.diff(new, old).functions[0].changes] == [("removed", "Neg")]


def test_the_parting_is_not_a_harmless_change_before_it():
    old = "a = AddV2(x, x); t = Tanh(a); b = Mul(t, 3.0); b"
    parting = compared(X, old, "a = Mul(x, 2.0); t = Tanh(a); b = Mul(t, 4.0); b").functions[0].parting
    assert parting.detail == "3.0 → 4.0"


def test_tolerances_serve_a_change_on_purpose():
    old, new = "a = Tanh(x); a", "t = Tanh(x); h = Cast(t) : f16; a = Cast(h); a"
    assert [compared(X, old, new, **each).verdict for each in ({}, {"rtol": 1e-3, "atol": 1e-4})] == [
        "differs",
        "tested",
    ]


def test_weights_can_be_ignored_but_not_preprocessing():
    def network(scale, weight):
        return module({"x": "?x5xf32"}, f"a = Mul(x, {scale})", f"b = Mul(a, [{weight}, 2.0, 3.0, 4.0, 5.0])", "b")

    assert irtool.diff(network(0.5, 1.0), network(0.5, 9.0)).verdict == "differs"
    assert irtool.diff(network(0.5, 1.0), network(0.5, 9.0), ignore_weights=True).verdict == "proved"
    assert irtool.diff(network(0.5, 1.0), network(0.7, 9.0), ignore_weights=True).verdict == "differs"


def test_a_saved_model_against_its_text():
    path = WITH_VARIABLES
    comparison = irtool.diff(path, irtool.load(path).text())
    assert comparison.verdict == "proved"
    assert "stores no weights" in str(comparison)


def test_another_interface_differs():
    comparison = irtool.diff(module(X, "x"), module({"x": "?x?xi32"}, "x"))
    assert (comparison.verdict, "has another interface" in repr(comparison)) == ("differs", True)
    assert irtool.diff(module(X, "x"), module(X, "x x")).verdict == "differs"
    with pytest.raises(TypeError, match="is_same"):
        bool(comparison)


def random_lines(generator):
    lines, names = [], ["x", "y"]
    for index in range(generator.randint(1, 5)):
        a, b = generator.choice(names), generator.choice([*names, "2.0", "-1.0"])
        op = generator.choice(["AddV2", "Sub", "Mul", "Maximum", "ReadVariableOp", "AssignVariableOp", "Identity"])
        call = {"ReadVariableOp": "v", "AssignVariableOp": f"v, {a}", "Identity": a}.get(op, f"{a}, {b}")
        lines.append(f"{op}({call})" if op == "AssignVariableOp" else f"n{index} = {op}({call})")
        names += [f"n{index}"] * (op != "AssignVariableOp")
    return [*lines, "state = ReadVariableOp(v)", f"out = Identity({names[-1]})", "out state"]


def test_a_proof_is_never_contradicted_by_a_run():
    generator, arguments = random.Random(5), {"v": "!r", "x": "3xf32", "y": "3xf32"}
    feeds = [[[1.5, -2, 7], [3, 0.25, -4], [-5, 11, 0.5]], [[-3, 9, 1], [0.5, -6, 2], [4, 1, -8]]]
    verdicts = []
    for _ in range(40):
        lines = random_lines(generator)
        mutated = [
            line.replace(*generator.choice([("x", "y"), ("Sub", "AddV2"), ("2.0", "-1.0")]))
            if generator.random() < 0.4 and "Max" not in line
            else line
            for line in lines
        ]
        old, new = module(arguments, *lines), module(arguments, *mutated)
        runs = [[[each.tolist() for each in irtool.run(text, feed).values()] for feed in feeds] for text in (old, new)]
        verdicts.append(irtool.diff(old, new).verdict)
        assert verdicts[-1] == "differs" or runs[0] == runs[1], (lines, mutated)
    assert {"proved", "differs"} <= {*verdicts}


PARSE = (
    '%p = "tf.ParseSingleExample"(%x, %none) {dense_keys = ["k"], dense_shapes = [#tf_type.shape<2>], num_sparse = 0,'
    " sparse_keys = [], sparse_types = [], resultSegmentSizes = array<i32: 0, 0, 0, 1>}"
    " : (tensor<!tf_type.string>, tensor<0xf32>) -> !f32"
)


@pytest.mark.parametrize(
    "decoding",
    [
        ["d = DecodeJpeg(x) : ui8", "p = Cast(d)"],
        ["d = DecodePng(x) : ui8", "p = Cast(d)"],
        ["p = DecodeRaw(x)"],
        [
            '%w:2 = "tf.DecodeWav"(%x) : (tensor<!tf_type.string>) -> (!f32, !i32)',
            '%p = "tf.Abs"(%w#0) : (!f32) -> !f32',
        ],
        ['%none = "tf.Const"() {value = dense<> : tensor<0xf32>} : () -> tensor<0xf32>', PARSE],
    ],
)
def test_encoded_inputs_are_drawn(decoding, tmp_path):
    old, new = [module({"x": "!tf_type.string"}, *decoding, f"y = Mul(p, {scale})", "y") for scale in ("2.0", "3.0")]
    comparison = irtool.diff(old, new)
    assert comparison.verdict == "differs"
    assert not comparison.functions[0].witness["x"].item().endswith(b"\0")
