"""The attributes of known ops that were written differently in 2021."""

from irtool import ir

_SEGMENT_SIZES = {"operandSegmentSizes": "operand_segment_sizes", "resultSegmentSizes": "result_segment_sizes"}
_OLD_NAMES = frozenset(_SEGMENT_SIZES.values())
_MAX_SEGMENTS = 64


def modernized(op_name: str, attributes: ir.DictAttr) -> ir.DictAttr:
    if op_name != "func.func" and _OLD_NAMES.isdisjoint(dict(attributes.entries)):
        return attributes
    changes: dict[str, ir.Attribute | None] = {}
    for name, old_name in _SEGMENT_SIZES.items():
        match attributes.get(old_name):
            case ir.DenseAttr(type=ir.ShapedType(shape=[int(count)], element=ir.I32), data=bytes(data)):
                if count <= _MAX_SEGMENTS:
                    changes |= {old_name: None, name: ir.DenseArrayAttr(ir.I32, (data * count)[: 4 * count])}
            case ir.DenseArrayAttr() as sizes:
                changes |= {old_name: None, name: sizes}
    if op_name == "func.func" and "function_type" not in attributes:
        match attributes.get("type"):
            case ir.TypeAttr(value=ir.FunctionType(inputs=inputs, results=results)) as signature:
                changes |= {"type": None, "function_type": signature}
                for name, prefix, count in (("arg_attrs", "arg", len(inputs)), ("res_attrs", "result", len(results))):
                    old_names = [f"{prefix}{index}" for index in range(count)]
                    if any(old_name in attributes for old_name in old_names):
                        items = [attributes.get(old_name) or ir.NO_ATTRIBUTES for old_name in old_names]
                        changes |= {**dict.fromkeys(old_names), name: ir.ArrayAttr(tuple(items))}
    return attributes.updated(changes) if changes else attributes


def as_in_2021(op_name: str, attributes: ir.DictAttr) -> ir.DictAttr:
    changes: dict[str, ir.Attribute | None] = {}
    for name, old_name in _SEGMENT_SIZES.items():
        sizes = attributes.get(name)
        if isinstance(sizes, ir.DenseArrayAttr) and sizes.element is ir.I32 and (count := len(sizes.data) // 4):
            data = sizes.data[:4] if sizes.data == sizes.data[:4] * count else sizes.data
            vector = ir.ShapedType(f"vector<{count}xi32>", (count,), ir.I32)
            changes |= {name: None, old_name: ir.DenseAttr(vector, data)}
    if op_name == "func.func":
        changes |= {"function_type": None, "type": attributes.get("function_type")}
        for name, prefix in (("arg_attrs", "arg"), ("res_attrs", "result")):
            if isinstance(items := attributes.get(name), ir.ArrayAttr):
                changes |= {name: None, **{f"{prefix}{index}": item for index, item in enumerate(items.items) if item}}
    return attributes.updated(changes) if changes else attributes
