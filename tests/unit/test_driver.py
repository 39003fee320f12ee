"""Split markers and expected diagnostics, as `mlir-opt` treats them."""

import pytest
from commands import irtool_command, negation

import irtool
from irtool import ir
from irtool.cli import round_trip
from irtool.cli.expectations import mismatches
from irtool.cli.flags import parse_flags
from irtool.cli.splitting import split


def complaints(comments, *messages, allows_others=False):
    """Each message is an error on the line after the comments."""
    source = ir.Source("a.mlir", "".join(f"// expected-{comment}\n" for comment in comments) + "op\n")
    diagnostics = [ir.diagnose(source, len(source.text) - 2, "error", message) for message in messages]
    return [each.message for each in mismatches(source, diagnostics, allows_others)]


def test_each_expectation_needs_its_own_diagnostic():
    both = ["error @below {{a}}", "error @below {{b}}"]
    assert complaints(both, "ab") == ['expected error "b" was not produced']
    assert complaints(both, "ab", "ab") == complaints(both[:1], "ab", "ab") == []


def test_an_expectation_must_end_its_line():
    assert complaints(["error @+1 {{a}} and so on"], "a") == ["unexpected error: a"]
    assert complaints(["error @+1 {{a}} \r"], "a") == []


def test_only_expected_allows_other_diagnostics():
    assert complaints([], "a", allows_others=True) == []
    assert complaints(["warning @+1 {{a}}"], "a", allows_others=True) == ['expected warning "a" was not produced']


def test_posix_classes():
    pattern = ["error-re @+1 {{size {{[[:digit:][:punct:]]+[^[:space:]]$}}}}"]
    assert complaints(pattern, "size 1[2]x") == []
    assert len(complaints(pattern, "size digit")) == 2


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("-verify-diagnostics", "all"),
        ("-verify-diagnostics=only-expected", "only-expected"),
        ("-verify-diagnostics=false", None),
        ("-split-input-file=", "// -----"),
        ("-split-input-file=#CUT", "#CUT"),
    ],
)
def test_flags_that_may_stand_alone(word, value):
    invocation = parse_flags([word, "a.mlir"])
    assert (invocation.input, *invocation.flags.values()) == ("a.mlir", value)


def test_an_unknown_level_is_refused():
    with pytest.raises(irtool.Error, match="takes all or only-expected, not 'some'"):
        parse_flags(["-verify-diagnostics=some"])


def test_a_marker_counts_anywhere_in_a_line():
    pieces, warnings = split(ir.Source("a", "a // ----- b\n// ----\n// --------\nc"), "// -----")
    assert [(piece.text, piece.first_line) for piece in pieces] == [("a ", 1), (" b\n// ----\n", 1), ("\nc", 3)]
    assert [(warning.line, warning.message) for warning in warnings] == [(2, "near miss with file split marker")]


def test_markers_of_ones_own():
    words = ["-split-input-file=#CUT", "-output-split-marker=JOINT", "-verify-roundtrip"]
    first, second = irtool_command("opt", *words, input=f"{negation()}#CUT\n{negation()}").stdout.split("JOINT\n")
    assert first == second
    assert "@main" in first


def test_a_round_trip_that_changes_the_module_fails(monkeypatch):
    module, other = irtool.parse(negation()), irtool.parse(negation("7xf32"))
    monkeypatch.setattr(round_trip.api, "parse", lambda text, name: other)
    with pytest.raises(irtool.Error, match="the printed module does not read back"):
        round_trip.verify_round_trip(module)


def test_dot_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    text = negation().replace("negated", r"caf\C3\A9")
    assert "café" in irtool_command("opt", "-view-op-graph", input=text, encoding="utf-8").stderr
