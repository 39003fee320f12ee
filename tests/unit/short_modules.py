"""Modules of TensorFlow's ops, written without their types.

A line is `name = Op(operands) {attributes} : dtypes`, where the dtypes are `f32` unless given, and a number among the
operands becomes a constant. Any other line is MLIR, in which `!f32` is an unranked tensor and `!r` a variable.
"""

import re

ALIASES = "".join(f"!{dtype} = tensor<*x{dtype}>\n" for dtype in ("f32", "f16", "i32", "i64", "i1", "ui8")) + (
    "!s = tensor<*x!tf_type.string>\n!r = tensor<!tf_type.resource<tensor<3xf32>>>\n"
)
_OP = re.compile(r"(?:(\w+) = )?([A-Z]\w*)\((.*?)\)(?: (\{.*\}))?(?: : (\w+))?")


def function(arguments, *lines, name="main", private=False):
    """`arguments` maps names to types, and the last line names the results."""
    types = {key: type if re.fullmatch(r"!\w+", type) else f"tensor<{type}>" for key, type in arguments.items()}
    header = ", ".join(f'%{key}: {type} {{tf._user_specified_name = "{key}"}}' for key, type in types.items())
    body = []
    for line in lines[:-1]:
        body += _expanded(line, types) if _OP.fullmatch(line) else [line]
        types.update(re.findall(r"^%(\w+) = .* -> (\S+)$", line.replace("\n", " ")))
    results = lines[-1].split()
    listed = ", ".join(types[each] for each in results)
    body.append(f"return {', '.join(f'%{each}' for each in results)}{' : ' if results else ''}{listed}")
    return f"func.func {'private ' * private}@{name}({header}) -> ({listed}) {{\n  " + "\n  ".join(body) + "\n}\n"


def module(arguments, *lines, functions=()):
    return ALIASES + function(arguments, *lines) + "".join(functions)


def _expanded(line, types):
    result, op, operands, attributes, dtype = _OP.fullmatch(line).groups()
    names = []
    for operand in re.findall(r"\[.*?\]|[^, ]+", operands):
        if operand not in types:
            sizes = f"{operand.count(',') + 1}x" if operand[0] == "[" else ""
            type = f"tensor<{sizes}{'f32' if '.' in operand else 'i32'}>"
            literal, operand = operand, f"c{len(types)}"
            types[operand] = type
            yield f'%{operand} = "tf.Const"() {{value = dense<{literal}> : {type}}} : () -> {type}'
        names.append(operand)
    if result:
        types[result] = f"!{dtype or 'f32'}"
    call = f'"tf.{op}"({", ".join(f"%{each}" for each in names)}) {attributes or ""}'
    signature = f"({', '.join(types[each] for each in names)}) -> {types[result] if result else '()'}"
    yield f'{f"%{result} = " if result else ""}{call} : {signature} loc("layer/{result or op}")'
