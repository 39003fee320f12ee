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
def test_a_broken_plugin_gets_one_line(tmp_path, code, message):
    (tmp_path / "broken.py").write_text(code)
    done = irtool_command("opt", MODEL, "-refine-shapes", "--load", tmp_path / "broken.py")
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["absent.py", "absent_module"])
def test_a_missing_plugin_is_bad_usage(name):
    done = irtool_command("check", MODEL, "--load", name)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: cannot load '{name}'")
