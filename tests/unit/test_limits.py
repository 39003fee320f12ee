"""Input past a limit is refused, or left unfolded, by a process that has little memory and time."""

import pytest
from commands import irtool_command

resource = pytest.importorskip("resource")

INTS, ANY = "tensor<*xi64>", "tensor<*xf32>"
HUGE = 2**40


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def run(text, *words):
    return irtool_command(*words, "-", input=text, preexec_fn=cap)


def main(*lines):
    return "func.func @main(%x: tensor<?x?xf32>) {\n" + "\n".join(lines) + "\nreturn\n}\n"


def constant(name, value, shape=""):
    return f'{name} = "tf.Const"() {{value = dense<{value}> : tensor<{shape}i64>}} : () -> tensor<{shape}i64>'


REFUSED = {
    "regions are nested more than": '"a.b"() ({' * 100_000,
    "nested more than 100 deep": '"a.b"() {c = ' + "[" * 500 + "]" * 500 + "} : () -> ()",
    "brackets are nested too deeply": '"a.b"() {c = ' + "[" * 1_000_000,
    "aliases expand": "#a0 = [1, 1]\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(60)),
    "does not fit in 64 bits": f'"a.b"() : () -> tensor<{2**64}xf32>',
    "Rank must be": main(
        constant("%ones", 1, "300x"), f'%r = "tf.Reshape"(%x, %ones) : (tensor<?x?xf32>, tensor<300xi64>) -> {ANY}'
    ),
    "too large": main(
        constant("%v", 1, f"{2**62}x"),
        constant("%times", 4, "1x"),
        f'%r = "tf.Tile"(%v, %times) : (tensor<{2**62}xi64>, tensor<1xi64>) -> {INTS}',
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused(message):
    done = run(REFUSED[message], "opt", "-refine-shapes", "-allow-unregistered-dialect")
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr) < 2000


@pytest.mark.parametrize("flag", ["-tf-shape-inference", "-refine-shapes"])
def test_huge_values_get_their_shape_and_are_not_folded(flag):
    text = main(
        constant("%zero", 0),
        constant("%one", 1),
        constant("%end", HUGE),
        constant("%sizes", HUGE, "1x"),
        constant("%splat", 7, f"{HUGE}x"),
        f'%range = "tf.Range"(%zero, %end, %one) : (tensor<i64>, tensor<i64>, tensor<i64>) -> {INTS}',
        f'%fill = "tf.Fill"(%sizes, %one) : (tensor<1xi64>, tensor<i64>) -> {INTS}',
        f'%sum = "tf.AddV2"(%splat, %splat) : (tensor<{HUGE}xi64>, tensor<{HUGE}xi64>) -> {INTS}',
        f'%power = "tf.Pow"(%end, %end) : (tensor<i64>, tensor<i64>) -> {INTS}',
    )
    assert run(text, "opt", flag).stdout.count(f"-> tensor<{HUGE}xi64>") == 4


def test_an_expression_that_squares_itself_becomes_a_symbol():
    squares = [f'%s{i + 1} = "tf.Mul"(%s{i}, %s{i}) : ({INTS}, {INTS}) -> {INTS}' for i in range(60)]
    text = main(
        constant("%zero", 0),
        f'%sizes = "tf.Shape"(%x) : (tensor<?x?xf32>) -> {INTS}',
        f'%s0 = "tf.Sum"(%sizes, %zero) {{keep_dims = true}} : ({INTS}, tensor<i64>) -> {INTS}',
        *squares,
        f'%small = "tf.Fill"(%s0, %zero) : ({INTS}, tensor<i64>) -> {INTS}',
        f'%large = "tf.Fill"(%s60, %zero) : ({INTS}, tensor<i64>) -> {INTS}',
    )
    table = run(text, "shapes").stdout
    assert "[arg0_0 + arg0_1]" in table
    assert "[n1]" in table
