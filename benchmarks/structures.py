"""Modules of one structure and any size, for the cases that the conformance folder's generator lacks."""

from collections.abc import Callable, Iterator

ANY = "tensor<*xf32>"
ROWS = "tensor<?x8xf32>"
MODULE = "module attributes {tf.versions = {producer = 2474 : i32}}"


def main_function(lines: list[str], result: str, arguments: str = "") -> str:
    body = "\n".join(lines)
    head = f"func.func @main(%x: {ROWS}{arguments}) -> {ANY}"
    return f"{MODULE} {{\n{head} {{\n{body}\nreturn {result} : {ANY}\n}}\n}}\n"


def islands(count: int) -> str:
    """Islands in a row, each waiting for the one before."""
    lines = ["%r = tf_executor.graph {", f'%v0, %c0 = tf_executor.island wraps "tf.Tanh"(%x) : ({ROWS}) -> {ANY}']
    lines += [
        f'%v{i + 1}, %c{i + 1} = tf_executor.island(%c{i}) wraps "tf.Tanh"(%v{i}) : ({ANY}) -> {ANY}'
        for i in range(count)
    ]
    return main_function([*lines, f"tf_executor.fetch %v{count} : {ANY}", "}"], "%r")


def distinct_sizes(count: int) -> str:
    """Concatenations that each give a new shape, so that no result can be reused."""
    lines = [
        '%axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>',
        f'%v0 = "tf.Tanh"(%x) : ({ROWS}) -> {ANY}',
    ]
    lines += [
        f'%v{i + 1} = "tf.ConcatV2"(%v{i}, %x, %axis) : ({ANY}, {ROWS}, tensor<i32>) -> {ANY}' for i in range(count)
    ]
    return main_function(lines, f"%v{count}")


def data_dependent(count: int) -> str:
    """Sizes that only a run decides, each then required to equal the input's."""
    lines = [f'%v0 = "tf.Tanh"(%x) : ({ROWS}) -> {ANY}']
    for i in range(count):
        lines += [
            f'%u{i} = "tf.Reshape"(%v{i}, %sizes) : ({ANY}, tensor<2xi32>) -> {ANY}',
            f'%v{i + 1} = "tf.AddN"(%u{i}, %v{i}) : ({ANY}, {ANY}) -> {ANY}',
        ]
    return main_function(lines, f"%v{count}", ", %sizes: tensor<2xi32>")


KINDS: dict[str, Callable[[int], str]] = {
    "islands": islands,
    "distinct sizes": distinct_sizes,
    "data-dependent": data_dependent,
}


def frozen_model(megabytes: int) -> Iterator[str]:
    """The pieces of a module with about this much text, nearly all of it weights in hex."""
    weights = "tensor<256x512xf32>"
    row = bytes(range(256)).hex().upper() * 8
    lines = [f'%v0 = "tf.Tanh"(%x) : ({ROWS}) -> {ANY}', "WEIGHTS"]
    before, after = main_function(lines, "%v0").split("WEIGHTS")
    yield before
    for i in range(megabytes):
        data = f"{i:08X}{row[8:]}{row * 255}"
        yield f'%w{i} = "tf.Const"() {{value = dense<"0x{data}"> : {weights}}} : () -> {weights}\n'
        yield f'%t{i} = "tf.Tanh"(%w{i}) : ({weights}) -> {ANY}\n'
    yield after
