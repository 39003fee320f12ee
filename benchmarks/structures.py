"""Modules of one structure and any size, for the cases that the conformance folder's generator lacks."""

from collections.abc import Callable, Iterator
from math import isqrt

ANY = "tensor<*xf32>"
ROWS = "tensor<?x8xf32>"
IMAGES = "tensor<?x?x?x8xf32>"
FLAG = "tensor<i1>"
VARIABLE = f"tensor<!tf_type.resource<{ANY}>>"
AXIS = '%axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>'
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
        AXIS,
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


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(count)]


def _op(
    results: str, name: str, operands: list[str], types: list[str], result_types: list[str], attributes: str = ""
) -> str:
    signature = f"({', '.join(types)}) -> ({', '.join(result_types)})"
    return f'{results}"tf.{name}"({", ".join(operands)}) {{{attributes}}} : {signature}'


def _function(name: str, types: list[str], lines: list[str], results: list[str], result_type: str = ANY) -> str:
    """Its arguments are `%a0`, `%a1` and so on."""
    arguments = ", ".join(f"%a{i}: {type}" for i, type in enumerate(types))
    result_types = ", ".join([result_type] * len(results))
    body = "\n".join([*lines, f"return {', '.join(results)} : {result_types}"])
    return f"func.func {name}({arguments}) -> ({result_types}) {{\n{body}\n}}\n"


def _loop(count: int, inputs: list[str], operands: list[str], body: list[str]) -> str:
    """`body` defines the next state, `%v0`, `%v1` and so on."""
    state = [ANY] * count
    attributes = "cond = @condition, body = @body, is_stateless = true, shape_invariant"
    loop = _op(f"%r:{count} = ", "While", operands, inputs[:1] * count, state, attributes)
    return (
        _function("private @condition", state, [_op("%go = ", "Custom", [], [], [FLAG])], ["%go"], FLAG)
        + _function("private @body", state, body, _names("%v", count))
        + _function("@main", inputs, [loop], _names("%r#", count))
    )


def loop_state(count: int) -> str:
    """One loop with many independent values."""
    body = [_op(f"%v{i} = ", "Tanh", [f"%a{i}"], [ANY], [ANY]) for i in range(count)]
    return _loop(count, [ROWS] * count, _names("%a", count), body)


def shift_register(count: int) -> str:
    """One loop whose first value grows, and whose others each take the value before: a change travels through all."""
    body = [AXIS, _op("%v0 = ", "ConcatV2", ["%a0", "%a0", "%axis"], [ANY, ANY, "tensor<i32>"], [ANY])]
    body += [_op(f"%v{i} = ", "Tanh", [f"%a{i - 1}"], [ANY], [ANY]) for i in range(1, count)]
    return _loop(count, ["tensor<1x8xf32>"], ["%a0"] * count, body)


def wide_op(count: int) -> str:
    """One op with many operands and results."""
    lines = [_op(f"%u{i} = ", "Neg", ["%a0"], [ROWS], [ANY]) for i in range(count)]
    lines.append(_op(f"%w:{count} = ", "IdentityN", _names("%u", count), [ANY] * count, [ANY] * count))
    lines += [_op(f"%v{i} = ", "Neg", [f"%w#{i}"], [ANY], [ANY]) for i in range(count)]
    return _function("@main", [ROWS], lines, _names("%v", count))


def wide_broadcast(count: int) -> str:
    """A sum of many features, each with a batch size of its own."""
    lines = [_op("%v0 = ", "Neg", ["%a0"], [ROWS], [ANY])]
    lines += [_op(f"%v{i} = ", "AddV2", [f"%v{i - 1}", f"%a{i}"], [ANY, ROWS], [ANY]) for i in range(1, count)]
    return _function("@main", [ROWS] * count, lines, [f"%v{count - 1}"])


def open_variables(count: int) -> str:
    """Variables without a declared shape, all passed to each of many calls. `count` is variables times calls."""
    side = max(isqrt(count), 1)
    handles, types = _names("%a", side + 1)[1:], [VARIABLE] * side
    lines = [_op("", "AssignVariableOp", [handle, "%a0"], [VARIABLE, ROWS], []) for handle in handles]
    call = 'f = @read, config = "", config_proto = "", executor_type = ""'
    lines += [_op(f"%v{i} = ", "StatefulPartitionedCall", handles, types, [ANY], call) for i in range(side)]
    read = _op("%v = ", "ReadVariableOp", ["%a0"], [VARIABLE], [ANY])
    return _function("@main", [ROWS, *types], lines, _names("%v", side)) + _function(
        "private @read", types, [read], ["%v"]
    )


def unknown_ops(count: int) -> str:
    """Ops without a rule, whose results are summed: each is a cause of all that follows."""
    lines = [_op("%v0 = ", "Neg", ["%a0"], [ROWS], [ANY])]
    for i in range(count):
        lines.append(_op(f"%u{i} = ", "Custom", ["%a0"], [ROWS], [ANY]))
        lines.append(_op(f"%v{i + 1} = ", "AddV2", [f"%v{i}", f"%u{i}"], [ANY, ANY], [ANY]))
    return _function("@main", [ROWS], lines, [f"%v{count}"])


def repeated_aliases(count: int) -> str:
    """One alias of nested aliases, used by every op."""
    aliases = "#a0 = [1, 1]\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(4))
    lines = [_op("%v0 = ", "Neg", ["%a0"], [ROWS], [ANY])]
    lines += [_op(f"%v{i + 1} = ", "Neg", [f"%v{i}"], [ANY], [ANY], "_listed = #a4") for i in range(count)]
    return aliases + _function("@main", [ROWS], lines, [f"%v{count}"])


def _constant(name: str, numbers: list[int]) -> str:
    type = f"tensor<{len(numbers)}xi32>"
    return _op(f"{name} = ", "Const", [], [], [type], f"value = dense<{numbers}> : {type}")


def window_attention(count: int) -> str:
    """Blocks that pad an image to a multiple of 7, cut it into windows, join those again and crop the padding."""
    sizes, pair = "tensor<4xi32>", "tensor<4x2xi32>"
    lines = [_constant("%window", [1, 7, 7, 1]), _constant("%zeros", [0] * 4), _constant("%flat", [-1, 49, 8])]
    lines.append(_op("%v0 = ", "Neg", ["%a0"], [IMAGES], [ANY]))
    for i in range(count):
        lines += [
            _op(f"%size{i} = ", "Shape", [f"%v{i}"], [ANY], [sizes]),
            _op(f"%over{i} = ", "FloorMod", [f"%size{i}", "%window"], [sizes] * 2, [sizes]),
            _op(f"%short{i} = ", "Sub", ["%window", f"%over{i}"], [sizes] * 2, [sizes]),
            _op(f"%after{i} = ", "FloorMod", [f"%short{i}", "%window"], [sizes] * 2, [sizes]),
            _op(f"%pads{i} = ", "Pack", ["%zeros", f"%after{i}"], [sizes] * 2, [pair], "axis = 1"),
            _op(f"%padded{i} = ", "Pad", [f"%v{i}", f"%pads{i}"], [ANY, pair], [ANY]),
            _op(f"%whole{i} = ", "Shape", [f"%padded{i}"], [ANY], [sizes]),
            _op(f"%windows{i} = ", "Reshape", [f"%padded{i}", "%flat"], [ANY, "tensor<3xi32>"], [ANY]),
            _op(f"%joined{i} = ", "Reshape", [f"%windows{i}", f"%whole{i}"], [ANY, sizes], [ANY]),
            _op(
                f"%crop{i} = ",
                "StridedSlice",
                [f"%joined{i}", "%zeros", f"%size{i}", "%ones"],
                [ANY, *[sizes] * 3],
                [ANY],
            ),
            _op(f"%v{i + 1} = ", "AddV2", [f"%v{i}", f"%crop{i}"], [ANY, ANY], [ANY]),
        ]
    return _function("@main", [IMAGES], [_constant("%ones", [1] * 4), *lines], [f"%v{count}"])


def feature_pyramid(count: int) -> str:
    """Cells in a called function, each of which adds five levels to their neighbours, downward and then upward."""
    pool = 'ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID"'
    lines = [_constant("%twice", [1, 2, 2, 1])]

    def emit(name: str, operands: list[str], attributes: str = "") -> str:
        types = ["tensor<4xi32>" if operand == "%twice" else ANY for operand in operands]
        lines.append(_op(f"%v{len(lines)} = ", name, operands, types, [ANY], attributes))
        return f"%v{len(lines) - 1}"

    levels = ["%a0"]
    for _ in range(4):
        levels.append(emit("MaxPool", levels[-1:], pool))
    for _ in range(count):
        for i in (3, 2, 1, 0):
            levels[i] = emit("AddV2", [levels[i], emit("Tile", [levels[i + 1], "%twice"])])
        for i in (1, 2, 3, 4):
            levels[i] = emit("AddV2", [levels[i], emit("MaxPool", [levels[i - 1]], pool)])
    callee = 'f = @cells, config = "", config_proto = "", executor_type = ""'
    call = _op("%v = ", "PartitionedCall", ["%a0"], [IMAGES], [ANY], callee)
    return _function("@main", [IMAGES], [call], ["%v"]) + _function("private @cells", [ANY], lines, levels[:1])


KINDS: dict[str, Callable[[int], str]] = {
    "islands": islands,
    "distinct sizes": distinct_sizes,
    "data-dependent": data_dependent,
    "loop state": loop_state,
    "shift register": shift_register,
    "wide op": wide_op,
    "wide broadcast": wide_broadcast,
    "open variables": open_variables,
    "unknown ops": unknown_ops,
    "repeated aliases": repeated_aliases,
    "window attention": window_attention,
    "feature pyramid": feature_pyramid,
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
