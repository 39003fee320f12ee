"""What those who write passes rely on: a builder that refuses slips, islands that patterns see through, and failures
that explain themselves."""

import sys

import pytest
from commands import negation

import irtool
from irtool import cli, ir
from irtool.opdefs import parts
from irtool.pipeline import registry as pass_registry
from irtool.rewrite import Builder, apply_patterns, pattern, producer
from irtool.rewrite.watching import PatternWatch

T = "tensor<4x4xf32>"
SCALAR = ir.TensorType((), ir.F32)


@pytest.fixture(autouse=True)
def own_registries(monkeypatch):
    monkeypatch.setattr(pass_registry, "_passes", dict(pass_registry._passes))
    for registry in (parts.rule, parts.verifier):
        monkeypatch.setattr(registry, "users", dict(registry.users))


@pytest.fixture
def run(tmp_path, capfd):
    def run(*words, text=None):
        path = tmp_path / "model.mlir"
        path.write_text(text or negation("4x4xf32", "4x4xf32"))
        status = cli._dispatch([words[0], str(path), *words[1:]])
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def module():
    return irtool.parse(negation("4x4xf32", "4x4xf32"))


def builder_in(module):
    body = module.functions[0].body
    return Builder().before(body.first), body.arguments[0]


def as_pass(function, op="tf.Neg", **options):
    irtool.register_pass("mine", **options)(lambda module: apply_patterns(module, [pattern(op)(function)]))


@pytest.mark.parametrize(
    ("name", "attributes", "complaint"),
    [
        ("tf.Matmul", {}, "did you mean 'tf.MatMul'"),
        ("stablehlo.multipy", {}, "did you mean 'stablehlo.multiply'"),
        ("tf.MatMul", {"tranpose_b": True}, "did you mean 'transpose_b'"),
        ("tf.MatMul", {"tranpose_b": ir.BoolAttr(True)}, "did you mean 'transpose_b'"),
        ("tf.MatMul", {"colour": 1}, "it has: .*transpose_a"),
        ("stablehlo.compare", {"comparison_direction": "LESS"}, "cannot be 'LESS'"),
        ("stablehlo.convert", {}, "pass types="),
    ],
)
def test_the_builder_refuses_slips(module, name, attributes, complaint):
    builder, x = builder_in(module)
    with pytest.raises(ValueError, match=complaint):
        builder.create(name, [x, x], attributes)


def test_the_builder_allows_what_is_not_a_slip(module):
    builder, x = builder_in(module)
    irtool.rule("Mine")(lambda x: x.shape)
    assert builder.create("tf.Mine", [x], {"any": 1}).results[0].type is x.type
    assert len(builder.create("tf.Abs", [x], {"_mine": 1, "my.tag": 2, "device": ""}).attributes) == 3
    assert builder.create("my.op", [x], {"any": 1}, types=[]).name == "my.op"


def test_stablehlo_is_built_from_plain_values(module):
    builder, x = builder_in(module)
    zero = builder.create("stablehlo.constant", [], {"value": 0.0})
    body = ir.Block([SCALAR, SCALAR])
    inner = Builder().at_end(body)
    inner.create("stablehlo.return", [inner.create("stablehlo.add", body.arguments)])
    less = builder.create("stablehlo.compare", [x, x], {"comparison_direction": "LT"})
    axes = {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]}
    image = builder.create("stablehlo.reshape", [x], types=[ir.TensorType((1, 4, 4), ir.F32)])
    layouts = {"dimension_numbers": "[b, 0, f]x[0, i, o]->[b, 0, f]", "padding": [[1, 1]], "window_strides": [2]}
    ops = [
        less,
        builder.create("stablehlo.select", [less, x, x]),
        builder.create("stablehlo.reduce", [x, zero], {"dimensions": [1]}, regions=[body]),
        builder.create(
            "stablehlo.dot_general", [x, x], {"dot_dimension_numbers": axes, "precision_config": ["HIGH"] * 2}
        ),
        builder.create(
            "stablehlo.convolution", [image, image], {**layouts, "feature_group_count": 1, "batch_group_count": 1}
        ),
        builder.create("tf.Const", [], {"value": [1, 2]}),
    ]
    module.verify()
    types = ["4x4xi1", "4x4xf32", "4xf32", "4x4xf32", "1x3x4xf32", "2xi32"]
    assert [op.results[0].type.text for op in ops] == [f"tensor<{each}>" for each in types]


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (
            lambda op, rewriter: rewriter.create("tf.IsNan", op.operands),
            "tensor<4x4xi1> cannot replace a tensor<4x4xf32>",
        ),
        (lambda op, rewriter: rewriter.cast(op, ir.TensorType((4, 4), ir.I32)), "never the dtype"),
        (lambda op, rewriter: 7, "gave a bad replacement"),
        (lambda op, rewriter: sys.exit(0), "pass 'mine' crashed: SystemExit"),
    ],
)
def test_a_bad_pattern_fails_by_name(run, function, complaint):
    as_pass(function)
    status, _, errors = run("opt", "-mine")
    assert status == 1 and complaint in errors and errors.startswith(__file__)


@pytest.mark.parametrize(
    ("decorator", "function"),
    [
        (irtool.rule, lambda x: sys.exit(0)),
        (irtool.rule, lambda x: (2.0, 4)),
        (irtool.rule, lambda x: [4, 4]),
        (irtool.op_check, lambda op: sys.exit()),
        (irtool.op_check, lambda op: False),
    ],
)
def test_a_bad_rule_or_check_fails_the_gate_by_name(run, decorator, function):
    decorator("Neg")(function)
    status, output, errors = run("check")
    assert status == 1 and __file__ in output + errors


def test_a_pass_that_returns_nonsense_fails(run):
    irtool.register_pass("mine")(lambda module: (yield))
    status, _, errors = run("opt", "-mine")
    assert status == 1 and "returned <generator" in errors


def test_a_lowering_lists_what_remains(run):
    as_pass(lambda op, rewriter: None, may_remain=["stablehlo", "tf.Print*"])
    assert "left ops that may not remain: tf.Neg (1)" in run("opt", "-mine")[2]
    as_pass(lambda op, rewriter: rewriter.create("stablehlo.negate", op.operands), may_remain="stablehlo")
    assert run("opt", "-mine")[0] == 0


def test_a_crash_shows_its_frames_and_is_reproduced(run, tmp_path):
    def inner(op):
        return op.operands[9]

    def outer(op, rewriter):
        return inner(op)

    as_pass(outer)
    path, flag = tmp_path / "crash.mlir", "-mlir-pass-pipeline-crash-reproducer"
    for extra, passes in [
        ((), "func.func(canonicalize{top-down=0}), mine"),
        (("-mlir-pass-pipeline-local-reproducer",), "mine"),
    ]:
        errors = run("opt", "-p", "func.func(canonicalize{top-down=0}),mine", flag, str(path), *extra)[2]
        assert errors.index("in outer") < errors.index("in inner") < errors.rindex("op.operands[9]")
        assert f'pipeline: "builtin.module({passes})"' in path.read_text()
        assert "IndexError" in run("opt", "-run-reproducer", text=path.read_text())[2]
    assert "not a reproducer" in run("opt", "-run-reproducer")[2]


def test_invalid_ir_is_dumped(run):
    irtool.register_pass("mine")(lambda module: module.functions[0].body.last.set_operands([]))
    for flag in ("-mlir-print-ir-after-all", "-mlir-print-ir-after-failure"):
        errors = run("opt", "-mine", flag)[2]
        assert "IR Dump After Mine Failed" in errors and '"func.return"() : () -> ()' in errors


def test_dumps_and_timings_show_the_passes_inside_a_pipeline(run):
    errors = run("opt", "-tf-standard-pipeline", "-mlir-print-ir-after=cse", "-mlir-timing", "-print-op-stats")[2]
    assert "IR Dump After Cse (cse)" in errors and "%)  tf-standard-pipeline\n" in errors and "%)    cse\n" in errors
    assert "tf.Neg    , 1" in errors


def test_patterns_are_reported_and_can_be_stopped(run):
    def to_abs(op, rewriter):
        return rewriter.create("tf.Abs", op.operands)

    as_pass(to_abs)
    text = negation() + negation(name="other")
    _, output, errors = run("opt", "-mine", "-debug-patterns", "-stop-after-patterns=1", text=text)
    assert (output.count("tf.Abs"), output.count("tf.Neg")) == (1, 1)
    assert errors.endswith(":2:8: remark: mine: #1 to_abs replaced 'tf.Neg' (node 'negated'), making tf.Abs, tf.Cast\n")


def graph(*nodes, fetch):
    lines = [
        f'%{i}, %c{i} = tf_executor.island{controls} wraps "tf.{op}"({x}) : ({T}) -> {T}'
        for i, (op, x, controls) in enumerate(nodes)
    ]
    body = "\n".join(lines)
    return f"""func.func @f(%x: {T}) -> {T} {{
      %g = tf_executor.graph {{ {body} tf_executor.fetch {fetch} : {T} }}
      return %g : {T}
    }}"""


@pattern("tf.Log")
def log_of_exp(log, rewriter):
    exp = producer(log.operands[0], "tf.Exp")
    return exp and len(exp.results[0].users) == 1 and rewriter.create("tf.Mul", [*exp.operands, rewriter.constant(2.0)])


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([("Exp", "%x", ""), ("Log", "%0", "")], "Const Mul"),
        ([("Exp", "%x", ""), ("Log", "%0", ""), ("Sin", "%0", "")], "Exp Log Sin"),
        ([("Sin", "%x", ""), ("Exp", "%x", "(%c0)"), ("Log", "%1", "")], "Sin Exp Log"),
    ],
)
def test_patterns_see_through_islands_without_control_edges(nodes, expected):
    module = irtool.parse(graph(*nodes, fetch=f"%{[node[0] for node in nodes].index('Log')}"))
    before, watch = module.text(), PatternWatch()
    with watch.active():
        has_changed = apply_patterns(module, [log_of_exp])
    module.verify()
    assert [op.name[3:] for op in module.walk() if op.name.startswith("tf.")] == expected.split()
    assert module.text().count(" wraps ") == len(expected.split())
    assert has_changed == (module.text() != before) == (watch.count == 1)


def test_a_new_constant_stays_in_its_branch():
    text = graph(("Exp", "%t", ""), ("Log", "%0", ""), fetch="%1").replace(f"%x: {T}", f"%x: {T}, %p: tensor<i1>")
    switch = f"%f, %t, %s = tf_executor.Switch %x, %p : ({T}, tensor<i1>) -> ({T}, {T}, !tf_executor.control)\n"
    module = irtool.parse(text.replace("%0, %c0", switch + "%0, %c0"))
    assert apply_patterns(module, [log_of_exp])
    module.verify()
    assert [op.name for op in module.functions[0].body.first.body.last.previous.body][:2] == ["tf.Const", "tf.Mul"]
