import os
import shutil

import pytest
from commands import EXAMPLES, irtool_command

MODEL = EXAMPLES / "custom_op.mlir"
FRAMES = "tensor<?x98x400xf32>"


@pytest.fixture
def site(tmp_path):
    """A folder on Python's path that holds the two example plugins."""
    for name in ("custom_rule.py", "custom_pass.py"):
        shutil.copy(EXAMPLES / name, tmp_path)
    return tmp_path


def run_with(site, *words):
    return irtool_command(*words, env={**os.environ, "PYTHONPATH": str(site)})


def install(site, *modules):
    metadata = site / "frames-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: frames\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[irtool.plugins]\n" + "".join(f"{name} = {name}\n" for name in modules))


def test_a_module_is_loaded_only_when_named(site):
    assert FRAMES not in run_with(site, "opt", MODEL, "-refine-shapes").stdout
    assert FRAMES in run_with(site, "opt", MODEL, "-refine-shapes", "--load", "custom_rule").stdout


def test_a_file_may_import_its_neighbours(site):
    (site / "both.py").write_text("import custom_pass, custom_rule")
    assert FRAMES in irtool_command("opt", MODEL, "-refine-shapes", "-bypass", "--load", site / "both.py").stdout


@pytest.mark.parametrize("words", [["opt", "-tf-shape-inference"], ["shapes", "--json"]])
def test_a_file_is_loaded(words):
    assert FRAMES in irtool_command(*words, MODEL, "--load", EXAMPLES / "custom_rule.py").stdout


def test_the_workers_of_check_have_the_rule(tmp_path):
    words = ["check", MODEL, shutil.copy(MODEL, tmp_path), "--require", "ranked"]
    assert irtool_command(*words).returncode == 1
    assert irtool_command(*words, "--load", EXAMPLES / "custom_rule.py").returncode == 0


def test_entry_points_bring_rules_and_passes(site):
    install(site, "custom_rule", "custom_pass")
    output = run_with(site, "opt", MODEL, "-refine-shapes", "-bypass").stdout
    assert FRAMES in output
    assert "tf.Identity" not in output


def test_a_loaded_rule_displaces_an_installed_one_which_displaces_ours(site):
    for name, size in (("installed", 5), ("loaded", 6)):
        (site / f"{name}.py").write_text(f"import irtool\nirtool.rule('Identity')(lambda x: ({size},))\n")
    install(site, "installed")
    assert "tensor<5xf32>" in run_with(site, "opt", MODEL, "-refine-shapes").stdout
    assert "tensor<6xf32>" in run_with(site, "opt", MODEL, "-refine-shapes", "--load", "loaded").stdout


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\n1 / 0", "broken.py:2:1: error: cannot load"),
        ("def (", "SyntaxError"),
        ("import irtool\n@irtool.register_pass\ndef f(module): pass", "a pass needs a name"),
        ("import irtool\n@irtool.rule('FrameSignal')\ndef f(x):\n  return undefined", "broken.py:4:1: error:"),
    ],
)
def test_a_broken_plugin_is_located(tmp_path, code, message):
    (tmp_path / "broken.py").write_text(code)
    done = irtool_command("opt", MODEL, "-refine-shapes", "--load", tmp_path / "broken.py")
    assert done.returncode == 1
    assert message in done.stderr.splitlines()[0]
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["absent.py", "absent_module"])
def test_a_missing_plugin_is_bad_usage(name):
    done = irtool_command("check", MODEL, "--load", name)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: cannot load '{name}'")


def run_plugin(tmp_path, code, *words):
    (tmp_path / "plugin.py").write_text(f"import irtool\nfrom irtool import ir\n{code}\n")
    return irtool_command(*words, MODEL, "--load", tmp_path / "plugin.py")


@pytest.mark.parametrize("flag", ["-tf-shape-inference", "-refine-shapes"])
def test_a_slip_in_a_rule_is_located_and_not_blamed_on_the_model(tmp_path, flag):
    run = run_plugin(tmp_path, "@irtool.rule('FrameSignal')\ndef rule(x): return x.shap", "opt", flag)
    assert run.returncode == 1
    assert "plugin.py:4 (AttributeError" in run.stderr


def test_a_rule_may_take_all_attributes_and_give_numpy_sizes(tmp_path):
    code = "import numpy\n@irtool.rule('FrameSignal')\ndef rule(x, **all): return all['step'], numpy.int64(3)"
    assert "tensor<160x3xf32>" in run_plugin(tmp_path, code, "opt", "-tf-shape-inference={max-iterations=1}").stdout


@pytest.mark.parametrize("leave", ["sys.exit", "os._exit"])
def test_a_rule_that_exits_in_a_worker_is_named(tmp_path, leave):
    run = run_plugin(tmp_path, f"import os, sys\nirtool.rule('FrameSignal')(lambda x: {leave}(0))", "check")
    assert run.returncode == 1
    assert "plugin.py" in run.stdout + run.stderr


def test_a_plugin_that_exits_does_not_pass_the_check(tmp_path):
    assert run_plugin(tmp_path, "raise SystemExit(0)", "check").returncode == 2


@pytest.mark.parametrize(
    ("definition", "complaint"),
    [
        ("(module, *, top_k: int): pass", "pass 'mine' needs the option 'top-k'"),
        ("(module): module.operation.set_attribute('a.b', {3})", "cannot make an attribute from {3}"),
        ("(module): module.operation.attributes = {}", "use ir.DictAttr.of"),
        ("(module): module.operation.body.append(ir.Operation('a.b', [], ['f32']))", "must be a Type, but is 'f32'"),
    ],
)
def test_a_slip_in_a_pass_is_named(tmp_path, definition, complaint):
    run = run_plugin(tmp_path, f"@irtool.register_pass('mine')\ndef mine{definition}", "opt", "-mine")
    assert run.returncode == 1
    assert complaint in run.stderr


def test_a_rule_is_not_blamed_for_operands_that_are_refined_later(tmp_path):
    (tmp_path / "rule.py").write_text("import irtool\nirtool.rule('my.op')(lambda x: x.shape[:1])")
    text = """
    func.func private @inner(%x: tensor<*xf32>) {
      %0 = "my.op"(%x) : (tensor<*xf32>) -> tensor<*xf32>
      return
    }
    func.func @outer(%x: tensor<2x3xf32>) {
      "tf.PartitionedCall"(%x) {f = @inner} : (tensor<2x3xf32>) -> ()
      return
    }"""
    run = irtool_command("opt", "-tf-shape-inference", "--load", tmp_path / "rule.py", input=text)
    assert (run.returncode, run.stderr) == (0, "")
    assert "-> tensor<2xf32>" in run.stdout
