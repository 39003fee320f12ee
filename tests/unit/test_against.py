"""`irtool check --against`, on graphs, signatures and folders."""

import json

import pytest
from graphs import FLOAT, X, constant, node, placeholder, saved_model

from irtool import cli

IMAGE = placeholder("x", 2, 3)
A = node("a", "Neg", "x", T=FLOAT)
B = node("b", "MatMul", "x", "x", T=FLOAT, transpose_b="b: true")
DEFAULT = constant("DT_FLOAT", [], "float_val: 2") + node(
    "gain", "PlaceholderWithDefault", "c", dtype=FLOAT, shape="shape {}"
)


def served(size=3, key="image"):
    return saved_model(placeholder("x", 2, size) + A, {key: "x:0"}, {"y": "a:0"})


@pytest.fixture
def against(tmp_path, monkeypatch, capfd):
    """Writes the files, checks `new` against `old`, and gives the messages by path."""
    monkeypatch.chdir(tmp_path)

    def run(files, *words, new="new", old="old"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        cli._dispatch(["check", new, "--against", old, "--json", *words])
        checked = json.loads(capfd.readouterr().out)["files"]
        return {file["path"]: errors for file in checked if (errors := errors_of(file))}

    return run


def errors_of(file):
    return [each["message"] for each in file["diagnostics"] if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (IMAGE + A + B, B + A + IMAGE, None),
        (IMAGE + A, IMAGE + A + node("b", "Mul", "a", "z", T=FLOAT) + placeholder("z"), None),
        (IMAGE + A, X + A, "inferred output 'a' is tensor<*xf32>, which is vaguer"),
        (IMAGE + A, IMAGE + DEFAULT + node("a", "Mul", "x", "gain", T=FLOAT), None),
        (IMAGE + A, IMAGE + node("c", "Neg", "x", T=FLOAT), "output 'a' is gone; there is now 'c'"),
        (IMAGE + A, placeholder("z", 2, 3) + node("a", "Neg", "z", T=FLOAT), "input 'x' is gone"),
        (IMAGE + A, IMAGE + placeholder("z") + node("a", "Mul", "x", "z", T=FLOAT), "input 'z' is new"),
        (IMAGE + A, IMAGE + B.replace('"b"', '"a"') + node("c", "Neg", "a", T=FLOAT), "output 'a' is tensor<2x2xf32>"),
        (IMAGE + A, (IMAGE + A).replace("DT_FLOAT", "DT_HALF"), "input 'x' is tensor<2x3xf16>"),
    ],
    ids=range(9),
)
def test_a_graph_is_fed_and_fetched_by_name(against, old, new, complaint):
    found = against({"old/g.pbtxt": old, "new/g.pbtxt": new})
    assert complaint in found["new/g.pbtxt"][0] if complaint else not found


def test_ports_are_called_by_their_keys(against):
    (found,) = against({"old/saved_model.pbtxt": served(), "new/saved_model.pbtxt": served(4)}).values()
    assert "input 'image' is tensor<2x4xf32>" in found[0] and "output 'y' is tensor<2x4xf32>" in found[1]


def test_a_size_that_the_old_version_fixes_is_not_vaguer(against):
    text = """func.func @main(%x: tensor<?xf32>, %y: tensor<10xf32>) -> tensor<*xf32> {{
      %0 = "tf.AddN"({}) : (tensor<{}xf32>, tensor<?xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }}"""
    assert not against({"old/m.mlir": text.format("%y, %x", 10), "new/m.mlir": text.format("%x, %x", "?")})


def test_a_model_that_is_gone_fails_unless_it_is_excluded(against):
    files = {"old/kept.pbtxt": X, "new/kept.pbtxt": X, "old/m/saved_model.pbtxt": served(), "old/g.pbtxt": X}
    found = against({**files, "old/config.pbtxt": "max_batch_size: 8"})
    assert list(found) == ["new/g.pbtxt", "new/m"] and "the model is gone: it was 'old/m'" in found["new/m"][0]
    assert not against({}, "--exclude", "m", "--exclude", "new/g.pbtxt")


@pytest.mark.parametrize("inner", ["", "/model.savedmodel"])
def test_a_new_version_folder_is_compared_with_the_highest_old_one(against, inner):
    def version(side, number, text):
        return {f"{side}/m/{number}{inner}/saved_model.pbtxt": text}

    old = version("old", 9, served(4)) | version("old", 10, served())
    assert list(against(old | version("new", 9, served(4)))) == [f"new/m/10{inner}"]
    assert not against(version("new", 11, served()))
    (found,) = against(version("new", 12, served(key="pixels"))).values()
    assert "input 'image' is gone" in found[0]


def test_the_last_line_says_what_was_compared(tmp_path, capfd):
    (tmp_path / "g.pbtxt").write_text(X)
    assert cli._dispatch(["check", str(tmp_path), "--against", str(tmp_path)]) == 0
    assert capfd.readouterr().out.splitlines()[-1].startswith("only interfaces were compared")
